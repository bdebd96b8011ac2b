"""Building the shared base before anything fans out, and checking that all of it is there."""

import hashlib
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from sorryless.ci.findings import GateFinding, Warmed
from sorryless.ci.policy import Policy
from sorryless.deadline import Deadline, Stopped
from sorryless.errors import EnvironmentFault
from sorryless.lean.prebuilt import FETCH
from sorryless.project.modules import ImportGraph
from sorryless.project.workspace import Workspace
from sorryless.results import Progress
from sorryless.system import git, process

_PAUSES_SECONDS = (1, 5)

# How git and curl say that the network failed. A wrong guess costs a retry, and decides nothing.
_TRANSPORT = re.compile(
    r"could not resolve host|couldn't connect|failed to connect|early EOF|RPC failed"
    r"|connection (timed out|reset|refused)|remote end hung up|returned error: (429|5\d\d)"
    r"|curl: \((6|7|18|28|35|5[26])\)",
    re.IGNORECASE,
)
_ERROR = re.compile(r"^error: (.+?\.lean):(\d+):(\d+): (.*)$", re.MULTILINE)

_Done = subprocess.CompletedProcess[str]


def cache_key(root: Path, policy: Policy) -> str:
    digest = hashlib.sha256()
    for pin in policy.options.pins:
        content = (root / pin).read_bytes() if (root / pin).is_file() else b""
        digest.update(pin.encode() + hashlib.sha256(content).digest())
    return digest.hexdigest()[:32]


class ProjectBuild:
    """One build of the project, which has been run by the time that the object exists."""

    def __init__(self, workspace: Workspace, policy: Policy) -> None:
        self.key = ""
        self.wanted: list[Path] = []
        """The modules that the targets reach, in import order."""
        self.built: set[Path] = set()
        self.graph = workspace.graph
        """With the path dependencies in the same repository, which are as much the project's."""
        self._workspace = workspace
        self._policy = policy
        self._deadline = Deadline(policy.options.timeout)
        # The stamp is in `.lake`, so that it is lost together with what was fetched.
        self._stamp = workspace.root / ".lake" / "sorryless-warm"
        workspace.listener(Progress("Building the project"))
        try:
            self.findings = [*self._fetch()] or [*self._build_and_check()]
        except Stopped:
            text = f"the build took more than ci.timeout, {policy.options.timeout:g} s"
            self.findings = [policy.finding("build", "timeout", text)]

    def result(self) -> Warmed:
        return Warmed(not self.findings, self.key, len(self.built), tuple(self.findings))

    def _build_and_check(self) -> Iterator[GateFinding]:
        workspace = self._workspace
        done = self._build()
        repository = git.repository_of(workspace.root) or workspace.root
        if others := workspace.project.modules_of_path_dependencies(repository):
            self.graph = ImportGraph(
                others | workspace.project.modules, workspace.host.saved_header
            )
        wanted = self._wanted()
        if done.returncode == 0 and (missing := self._missing(wanted)):
            # Lake trusts a trace, which a cache may have restored without all that it is for.
            for path in missing:
                self.graph.modules[path].olean.with_suffix(".trace").unlink(missing_ok=True)
            done = self._build()
        missing = self._missing(wanted)
        self.key, self.wanted = cache_key(workspace.root, self._policy), wanted
        self.built = set(wanted) - self.graph.downstream(missing)
        if done.returncode:
            yield from self._errors(done)
        elif missing:
            name = workspace.name(missing[0])
            text = f"Lake has built {name}, yet its artifacts are not there"
            yield GateFinding("build", name, name, 1, text)
        elif self._policy.options.fetch:
            self._stamp.write_text(self.key)

    def _fetch(self) -> Iterator[GateFinding]:
        root, env = self._workspace.root, self._workspace.project.toolchain.env
        if self._stamp.exists() and self._stamp.read_text() == cache_key(root, self._policy):
            return
        for argv in self._policy.options.fetch:
            run = partial(process.run, argv, cwd=root, env=env, deadline=self._deadline)
            try:
                done = self._retried(run)
                cause = process.first_error(done) if done.returncode else None
            except EnvironmentFault as fault:
                cause = str(fault)
            if cause:
                yield self._policy.finding("build", "fetch", f"`{' '.join(argv)}` fails: {cause}")
                return
            if tuple(argv[1:]) == FETCH and (cache := self._workspace.project.mathlib_cache):
                cache.mark_fetched()

    def _build(self) -> _Done:
        project = self._workspace.project
        entries = [f"+{project.modules[path].name}" for path in self._entries()]
        targets = self._policy.options.build or project.lakefile.built_by_default
        args: list[str | Path] = ["build", "--log-level=error", *targets, *entries]
        return self._retried(
            lambda: project.lake(args, self._deadline, listener=self._workspace.listener)
        )

    def _retried(self, attempt: Callable[[], _Done]) -> _Done:
        """Tries again after a failure of the network, but never after a compiler's error."""
        for pause in _PAUSES_SECONDS:
            done = attempt()
            said = done.stdout + done.stderr
            if not done.returncode or _ERROR.search(said) or not _TRANSPORT.search(said):
                return done
            self._workspace.listener(Progress("The network failed; trying again", is_news=True))
            time.sleep(pause)
        return attempt()

    def _entries(self) -> list[Path]:
        return sorted(self._workspace.graph.named(self._policy.claims))

    def _wanted(self) -> list[Path]:
        workspace, lakefile = self._workspace, self._workspace.project.lakefile
        targets = self._policy.options.build or lakefile.built_by_default
        roots = [
            path
            for path in workspace.project.modules
            if lakefile.is_root_of(targets, path.relative_to(workspace.root))
        ]
        wanted = self.graph.upstream([*roots, *self._entries()])
        return [path for path in self.graph.order if path in wanted]

    def _missing(self, paths: list[Path]) -> list[Path]:
        def is_whole(olean: Path) -> bool:
            return all(
                f.is_file() and f.stat().st_size for f in (olean, olean.with_suffix(".ilean"))
            )

        return [path for path in paths if not is_whole(self.graph.modules[path].olean)]

    def _errors(self, done: _Done) -> Iterator[GateFinding]:
        """Lake's status has decided already. Its words only say where to point."""
        root = self._workspace.root
        found = dict.fromkeys(_ERROR.findall(done.stdout + "\n" + done.stderr))
        for file, line, column, text in found:
            name = Path(os.path.relpath(root / file, root)).as_posix()
            yield GateFinding("build", name, name, int(line), text, column=int(column) + 1)
        if not found:
            yield self._policy.finding("build", "build", f"Lake fails: {process.first_error(done)}")
