"""Mutating the definitions beneath the claims, in a scratch file and never in the user's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path
from random import Random

from sorryless.ci.findings import Fate, GateFinding, Mutant
from sorryless.ci.gate.declarations import Declared, reached_by
from sorryless.ci.mutants.mutations import mutations
from sorryless.ci.mutants.trial import MutantTrial, agrees_with_mutant
from sorryless.ci.policy import Policy
from sorryless.commands.diffs import unified_diff
from sorryless.errors import InputError
from sorryless.lean.connection import WorkerFault
from sorryless.lean.document import NOWHERE
from sorryless.lean.lake import STATE_FOLDER
from sorryless.lean.wire import Edit
from sorryless.project.files import Files
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.results import Progress, ignore
from sorryless.source.site import Site
from sorryless.source.text import SourceText, Splice, apply_splices, read_bytes


def _joined(workspace: Workspace, paths: Sequence[Path]) -> tuple[SourceText, SourceText, int]:
    """Several modules as one file, so that a definition can change under its claims with no build.

    `paths` are in import order, with every module that stands between two of them. The result
    has the first module too, and how far that has moved.
    """
    own = {workspace.project.modules[path].name for path in paths}
    imports = dict.fromkeys(name for path in paths for name in workspace.graph.import_names(path))
    text = "".join(f"import {name}\n" for name in imports if name not in own)
    sources, shifts = [SourceText(read_bytes(path)) for path in paths], []
    for path, source in zip(paths, sources, strict=True):
        document = replace(workspace.document(path, source.text), focus=NOWHERE)
        outline = workspace.ask(lambda lean: lean.commands(), document)
        start = outline.commands[0].span.start if outline.commands else len(source.lean)
        # A section ends the `open`s and variables of a module, as the end of its file would.
        text += "\nsection\n" + " " * source.column_at(start)
        shifts.append(len(text.encode()) - start)
        ends = "".join(f"\nend {scope}".rstrip() for scope in outline.open_scopes)
        text += f"{source.between(start, len(source.lean))}{ends}\nend\n"
    return SourceText(text.encode()), sources[0], shifts[0]


@dataclass(frozen=True)
class _Subject:
    """A definition in the joined file. An offset there is `shift` more than in its own `module`."""

    declared: Declared
    module: SourceText
    shift: int
    snapshot: Snapshot
    site: Site
    trial: MutantTrial


class Mutator:
    """Makes mutants of the definitions that the claims reach, and finds the fate of each."""

    def __init__(self, workspace: Workspace, policy: Policy, claims: Sequence[Declared]) -> None:
        self.findings: list[GateFinding] = []
        self._outer = workspace
        self._options = policy.options
        self._reached = {claim: reached_by(claim.reaches) for claim in claims}
        # A bug ends the command, since the fate of a mutant would otherwise hide it.
        own = {
            "theorem_time": policy.options.mutant_time,
            "strategy": (),
            "time": None,
            "cluster": None,
            "stop_on_bug": True,
        }
        self._workspace = replace(
            workspace.with_settings(**own), files=Files(workspace.root), listener=ignore
        )

    def mutants(self) -> list[Mutant]:
        """Definitions take turns to be mutated, until there are enough mutants."""
        reached = {declared for reached in self._reached.values() for declared in reached}
        beneath = {d for d in reached if d.built.kind in ("definition", "opaque")}
        folder = self._workspace.root / STATE_FOLDER
        subjects = [
            subject
            for number, file in enumerate(sorted({declared.file for declared in beneath}))
            for subject in self._subjects(file, beneath, folder / f"Mutant{number}.lean")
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
            paths = [path for path in workspace.graph.order if path in between]
            source, module, shift = _joined(workspace, paths)
            # With no mutant the claims must hold, or a mutant's fate would mean nothing.
            for name, (_, why) in MutantTrial(workspace, scratch, claims).failures(source).items():
                raise InputError(f"with the modules put into one file, {name} fails: {why}")
            snapshot = workspace.quick_snapshot(scratch, source)
        except (InputError, WorkerFault) as error:
            self.findings.append(own[0].finding("perturb", f"{file} cannot be mutated: {error}"))
            return
        for declared in own:
            if target := snapshot.declarations.get(declared.name):
                above = [claim for claim in claims if declared in self._reached[claim]]
                trial = MutantTrial(workspace, scratch, above)
                yield _Subject(declared, module, shift, snapshot, Site(source, target), trial)

    def _viable(self, subject: _Subject) -> Iterator[tuple[_Subject, Splice]]:
        """The changes that elaborate, and give a definition that none before them gave."""
        site, document = subject.site, subject.snapshot.document
        target, seen = site.target, [site.target.fingerprints]
        with self._workspace.lease(document) as lean:
            syntax = site.syntax(lean)
        splices = mutations(syntax, target.body) if target.body else []
        splices = [s for s in splices if s.new != site.source.lean[s.start : s.stop]]
        Random(target.label).shuffle(splices)
        for splice in splices:
            try:
                with self._workspace.lease(document) as lean:
                    drafts = [d.target for d in site.drafted(lean, site.own_text([splice]))]
            except WorkerFault:
                continue
            if not any(d.errors for d in drafts) and drafts[target.member].fingerprints not in seen:
                seen.append(drafts[target.member].fingerprints)
                yield subject, splice

    def _tried(self, subject: _Subject, splice: Splice) -> Mutant:
        declared, first, shift = subject.declared, subject.module, subject.shift
        start, stop = splice.start - shift, splice.stop - shift
        self._outer.listener(Progress(f"Mutating {declared.file}:{first.line_at(start)}"))
        try:
            fate, reason = self._fate(subject, splice)
        except (InputError, WorkerFault) as error:
            fate, reason = "proof broke", f"Lean cannot check the claims on it: {error}"
        edit = first.splice_for(Edit(start=start, stop=stop, text=splice.new.decode(), role="term"))
        diff = unified_diff(declared.file, first.raw, apply_splices(first.raw, [edit]))
        mutant = Mutant(declared.name, declared.file, first.line_at(start), fate, reason, diff)
        if fate == "survived":
            change = f"`{first.between(start, stop)}` for `{splice.new.decode()}`"
            message = f"the claims do not pin {declared.name} down: they hold on swapping {change}"
            finding = declared.finding("perturb", message, self._options.survivors == "block")
            column = first.column_at(start) + 1
            self.findings.append(replace(finding, line=mutant.line, column=column))
        return mutant

    def _fate(self, subject: _Subject, splice: Splice) -> tuple[Fate, str]:
        source = SourceText(apply_splices(subject.site.source.lean, [splice]))
        if refutation := subject.trial.refutation(source):
            return "refuted", refutation
        document, arity = subject.snapshot.document, subject.declared.built.arity
        if agrees_with_mutant(self._workspace, document, subject.site, splice, arity):
            return "equivalent", "it agrees with the original on every test"
        return subject.trial.fate(source)
