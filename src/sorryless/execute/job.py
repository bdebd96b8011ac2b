"""A job and its result, as plain values."""

from dataclasses import dataclass, field, replace

from sorryless.errors import first_line
from sorryless.execute.approaches import Approach
from sorryless.execute.split import Admitted
from sorryless.judge.disproof import Disproof
from sorryless.judge.verdict import Judge, Verdict
from sorryless.lean.session import Session
from sorryless.lean.wire import Hole
from sorryless.premises.select import AllowedPremises
from sorryless.premises.step_files import StepSources
from sorryless.prover.context import Breadth, Offer, Strategy
from sorryless.prover.search.notebook import Notebook
from sorryless.prover.trace import Trace, Try
from sorryless.results import Tested
from sorryless.source.headway import Headway
from sorryless.source.proposal import Proposal, widened
from sorryless.source.site import Site, with_holes
from sorryless.store.nodes import Ending


@dataclass(frozen=True)
class Job:
    """Work on one statement: offers that are `given`, and then those of a `strategy`."""

    site: Site
    judge: Judge
    allowed: AllowedPremises
    notebook: Notebook = field(default_factory=Notebook)
    strategy: Strategy | None = None
    given: tuple[Offer | Disproof, ...] = ()
    seconds: float = 0.0
    most_seconds: float = 0.0
    effort: int = 1
    breadth: Breadth = Breadth.OWN
    steps: StepSources | None = None
    hint: str | None = None
    lemmas: tuple[str, ...] = ()
    """For a lemma of ours: the statements that stand above it, and last its own."""
    ancestors: frozenset[str] = frozenset()
    """The fingerprints of the statements that it serves."""
    holes: tuple[Hole, ...] | None = None
    """Those of the target that it is for. None if it is for all, and for nothing less."""
    earlier: Proposal | None = None
    """The fills that other holes have already."""
    wants_headway: bool = False

    @staticmethod
    def alone(
        site: Site, judge: Judge, seconds: float = 0, *, may_rest_on_open: bool = True
    ) -> "Job":
        """One outside the plan graph, which knows nothing of other statements."""
        allowed = AllowedPremises(may_rest_on_open, frozenset(), frozenset(), judge.allowed_axioms)
        return Job(site, judge, allowed, seconds=seconds)

    def own_site(self, session: Session) -> Site:
        """What its strategy sees: the target with only the job's holes, or a lemma in a draft."""
        if self.lemmas:
            return self.site.drafted(session, with_holes(self.lemmas))[-1]
        return replace(
            self.site, target=self.site.target.with_only(self.holes or self.site.target.holes)
        )

    def widened(self, proposal: Proposal) -> Proposal:
        """One that was made for `own_site`, as the judge is to have it."""
        if self.holes is None:
            return proposal
        return widened(proposal, self.holes, self.site.target, self.earlier)


@dataclass
class JobResult:
    """What a job has found so far. Each proof, disproof and split in it has passed the judge."""

    seconds: float = 0.0
    budget: float = 0.0
    proof: tuple[Proposal, Verdict] | None = None
    """It fills all of the job's holes. It is partial if the declaration lacks more than those."""
    part: Proposal | None = None
    """It fills only some of them."""
    headway: Headway | None = None
    text: str = ""
    """The declaration with its proof in place."""
    disproof: Disproof | None = None
    splits: list[Admitted] = field(default_factory=list)
    suspicion: str | None = None
    tested: Tested | None = None
    is_untestable: bool = False
    is_exhausted: bool = False
    verdicts: list[Verdict] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    stuck_on: str | None = None
    notes: list[str] = field(default_factory=list)
    notebook: Notebook | None = None
    trace: Trace = field(default_factory=dict)
    tries: list[Try] = field(default_factory=list)
    cap_share: float = 0.0
    reverts: int = 0
    bug: str | None = None
    approach: Approach | None = None
    """The one that was run, if advice may have changed it."""
    doubt: str | None = None
    refused: str | None = None
    """A proof that search found, with the reason why it cannot stand in the file."""
    cap: str | None = None
    """The cap that cut a model's job short. It is then no attempt."""

    @property
    def ending(self) -> Ending:
        if self.proof or self.disproof:
            return "proved" if self.proof else "disproved"
        if self.splits or self.suspicion:
            return "split" if self.splits else "suspect"
        if self.refused:
            return "refused"
        if self.is_untestable:
            return "untestable"
        return "exhausted" if self.is_exhausted else "failed"

    @property
    def found(self) -> str:
        """Its ending, unless that would hide fills or call them a proof."""
        is_partial = self.proof[0].is_partial if self.proof else self.part and not self.disproof
        return "partial" if is_partial else self.ending

    @property
    def error(self) -> str | None:
        rejections = [first_line(v.reason) for v in self.verdicts if v.kind == "rejected"]
        return next(iter(self.refusals + rejections), None)

    def _lemma_names(self) -> set[str]:
        """Those that its splits and its proof state, without their namespaces."""
        names = [lemma.label for split in self.splits for lemma in split.lemmas]
        names += [lemma.name for lemma in self.proof[0].helpers] if self.proof else []
        return {name.rpartition(".")[2] for name in names}

    def clashes_with(self, notebook: Notebook) -> bool:
        """Adds what it has learnt to the notebook. If another job has meanwhile given the name of
        one of its lemmas to another lemma, it must run again."""
        return bool(self.notebook and notebook.adopt(self.notebook) & self._lemma_names())
