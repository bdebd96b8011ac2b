"""Taking turns to write, and finishing the audit of a command that was cut short."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sorryless.edits.commit import Commit
from sorryless.edits.pending import PendingEdits
from sorryless.errors import InputError
from sorryless.lean.lake import state_folder
from sorryless.project.workspace import Workspace
from sorryless.results import Progress
from sorryless.source.text import SourceText, read_bytes
from sorryless.source.writer import FileChanged, Writer, remove_leftovers
from sorryless.store.ledger import Claim
from sorryless.store.store import Store
from sorryless.store.writes import Write
from sorryless.system.locks import locked

TURN_LOCK = "turn.lock"


@contextmanager
def turn(workspace: Workspace, store: Store, files: Collection[Path]) -> Iterator[list[Writer]]:
    """No other command writes to the files within the block, or within a run that it begins.

    A single proof is waited for, and a run is not: that raises `RunInProgress`. Writes that no
    audit has seen are audited first, and the block gets the files in which they fill holes.
    """
    with locked(state_folder(workspace.root) / TURN_LOCK, workspace.deadline):
        store.ledger.require_no_rival(claimed(workspace, files))
        store.reload()  # Another command may have ended since the store was opened.
        writes = [
            write
            for write in store.writes.unaudited()
            if not store.ledger.rival(Claim([write.name]))
        ]
        yield _finished(workspace, store, writes) if writes else []


def claimed(workspace: Workspace, files: Collection[Path]) -> Claim:
    """What a run keeps others from."""
    project, names = workspace.project, [*map(workspace.name, files)]
    if not project.uses_lake:
        return Claim(names)
    # What a file outside the libraries imports is not known.
    if not project.modules.keys() >= set(files):
        return Claim()
    return Claim(names, [*map(workspace.name, workspace.graph.upstream(files))])


def _finished(workspace: Workspace, store: Store, writes: list[Write]) -> list[Writer]:
    def say(text: str) -> None:
        workspace.listener(Progress(text, is_news=True))

    say("Auditing what an earlier command wrote before it was cut short")
    axioms = tuple(axiom for write in writes for axiom in write.allowed_axioms)
    workspace = workspace.with_settings(
        allow_axiom=axioms or workspace.settings.allow_axiom,
        unconditional=False,
        audit_scope="project",
    )
    waiting, filled = _writers(workspace, store, writes), []
    while waiting:
        pending, unread = PendingEdits(workspace, lambda *_: False), []
        for writer in waiting:
            try:
                pending.add(
                    writer.path, workspace.snapshot(writer.path, writer.base), writer.patches
                )
            except InputError:
                unread.append(writer)  # A proof in another file may be what breaks its import.
        audited = Commit(pending, store, store.writes.built_before()).audit()
        for file in pending.files.values():
            if not audited.keys() >= set(file.written()):
                unread.append(file.writer)
            elif file.written() and all(t.can_be_searched and t.is_whole for t in file.written()):
                filled.append(file.writer)
        for target in pending.targets:
            if reason := target.lost_proof:
                say(f"{target.file.name}: {target.declaration.label}: {reason}")
                _tell_graph(store, target.node_id, reason, keep_proof=False)
        if len(unread) == len(waiting):
            break
        waiting = unread
    for writer in waiting:
        name, reason = (
            workspace.name(writer.path),
            "its proofs are taken back, since they cannot be audited",
        )
        keys = list(writer.patches)
        with suppress(FileChanged, InputError):
            writer.write({})
            say(f"{name}: {reason}")
            store.writes.mark_audited([name])
            for key in keys:
                _tell_graph(store, f"{name}:{key}", reason, keep_proof=True)
    return filled


def _writers(workspace: Workspace, store: Store, writes: list[Write]) -> list[Writer]:
    """Each file as the user's text and our patches. What the user has touched since is theirs."""
    writers = []
    for write in writes:
        remove_leftovers(path := workspace.root / write.name)
        writer = Writer(path, SourceText(write.base))
        try:
            for patches in (write.patches, write.earlier):
                writer.patches = patches
                if read_bytes(path) == writer.content:
                    break
            else:
                writer.patches = {**write.earlier, **write.patches}
                writer.rebase()
        except InputError:
            if path.exists():
                continue  # It stays on record until it can be read.
            writer.patches = {}
        if writer.patches:
            writers.append(writer)
        else:
            store.writes.mark_audited([write.name])
    return writers


def _tell_graph(store: Store, node: str, reason: str, *, keep_proof: bool) -> None:
    with store.change() as graph:
        if node in graph.nodes:
            graph.downgrade(node, reason, keep_proof=keep_proof)
