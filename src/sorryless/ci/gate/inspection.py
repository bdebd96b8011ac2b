"""One look at a project: it is built and audited, and its files and documents are read."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from sorryless.ci.findings import GateFinding, Why
from sorryless.ci.gate.audit import Auditor, importing
from sorryless.ci.gate.baseline import Baseline
from sorryless.ci.gate.blueprint import USUAL_PLACE, read_blueprint
from sorryless.ci.gate.build import ProjectBuild
from sorryless.ci.gate.declarations import Declared, linked
from sorryless.ci.gate.documents import document_findings
from sorryless.ci.policy import Policy
from sorryless.errors import InputError, first_line
from sorryless.lean.built import Claim, claim_named
from sorryless.lean.connection import WorkerFault
from sorryless.lean.lake import is_in_linked_folder, lean_files
from sorryless.project.selection import the_one_called
from sorryless.project.workspace import Workspace
from sorryless.system import git


class AuditedProject:
    """The project as it is now. Unless it `is_whole`, some module could not be built or read."""

    def __init__(self, workspace: Workspace, policy: Policy) -> None:
        self._workspace = workspace
        self._policy = policy
        self._build = build = ProjectBuild(workspace, policy)
        auditor = Auditor(workspace, build.graph)
        records = auditor.audit([path for path in build.wanted if path in build.built])
        self.built = {workspace.name(path): record.declarations for path, record in records.items()}
        self.declarations = linked(self.built)
        self.faults = [*build.findings, *auditor.findings]
        """The findings that no baseline can excuse."""
        self.is_whole = not any(finding.check == "build" for finding in self.faults)
        if self.is_whole and not self.declarations:
            text = "what is built has no declaration, so nothing was checked; see ci.build"
            self.faults.append(policy.finding("build", "build", text))

    @cached_property
    def by_name(self) -> dict[str, Declared]:
        return {declared.name: declared for declared in self.declarations}

    @cached_property
    def files_elsewhere(self) -> set[str]:
        """The audited files that are in a path dependency or a linked folder."""
        workspace = self._workspace
        paths = self._build.wanted
        own = workspace.project.modules
        return {workspace.name(p) for p in paths if p not in own or is_in_linked_folder(p)}

    def claims(self) -> dict[str, list[str]]:
        """The declarations that the source marks as claims, by their modules."""
        modules = {self._workspace.name(p): m.name for p, m in self._build.graph.modules.items()}
        found = defaultdict(list)
        for declared in self.declarations:
            if declared.built.is_claim:
                found[modules[declared.file]].append(declared.name)
        return found

    def why(self, name: str) -> Why:
        try:
            declared = self.by_name[the_one_called(name, set(self.by_name))]
        except InputError as error:
            if self.is_whole:
                raise
            raise InputError(f"{error}; some modules do not build") from None
        chains = tuple(tuple(declared.chain(axiom)) for axiom in sorted(declared.rests_on))
        return Why(declared.name, declared.file, declared.built.line, declared.status, chains)

    def debts(self) -> list[GateFinding]:
        """The findings that a baseline may hold as known."""
        about_lean = [*self._orphans(), *self._blueprint()] if self.is_whole else []
        return [*about_lean, *document_findings(self._workspace.root)]

    def broken_proofs(self, baseline: Baseline) -> Iterator[GateFinding]:
        """The proofs that now fail. Their modules have no artifacts, so the source is read."""
        workspace, built = self._workspace, self._build.built
        proved = {name for name, entry in baseline.entries if entry.status == "proved"}
        for path in self._build.wanted:
            if path in built or not self._build.graph.imports[path] <= built:
                continue
            with suppress(InputError, WorkerFault):  # It has a finding from the build.
                snapshot = workspace.snapshot(path)
                for broken in snapshot.declarations.values():
                    if broken.errors and broken.label in proved:
                        cause = first_line(broken.errors[0].text)
                        text = f"{broken.label} was proved, and now fails: {cause}"
                        file = workspace.name(path)
                        yield GateFinding("regression", broken.label, file, broken.line, text)

    def _orphans(self) -> Iterator[GateFinding]:
        workspace = self._workspace
        built = {path.resolve() for path in self._build.built}
        sources = {*lean_files(workspace.root), *workspace.project.modules}
        names = sorted(workspace.name(path) for path in sources if path.resolve() not in built)
        tracked = git.visible_files(workspace.root, "*.lean") if names else None
        for name in names:
            if not tracked or name in tracked:
                yield GateFinding("orphan", name, name, 1, f"nothing builds {name}; import it")

    def _blueprint(self) -> Iterator[GateFinding]:
        named, root = self._policy.options.blueprint, self._workspace.root
        if not (root / (named or USUAL_PLACE)).is_file():
            if named:
                yield self._policy.finding("blueprint", named, f"{named} is not there")
            return
        blueprint = read_blueprint(root, named or USUAL_PLACE)
        yield from blueprint.findings
        if named and not (blueprint.cited or blueprint.is_generated):
            yield self._policy.finding("blueprint", named, f"{named} names nothing in Lean")
        others = self._elsewhere({c.name for c in blueprint.cited} - self.by_name.keys())
        for citation in blueprint.cited:
            if citation.name in others and others[citation.name].kind == "missing":
                yield citation.finding("is not declared")
        for citation in blueprint.proved:
            own, other = self.by_name.get(citation.name), others.get(citation.name)
            # The mark says that this proof is written, and nothing of those that it uses.
            holes = other.support.waits_on if other and other.support else ()
            if (own and own.has_own_hole) or any(hole.name == citation.name for hole in holes):
                yield citation.finding("is marked as proved, and has a hole")
            elif own and own.built.kind == "axiom":
                yield citation.finding("is marked as proved, and is an axiom")

    def _elsewhere(self, names: set[str]) -> dict[str, Claim]:
        """Looks up names that the audit lacks: constructors, say, or theorems of a dependency."""
        workspace, wanted, graph = self._workspace, self._build.wanted, self._build.graph
        imported = {other for path in wanted for other in graph.imports[path]}
        found = dict.fromkeys(names, Claim(kind="missing"))
        for top in (path for path in wanted if path not in imported):
            if missing := [name for name, claim in found.items() if claim.kind == "missing"]:
                module, timeout = graph.modules[top].name, workspace.settings.timeout
                with importing(workspace, [module]) as file, workspace.lease(file) as lean:
                    found |= {name: claim_named(lean, name, timeout, run=False) for name in missing}
        return found
