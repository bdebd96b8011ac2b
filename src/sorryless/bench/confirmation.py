"""Checking a run's claims with plain Lake and Lean, and none of our own machinery."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from sorryless.deadline import Deadline, Stopped
from sorryless.judge.demands import forbidden_axioms
from sorryless.project.workspace import Workspace
from sorryless.results import Progress, TargetResult
from sorryless.system import process

_BUILD_SECONDS = 1800

# A file with a baseline's proofs is elaborated in sequence, and Lean then does not heed this.
_NEEDS_ASYNC = re.compile(r"set_option backward\.privateInPublic true( in\b)?")


def confirmed_in_time(workspace: Workspace, targets: Sequence[TargetResult]) -> set[TargetResult]:
    """A baseline's tactic may hang in a plain build, though it ended in the worker."""
    seconds = _BUILD_SECONDS + 2 * workspace.settings.theorem_time * len(targets)
    workspace.host.pool.drain()
    try:
        return confirmed(workspace.until(Deadline(seconds)), targets)
    except Stopped:
        text = f"Plain Lean did not finish in {seconds:g} s, so nothing is confirmed"
        workspace.listener(Progress(text, is_news=True))
        return set()


def confirmed(workspace: Workspace, targets: Sequence[TargetResult]) -> set[TargetResult]:
    """The proved, conditional and disproved targets that `#print axioms` bears out."""
    by_file = defaultdict(list)
    for target in targets:
        if target.certificate or target.status in ("proved", "conditional"):
            by_file[workspace.root / (target.certificate or target.file)].append(target)
    # Lean checks each file itself below, so Lake need only build what the files import.
    files = {workspace.root / found[0].file for found in by_file.values()}
    workspace.build(workspace.graph.imported_by(files))
    checked = workspace.in_parallel(lambda path: _check(workspace, path, by_file[path]), by_file)
    return {target for found in checked for target in found}


def _check(workspace: Workspace, path: Path, targets: list[TargetResult]) -> list[TargetResult]:
    text = _NEEDS_ASYNC.sub(r"set_option Elab.async true\1 \g<0>", workspace.files.read(path).text)
    module = workspace.root / targets[0].file
    setup = dict(workspace.document(module, workspace.files.read(module).text).setup)
    # The question is put in the file itself, since no importer can name a private theorem.
    lines, asked = text.rstrip("\n").split("\n"), {}
    for target in targets:
        if not target.certificate:
            lines.append(f"#print axioms _root_.{target.name}")
        asked[len(lines)] = target
    audit, setup_file = path.with_suffix(".audit"), path.with_suffix(".setup")
    audit.write_text("\n".join(lines) + "\n", encoding="utf-8")
    setup_file.write_text(json.dumps(setup))
    toolchain = workspace.project.toolchain
    argv: list[str | Path] = [toolchain.lean, "--json", f"--setup={setup_file}", audit]
    output = process.run(argv, cwd=workspace.root, env=toolchain.env).stdout
    messages = [json.loads(line) for line in output.split("\n") if line.startswith("{")]
    return [
        asked[message["pos"]["line"]]
        for message in messages
        if message["pos"]["line"] in asked
        and message["severity"] == "information"
        and _is_clean(workspace, asked[message["pos"]["line"]], message["data"])
    ]


def _is_clean(workspace: Workspace, target: TargetResult, report: str) -> bool:
    if "does not depend on any axioms" in report:
        return True
    listed = re.search(r"depends on axioms: \[(.*)\]", report, re.DOTALL)
    allowed = workspace.settings.allow_axiom + (
        ("sorryAx",) if target.status == "conditional" else ()
    )
    return listed is not None and not forbidden_axioms(listed[1].replace(",", " ").split(), allowed)
