"""Writing the files that are derived from the model, and noticing when they no longer are."""

import os
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from sorryless.ci.findings import GateFinding
from sorryless.ci.policy import DEFAULT_PINS, Policy
from sorryless.ci.steps import shell, workflows
from sorryless.ci.steps.schedule import Schedule
from sorryless.ci.steps.workflows import Layout
from sorryless.errors import InputError

TARGETS = ("sh", "github", "shim")


class Derived:
    def __init__(self, root: Path, policy: Policy, plan: Schedule) -> None:
        self._root = root
        self._policy = policy
        self._plan = plan
        self._layout = Layout.of(root, policy)

    def path(self, target: str) -> Path:
        if target not in TARGETS:
            raise InputError(f"no target is named {target}; there are {', '.join(TARGETS)}")
        return self._layout.emitted.get(target, self._layout.shim)

    def name(self, target: str) -> str:
        return os.path.relpath(self.path(target), self._root)

    def text(self, target: str) -> str:
        if target == "sh":
            return shell.script(self._policy, self._plan)
        if target == "github":
            return workflows.jobs(self._policy, self._plan, self._layout)
        return workflows.shim(self._policy, self._layout)

    def require_ours(self, target: str) -> None:
        path = self.path(target)
        if (old := _read(path)) and shell.NOTICE.partition(".")[0] not in old:
            raise InputError(f"{path} was not made by Sorryless; move it, or set ci.workflow")

    def write(self, target: str) -> None:
        self.require_ours(target)
        path = self.path(target)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text(target), encoding="utf-8")
        if target == "sh":
            path.chmod(path.stat().st_mode | 0o111)

    def drift_of(self, target: str) -> Iterator[GateFinding]:
        name, remedy = self.name(target), f"run `sorryless ci emit --target {target}`"
        if (found := _read(self.path(target))) is None:
            yield GateFinding("drift", name, name, 1, f"{name} is missing; {remedy}")
            return
        pairs = zip_longest(found.split("\n"), self.text(target).split("\n"))
        if line := next((n for n, (a, b) in enumerate(pairs, start=1) if a != b), None):
            message = f"{name} is not what sorryless.toml gives; {remedy}"
            yield GateFinding("drift", name, name, min(line, found.count("\n") or 1), message)

    def drift(self) -> Iterator[GateFinding]:
        options = self._policy.options
        for target in TARGETS:
            is_named = target == "shim" and options.workflow is not None
            if options.workflow if is_named else self.path(target).exists():
                yield from self.drift_of(target)
        for pin in options.pins:
            # Lake makes its manifest when it first builds, and a toolchain need not be pinned.
            if pin not in DEFAULT_PINS and not (self._root / pin).is_file():
                yield self._policy.finding("drift", pin, f"the pin {pin} is no file")


def _read(path: Path) -> str | None:
    try:
        return path.read_text("utf-8-sig", "replace")
    except FileNotFoundError:
        return None
