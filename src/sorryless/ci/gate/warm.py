"""Building the shared base before anything fans out, and checking that all of it is there."""

import hashlib
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sorryless.ci.findings import GateFinding
from sorryless.ci.policy import Policy
from sorryless.deadline import Deadline, Stopped
from sorryless.errors import EnvironmentFault
from sorryless.project.workspace import Workspace
from sorryless.results import Progress
from sorryless.system import process

_PAUSES_SECONDS = (1, 5)

# How git and curl say that the network failed. A wrong guess costs a retry, and decides nothing.
_TRANSPORT = re.compile(
    r"could not resolve host|couldn't connect|failed to connect|early EOF|RPC failed"
    r"|connection (timed out|reset|refused)|remote end hung up|returned error: (429|5\d\d)"
    r"|curl: \((6|7|18|28|35|5[26])\)",
    re.IGNORECASE,
)
_ERROR = re.compile(r"^error: (.+?\.lean):(\d+):(\d+): (.*)$", re.MULTILINE)


@dataclass
class Warmth:
    """`wanted` are the modules that the targets reach, in import order."""

    key: str
    wanted: list[Path] = field(default_factory=list)
    built: set[Path] = field(default_factory=set)
    findings: list[GateFinding] = field(default_factory=list)


def cache_key(root: Path, policy: Policy) -> str:
    digest = hashlib.sha256()
    for pin in policy.options.pins:
        content = (root / pin).read_bytes() if (root / pin).is_file() else b""
        digest.update(pin.encode() + hashlib.sha256(content).digest())
    return digest.hexdigest()[:32]


class Warming:
    def __init__(self, workspace: Workspace, policy: Policy) -> None:
        self._workspace = workspace
        self._policy = policy
        self._deadline = Deadline(policy.options.timeout)
        # It is lost together with what was fetched.
        self._stamp = workspace.root / ".lake" / "sorryless-warm"

    def warm(self) -> Warmth:
        try:
            return self._warm()
        except Stopped:
            text = f"the build took more than ci.timeout, {self._policy.options.timeout:g} s"
            return Warmth("", findings=[self._policy.finding("build", "timeout", text)])

    def _warm(self) -> Warmth:
        workspace, root = self._workspace, self._workspace.root
        workspace.listener(Progress("Building the project"))
        if failure := self._fetch():
            return Warmth("", findings=[failure])
        done = self._build()
        warmth = Warmth(cache_key(root, self._policy), self._wanted())
        if done.returncode == 0 and (missing := self._missing(warmth.wanted)):
            # Lake trusts a trace, which a cache may have restored without all that it is for.
            for path in missing:
                workspace.project.modules[path].olean.with_suffix(".trace").unlink(missing_ok=True)
            done = self._build()
        missing = self._missing(warmth.wanted)
        warmth.built = set(warmth.wanted) - workspace.graph.downstream(missing)
        if done.returncode:
            warmth.findings = list(self._errors(done))
        elif missing:
            name = workspace.name(missing[0])
            text = f"Lake has built {name}, yet its artifacts are not there"
            warmth.findings = [GateFinding("build", name, name, 1, text)]
        elif self._policy.options.fetch:
            self._stamp.write_text(warmth.key)
        return warmth

    def _fetch(self) -> GateFinding | None:
        root, env = self._workspace.root, self._workspace.project.toolchain.env
        if self._stamp.exists() and self._stamp.read_text() == cache_key(root, self._policy):
            return None
        for argv in self._policy.options.fetch:
            try:
                done = self._retried(
                    partial(process.run, argv, cwd=root, env=env, deadline=self._deadline)
                )
                cause = process.first_error(done) if done.returncode else None
            except EnvironmentFault as fault:
                cause = str(fault)
            if cause:
                return self._policy.finding("build", "fetch", f"`{' '.join(argv)}` fails: {cause}")
        return None

    def _build(self) -> subprocess.CompletedProcess[str]:
        project = self._workspace.project
        entries = [f"+{name}" for name in self._entries().values()]
        targets = self._policy.options.build or project.lakefile.built_by_default
        args: list[str | Path] = ["build", "--log-level=error", *targets, *entries]
        return self._retried(lambda: project.lake(args, self._deadline))

    def _retried(
        self, attempt: Callable[[], subprocess.CompletedProcess[str]]
    ) -> subprocess.CompletedProcess[str]:
        """A compiler's error is the same the next time, whatever words it has."""
        for pause in _PAUSES_SECONDS:
            done = attempt()
            said = done.stdout + done.stderr
            if not done.returncode or _ERROR.search(said) or not _TRANSPORT.search(said):
                return done
            self._workspace.listener(Progress("The network failed; trying again", is_news=True))
            time.sleep(pause)
        return attempt()

    def _entries(self) -> dict[Path, str]:
        modules = self._workspace.project.modules
        return {
            p: module.name for p, module in modules.items() if module.name in self._policy.claims
        }

    def _wanted(self) -> list[Path]:
        workspace, lakefile = self._workspace, self._workspace.project.lakefile
        targets = self._policy.options.build or lakefile.built_by_default
        roots = [
            path
            for path in workspace.project.modules
            if lakefile.is_root_of(targets, path.relative_to(workspace.root))
        ]
        wanted = workspace.graph.upstream([*roots, *self._entries()])
        return [path for path in workspace.graph.order if path in wanted]

    def _missing(self, paths: list[Path]) -> list[Path]:
        def is_there(file: Path) -> bool:
            return file.is_file() and file.stat().st_size > 0

        oleans = {path: self._workspace.project.modules[path].olean for path in paths}
        return [
            p for p, o in oleans.items() if not (is_there(o) and is_there(o.with_suffix(".ilean")))
        ]

    def _errors(self, done: subprocess.CompletedProcess[str]) -> Iterator[GateFinding]:
        """Lake's status has decided already. Its words only say where to point."""
        found = dict.fromkeys(_ERROR.findall(done.stdout + "\n" + done.stderr))
        for file, line, column, text in found:
            name = Path(
                os.path.relpath(self._workspace.root / file, self._workspace.root)
            ).as_posix()
            yield GateFinding("build", name, name, int(line), text, column=int(column) + 1)
        if not found:
            yield self._policy.finding("build", "build", f"Lake fails: {process.first_error(done)}")
