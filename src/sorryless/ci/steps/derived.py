"""The files that are derived from the policy: their text, and whether they have drifted."""

import json
import math
import os
import shlex
import textwrap
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path, PurePosixPath

from sorryless.ci.findings import Emitted, GateFinding
from sorryless.ci.policy import DEFAULT_PINS, DEFAULT_WORKFLOW, Policy, UserStep
from sorryless.ci.steps import shell
from sorryless.ci.steps.schedule import Schedule, filled, has_bind, schedule
from sorryless.errors import InputError

LOOSENING_LABEL = "sorryless-loosen"

_HEAD = """\
{notice}
name: {name}
on:
  push:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]
permissions:
  contents: read
defaults:
  run:
    working-directory: {folder}
jobs:
"""

_JOB = """\
  {id}:
    runs-on: ubuntu-latest
    timeout-minutes: {minutes}
{needs}\
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: leanprover/lean-action@v1
        with:
          auto-config: "false"
          use-github-cache: "false"
          use-mathlib-cache: "false"
          lake-package-directory: {folder}
      - uses: actions/cache{restore}@v5
        with:
          path: {cached}
          key: {key}${{{{ github.sha }}}}"
          restore-keys: {key}"
      - run: pipx install "${{SOURCE:?set ci.install, or the variable SORRYLESS_SOURCE}}"
        env:
          SOURCE: {source}
"""

_GATE = f"""\
      - run: sorryless ci --format github ${{SINCE:+--since "$SINCE"}}
        env:
          SINCE: >-
            ${{{{ !contains(github.event.pull_request.labels.*.name, '{LOOSENING_LABEL}')
            && github.event.pull_request.base.sha || '' }}}}
"""


def _jobs(folder: PurePosixPath, policy: Policy, plan: Schedule) -> str:
    """A job for each step. Outputs and written files go from job to job as artifacts."""
    text = _job("warm", policy.options.timeout, policy, folder)
    text += "      - run: sorryless ci warm\n"
    for step in policy.steps:
        before = [f"step-{edge.before}" for edge in plan.edges if edge.after == step.id]
        seconds = policy.options.timeout + policy.seconds_for(step) * len(step.items)
        text += _job(f"step-{step.id}", seconds, policy, folder, ["warm", *before])
        text += "".join(_step_actions(policy, plan, step))
    return text


def _job(
    name: str, seconds: float, policy: Policy, folder: PurePosixPath, needs: list[str] | None = None
) -> str:
    pins = ", ".join(_expression(str(folder / pin)) for pin in policy.options.pins)
    hashed = f"${{{{ hashFiles({pins}) }}}}-" if pins else ""
    key = f"sorryless-${{{{ runner.os }}}}-${{{{ runner.arch }}}}-{hashed}"
    # A job starts though one before it has failed, and decides as the runner would.
    gate = "    if: ${{ !cancelled() && needs.warm.result == 'success' }}\n"
    install = policy.options.install
    return _JOB.format(
        id=name,
        minutes=math.ceil(seconds / 60),
        needs=f"    needs: {json.dumps(needs)}\n{gate}" if needs else "",
        folder=_yaml(str(folder)),
        restore="/restore" if needs else "",
        cached=_yaml(f"{folder / '.lake'}\n~/.cache/sorryless"),
        key=json.dumps(key, ensure_ascii=False).removesuffix('"'),
        source=_yaml(install) if install else "${{ vars.SORRYLESS_SOURCE }}",
    )


def _step_actions(policy: Policy, plan: Schedule, step: UserStep) -> Iterator[str]:
    lines = ['state="$RUNNER_TEMP/sorryless"', 'mkdir -p "$state"']
    for other in plan.ancestors(step.id):
        yield "      - uses: actions/download-artifact@v5\n        with:\n"
        yield f"          name: step-{other}\n          path: ${{{{ runner.temp }}}}/sorryless\n"
        lines.append(f'tar -xf "$state/{other}.tar"')
    lines += ["sorryless ci warm", shell.PRELUDE, shell.function(policy, plan, step), "set +e"]
    lines += [f"({shell.function_name(policy.steps, step)})", "set -e", _packing(step)]
    lines.append(f"holds {step.id}" if step.blocking else ":")
    yield "      - run: |\n" + textwrap.indent("\n".join(lines) + "\n", " " * 10)
    yield "      - uses: actions/upload-artifact@v5\n        if: ${{ !cancelled() }}\n"
    yield f"        with:\n          name: step-{step.id}\n"
    yield f"          path: ${{{{ runner.temp }}}}/sorryless/{step.id}.*\n"


def _packing(step: UserStep) -> str:
    """Where what it writes is not plain in advance, the whole tree is handed on."""
    pairs = [(path, item) for path in step.writes or () for item in step.items]
    is_bound = any(has_bind(*pair) for pair in pairs)
    paths = [filled(path, item, str) for path, item in pairs]
    if step.writes is None or is_bound or any(shlex.quote(path) != path for path in paths):
        paths = ["."]
    flags = "--exclude=.git --exclude=.lake --ignore-failed-read --files-from=/dev/null"
    return " ".join([f'tar -cf "$state/{step.id}.tar" {flags} --', *paths])


def _yaml(text: str) -> str:
    """A string in which GitHub finds no expression."""
    return json.dumps(text.replace("${{", "${{ '${{' }}"), ensure_ascii=False)


def _expression(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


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

    def text(self, target: str) -> str:
        if target == "sh":
            return shell.script(self._policy, self._plan)
        path = self._paths[target]
        # The project may be a folder of its repository, whose top holds `.github/workflows`.
        folder = PurePosixPath(os.path.relpath(self._root, path.parent.parent.parent))
        head = _HEAD.format(notice=shell.NOTICE, name=_yaml(path.stem), folder=_yaml(str(folder)))
        if target == "github":
            return head + _jobs(folder, self._policy, self._plan)
        # The shim does not depend on the steps, so it seldom changes.
        return head + _job("gate", self._policy.options.timeout, self._policy, folder) + _GATE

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
        pairs = zip_longest(found.split("\n"), self.text(target).split("\n"))
        if line := next((n for n, (a, b) in enumerate(pairs, start=1) if a != b), None):
            message = f"{name} is not what sorryless.toml gives; {remedy}"
            yield GateFinding("drift", name, name, min(line, found.count("\n") or 1), message)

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
