"""Turning mathematical text into statements."""

import re
from collections.abc import Iterable
from pathlib import Path

from sorryless.api.opening import PathLike, as_names, open_workspace
from sorryless.commands.formalize import FormalizeResult, Formalizing
from sorryless.edits import guard
from sorryless.errors import InputError
from sorryless.lean.lake import lake_root_of
from sorryless.llm.roles import Assistants, roles
from sorryless.results import Listener, Problem, Progress
from sorryless.settings import read_text
from sorryless.store.store import Store

_LONGEST_TEXT = 100_000


def formalize(
    source: PathLike,
    out: PathLike | None = None,
    *,
    imports: str | Iterable[str] = (),
    model: str | None = None,
    base_url: str | None = None,
    reviewer_model: str | None = None,
    max_cost: float | None = None,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> FormalizeResult:
    """Writes definitions and statements for a text, Markdown or TeX file into a new Lean file.

    `out` is by default beside `source`. The project around it gives the imports and settings.
    """
    text, modules = _text(Path(source)), list(as_names(imports))
    path = Path(out or Path(source).with_suffix(".lean")).resolve()
    if path.suffix != ".lean" or path.exists():
        raise InputError(f"{path}: expected a .lean file that does not exist yet; give --out")
    if bad := [name for name in modules if not re.fullmatch(r"[\w.'«» -]+", name)]:
        raise InputError(f"--import {bad[0]!r}: not the name of a module")
    root = lake_root_of(path) or next(folder for folder in path.parents if folder.is_dir())
    flags = {"model": model, "base_url": base_url, "reviewer_model": reviewer_model, "lean": lean}
    caps = {"max_cost": max_cost, "max_calls": max_calls, "max_tokens": max_tokens}
    with open_workspace(root, progress, **flags, **caps) as workspace, Store(None) as store:
        if not (names := roles(workspace.settings, agent_does_all=True)):
            raise InputError("formalize needs a model; name one with --model")
        with Assistants(names, workspace.settings, store, workspace.confined) as assistants:
            watch = (
                guard.Guard(root, ()) if assistants.has_agent and not workspace.sandbox else None
            )
            if watch:
                workspace.listener(Progress(guard.WARNING, is_news=True))
            formalizing = Formalizing(workspace, store, assistants)
            try:
                failure = formalizing.write(text, modules, path)
                if watch and not failure:
                    watch.expect(path, path.read_bytes())
                declarations = () if failure else formalizing.examine(path)
            finally:
                problems = watch.restore() if watch else []
        spent = store.account.total()
    problems += [Problem(str(source), failure, exit_code=1)] if failure else []
    file = None if failure else str(path)
    return FormalizeResult(
        file, declarations, tuple(problems), spent.cost, spent.calls, spent.tokens
    )


def _text(path: Path) -> str:
    text = read_text(path, is_needed=True)
    if not text.strip():
        raise InputError(f"{path}: it is empty")
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"{path}: longer than {_LONGEST_TEXT} characters; give it in parts")
    return text
