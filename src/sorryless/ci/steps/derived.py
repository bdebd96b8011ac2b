"""The files that are derived from the policy: their text, and whether they have drifted."""

import os
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path, PurePosixPath

from sorryless.ci.findings import Emitted, GateFinding
from sorryless.ci.policy import DEFAULT_PINS, DEFAULT_WORKFLOW, Policy
from sorryless.ci.steps import shell
from sorryless.ci.steps.earlier_workflow import EarlierWorkflows
from sorryless.ci.steps.schedule import schedule
from sorryless.ci.steps.workflow import Workflows
from sorryless.errors import InputError

_RELEASE = re.compile(r'(?<=SOURCE: "sorryless==)[\w.]+(?=")')


class DerivedFiles:
    """The `sh` script, the `github` workflow and the `shim` of one project."""

    def __init__(self, root: Path, policy: Policy) -> None:
        self._root = root
        self._policy = policy
        self._plan = schedule(policy.steps, root)
        shim = Path(os.path.normpath(root / (policy.options.workflow or DEFAULT_WORKFLOW)))
        jobs = shim.with_stem(f"{shim.stem}-steps")
        self._paths = {"sh": root / "sorryless-steps.sh", "github": jobs, "shim": shim}

    def name(self, target: str) -> str:
        return os.path.relpath(self._paths[target], self._root)

    def text(self, target: str, release: type[Workflows] = Workflows) -> str:
        if target == "sh":
            return shell.script(self._policy, self._plan)
        path = self._paths[target]
        # The project may be a folder of its repository, whose top holds `.github/workflows`.
        folder = PurePosixPath(os.path.relpath(self._root, path.parent.parent.parent))
        workflows = release(self._policy, self._plan, folder)
        return workflows.jobs(path.stem) if target == "github" else workflows.shim(path.stem)

    def emit(self, target: str, *, check: bool = False) -> Emitted:
        if (path := self._paths.get(target)) is None:
            raise InputError(f"no target is named {target}; there are {', '.join(self._paths)}")
        if not check:
            self.require_ours(target)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.text(target), encoding="utf-8")
            if target == "sh":
                path.chmod(path.stat().st_mode | 0o111)
        return Emitted(self.name(target), self.text(target), (*self._drift_of(target),))

    def require_ours(self, target: str) -> None:
        """Raises if writing the target would overwrite a file of the user's."""
        path = self._paths[target]
        if (old := _read(path)) and shell.NOTICE.partition(".")[0] not in old:
            raise InputError(f"{path} was not made by Sorryless; move it, or set ci.workflow")

    def _drift_of(self, target: str) -> Iterator[GateFinding]:
        name, remedy = self.name(target), f"run `sorryless ci emit --target {target}`"
        if (found := _read(self._paths[target])) is None:
            yield GateFinding("drift", name, name, 1, f"{name} is missing; {remedy}")
            return
        if found != self.text(target) and self._is_of_another_release(target, found):
            message = f"{name} was made by another release of Sorryless; {remedy}"
            yield GateFinding("drift", name, name, 1, message, blocking=False)
            return
        pairs = zip_longest(found.split("\n"), self.text(target).split("\n"))
        if line := next((n for n, (a, b) in enumerate(pairs, start=1) if a != b), None):
            message = f"{name} is not what sorryless.toml gives; {remedy}"
            yield GateFinding("drift", name, name, min(line, found.count("\n") or 1), message)

    def _is_of_another_release(self, target: str, found: str) -> bool:
        known = (self.text(target, release) for release in (Workflows, EarlierWorkflows))
        return _RELEASE.sub("", found) in {_RELEASE.sub("", text) for text in known}

    def drift(self) -> Iterator[GateFinding]:
        options = self._policy.options
        for target in self._paths:
            is_named = target == "shim" and options.workflow is not None
            if options.workflow if is_named else self._paths[target].exists():
                yield from self._drift_of(target)
        for pin in options.pins:
            # Lake makes its manifest when it first builds, and a toolchain need not be pinned.
            if pin not in DEFAULT_PINS and not (self._root / pin).is_file():
                yield self._policy.finding("drift", pin, f"the pin {pin} is no file")


def _read(path: Path) -> str | None:
    try:
        return path.read_text("utf-8-sig", "replace")
    except FileNotFoundError:
        return None
