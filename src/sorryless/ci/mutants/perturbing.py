"""Mutating the definitions beneath the claims, in a scratch file and never in the user's own."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path
from random import Random

from sorryless.ci.findings import Fate, GateFinding, Mutant
from sorryless.ci.gate.declarations import Declared, closure
from sorryless.ci.mutants.amalgam import Amalgam, amalgam_of
from sorryless.ci.mutants.mutations import mutations
from sorryless.ci.mutants.trial import Trial
from sorryless.ci.policy import Policy
from sorryless.commands.outcomes import unified_diff
from sorryless.errors import InputError
from sorryless.lean.connection import WorkerFault
from sorryless.lean.lake import state_folder
from sorryless.lean.wire import Edit
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.results import Progress
from sorryless.source.site import Site
from sorryless.source.text import SourceText, Splice, apply_splices


@dataclass(frozen=True)
class _Subject:
    """A definition, in the amalgam of the modules from its own to those of its claims."""

    declared: Declared
    amalgam: Amalgam
    snapshot: Snapshot
    site: Site
    trial: Trial


class Perturbing:
    def __init__(self, workspace: Workspace, policy: Policy, claims: Sequence[Declared]) -> None:
        self.findings: list[GateFinding] = []
        self._outer = workspace
        self._options = policy.options
        self._reached = {claim: closure(claim.reaches, lambda d: d.reaches) for claim in claims}
        self._workspace: Workspace

    def mutants(self) -> list[Mutant]:
        """Definitions take turns, until there are enough."""
        reached = {declared for reached in self._reached.values() for declared in reached}
        beneath = {d for d in reached if d.built.kind in ("definition", "opaque")}
        changes = {"theorem_time": self._options.mutant_time, "strategy": (), "time": None}
        settings, outer = self._outer.settings.model_copy(update=changes), self._outer
        with (
            tempfile.TemporaryDirectory(dir=state_folder(outer.root)) as folder,
            Workspace(outer.root, settings, lambda _: None) as self._workspace,
        ):
            files = sorted({declared.file for declared in beneath})
            subjects = [
                subject
                for number, file in enumerate(files)
                for subject in self._subjects(file, beneath, Path(folder, f"Mutant{number}.lean"))
            ]
            turns = zip_longest(*map(self._viable, subjects))
            viable = (pair for turn in turns for pair in turn if pair)
            found = [self._tried(*pair) for pair in islice(viable, self._options.mutants)]
        return sorted(found, key=lambda mutant: (mutant.file, mutant.line))

    def _subjects(self, file: str, beneath: set[Declared], scratch: Path) -> Iterator[_Subject]:
        workspace = self._workspace
        own = sorted((d for d in beneath if d.file == file), key=lambda d: d.built.line)
        claims = [claim for claim, reached in self._reached.items() if not reached.isdisjoint(own)]
        between = workspace.graph.downstream([workspace.root / file])
        between &= workspace.graph.upstream(workspace.root / claim.file for claim in claims)
        try:
            amalgam = amalgam_of(workspace, [p for p in workspace.graph.order if p in between])
            scratch.write_bytes(amalgam.source.raw)
            # With no mutant the claims must hold, or a mutant's fate would mean nothing.
            for name, failure in Trial(workspace, scratch, claims).failures(amalgam.source).items():
                raise InputError(f"with the modules put into one file, {name} fails: {failure}")
            snapshot = workspace.quick_snapshot(scratch, amalgam.source)
        except (InputError, WorkerFault) as error:
            self.findings.append(own[0].finding("perturb", f"{file} cannot be mutated: {error}"))
            return
        for declared in own:
            if target := snapshot.declarations.get(declared.name):
                above = [claim for claim in claims if declared in self._reached[claim]]
                trial = Trial(workspace, scratch, above)
                yield _Subject(declared, amalgam, snapshot, Site(snapshot.source, target), trial)

    def _viable(self, subject: _Subject) -> Iterator[tuple[_Subject, Splice, str]]:
        """The mutants that elaborate, and differ, each with the text of its definition."""
        site, document, pool = subject.site, subject.snapshot.document, self._workspace.pool
        target, seen = site.target, [site.target.fingerprints]
        with pool.lease(document) as lean:
            syntax = lean.syntax(target.command)
        splices = mutations(site.source, syntax, target.body) if target.body else []
        Random(target.label).shuffle(splices)
        for splice in splices:
            upto = apply_splices(site.source.lean[: target.span.stop], [splice])
            text = " " * len(site.source.line_before(target.span.start))
            text += upto[target.span.start :].decode()
            try:
                with pool.lease(document) as lean:
                    drafts = [draft.target for draft in site.drafted(lean, text)]
            except WorkerFault:
                continue
            if not any(d.errors for d in drafts) and drafts[target.member].fingerprints not in seen:
                seen.append(drafts[target.member].fingerprints)
                yield subject, splice, text

    def _tried(self, subject: _Subject, splice: Splice, text: str) -> Mutant:
        declared, first, shift = subject.declared, subject.amalgam.first, subject.amalgam.shift
        start, stop = splice.start - shift, splice.stop - shift
        self._outer.listener(Progress(f"Mutating {declared.file}:{first.line_at(start)}"))
        try:
            fate, reason = self._fate(subject, splice, text)
        except (InputError, WorkerFault) as error:
            fate, reason = "proof broke", f"Lean cannot check the claims on it: {error}"
        edit = first.splice_for(Edit(start=start, stop=stop, text=splice.new.decode(), role="term"))
        diff = unified_diff(declared.file, first.raw, apply_splices(first.raw, [edit]))
        mutant = Mutant(declared.name, declared.file, first.line_at(start), fate, reason, diff)
        if fate == "survived":
            change = f"`{first.between(start, stop)}` for `{splice.new.decode()}`"
            message = f"the claims do not pin {declared.name} down: they hold on swapping {change}"
            finding = declared.finding("perturb", message, self._options.survivors == "block")
            column = len(first.line_before(start)) + 1
            self.findings.append(replace(finding, line=mutant.line, column=column))
        return mutant

    def _fate(self, subject: _Subject, splice: Splice, text: str) -> tuple[Fate, str]:
        source = SourceText(apply_splices(subject.amalgam.source.lean, [splice]))
        if refutation := subject.trial.refutation(source):
            return "refuted", refutation
        if subject.trial.agrees(subject.snapshot, subject.site, text, subject.declared.built.arity):
            return "equivalent", "it agrees with the original on every test"
        return subject.trial.fate(source)
