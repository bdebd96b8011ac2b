"""One version of a file in an editor, and what can be said about it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from sorryless.commands.host import workspace_on
from sorryless.deadline import Deadline
from sorryless.errors import InputError
from sorryless.execute.run import prepare_processes
from sorryless.judge.disproof import Disproof
from sorryless.judge.verdict import Verdict
from sorryless.lean.document import NOWHERE, Focus, Stamp, stamp_of
from sorryless.lean.lake import lake_root_of
from sorryless.lean.session import Session
from sorryless.lean.wire import Span
from sorryless.project.host import Host
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.results import Listener
from sorryless.source.proposal import Proposal, edits_for
from sorryless.source.site import Site
from sorryless.source.text import SourceText, Splice
from sorryless.source.words import Words


@dataclass(frozen=True)
class Remark:
    """What has been found at a span. Its `splices` have been judged on that very text."""

    kind: Literal["proof", "false", "suspect", "stuck", "note"]
    span: Span
    text: str
    splices: tuple[Splice, ...] = ()


@dataclass(eq=False)
class Buffer:
    """A text as the editor has it."""

    path: Path
    source: SourceText
    imports: dict[Path, Stamp] = field(default_factory=dict)
    """The files beneath it, as they were when it was first read."""
    _snapshot: Snapshot | None = None

    @property
    def root(self) -> Path:
        return lake_root_of(self.path) or self.path.parent

    @cached_property
    def words(self) -> Words:
        return Words(self.source)

    @property
    def has_new_imports(self) -> bool:
        return any(stamp_of(path) != stamp for path, stamp in self.imports.items())

    @contextmanager
    def request(
        self, host: Host, deadline: Deadline, listener: Listener, *, with_model: bool = False
    ) -> Iterator[Workspace]:
        """A workspace with one worker, in which this text stands for the file."""
        workspace = workspace_on(host, self.root, {"progress": listener, "jobs": 1})
        workspace = workspace.with_settings(cluster=None, time=None, keep_sketches=False)
        if not with_model:
            workspace = replace(workspace, settings=workspace.settings.without_models())
        prepare_processes(workspace)
        workspace.files.buffers[self.path] = self.source.raw
        try:
            self._load_imports(workspace)
            yield workspace.until(deadline)
        finally:
            del workspace.files.buffers[self.path]

    def read_up_to(self, workspace: Workspace, offset: int) -> Snapshot:
        """Its finished proofs are not run, unless they must be."""
        known = self._snapshot
        is_good = (
            known and known.document.focus.stop >= offset and workspace.is_set_up(known.document)
        )
        if not (known and is_good):
            known = self._snapshot = self.read_at(workspace, offset)
        return known

    def read_at(self, workspace: Workspace, offset: int) -> Snapshot:
        """The proof at the offset is run."""
        return workspace.snapshot(self.path, self.source, Focus(offset, offset, ends_reading=True))

    def warm_up_to(self, workspace: Workspace, offset: int) -> None:
        focus = replace(NOWHERE, stop=offset, ends_reading=True)
        workspace.ask(
            Session.load, replace(workspace.document(self.path, self.source.text), focus=focus)
        )

    def _load_imports(self, workspace: Workspace) -> None:
        """No keystroke stops this, or steady typing would keep it from ever ending."""
        if not self.imports:
            self.imports = {path: stamp_of(path) for path in self._files_beneath(workspace)}
        workspace.ask(Session.load_imports, workspace.document(self.path, self.source.text))

    def _files_beneath(self, workspace: Workspace) -> Iterator[Path]:
        graph = workspace.graph
        yield from workspace.files.pins
        yield self.root / ".lake" / "packages"
        for path in graph.upstream(graph.named(workspace.header(self.source.text).imports)):
            olean = workspace.project.modules[path].olean
            # Lake writes the trace last.
            yield from (path, olean, olean.with_suffix(".trace"))


def site_at(snapshot: Snapshot, offset: int) -> Site:
    if (key := snapshot.key_at(offset, offset)) is None:
        raise InputError("the cursor is in no declaration")
    return Site(snapshot.source, snapshot.declarations[key])


def head_of(site: Site) -> Span:
    """The first line of a declaration, after its comment and attributes."""
    start = site.source.offset_at(site.target.line, 0)
    line = site.source.line_after(start).encode()
    return Span(start=start + len(line) - len(line.lstrip()), stop=start + len(line))


def judged(
    workspace: Workspace, snapshot: Snapshot, site: Site, proposal: Proposal
) -> tuple[Verdict, tuple[Splice, ...]]:
    """There are no splices for a proposal that is rejected."""
    verdict = workspace.ask(
        lambda lean: workspace.judge.decide(lean, site, proposal), snapshot.document
    )
    return verdict, () if verdict.kind == "rejected" else splices_for(site, proposal)


def splices_for(site: Site, proposal: Proposal) -> tuple[Splice, ...]:
    return tuple(map(site.source.splice_for, edits_for(site.source, site.target, proposal)))


def falsity(site: Site, disproof: Disproof) -> Remark:
    values = disproof.counterexample or "certain: Lean proves its negation"
    lines = [f"{site.target.name or 'This example'} is false for {values}", *disproof.remarks]
    return Remark("false", head_of(site), "\n".join(lines))
