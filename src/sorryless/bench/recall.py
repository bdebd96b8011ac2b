"""How many of the theorems that authors cite are among the premises that we rank first."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

from sorryless.bench.sampling import Problem, Sample, drawn_problems
from sorryless.errors import InputError
from sorryless.lean.session import Session
from sorryless.premises.citations import citations
from sorryless.premises.index import Index
from sorryless.premises.ranking import rank
from sorryless.project.host import Host
from sorryless.project.workspace import Workspace
from sorryless.results import Listener, Progress
from sorryless.settings import load_settings
from sorryless.source.site import Site
from sorryless.source.text import SourceText


@dataclass(frozen=True)
class Recall:
    """The mean share, over the sampled theorems whose proofs cite any."""

    theorems: int
    top: int
    recall: float

    def summary(self) -> str:
        return (
            f"The first {self.top} premises hold {self.recall:.1%} of what a proof cites,"
            f" over {self.theorems} proofs."
        )


def measure_recall(
    project: Path, sample: Sample, top: int, flags: Mapping[str, object], progress: Listener
) -> Recall:
    root, shares = project.resolve(), []
    with Host() as host:
        workspace = host.workspace(root, load_settings(root, flags), progress)
        index = Index(workspace.project.toolchain)
        for path, problems in drawn_problems(workspace, sample).items():
            module = workspace.project.modules.get(path)
            cited = citations(module.olean) if module else {}
            for problem in problems:
                progress(Progress(f"Ranking for {problem.name}"))
                shares += _share(workspace, index, problem, cited, top)
    if not shares:
        raise InputError("no sampled proof is in a built module and cites a theorem")
    return Recall(len(shares), top, fmean(shares))


def _share(
    workspace: Workspace, index: Index, problem: Problem, cited: Mapping[str, list[str]], top: int
) -> list[float]:
    """Nothing if the proof cites no theorem. The ranking sees only what precedes it."""
    snapshot = workspace.quick_snapshot(problem.path, SourceText(problem.text.encode()))
    *_, target = snapshot.declarations.values()
    names = {name for constant in target.constants for name in cited.get(constant, ())}

    def measure(site: Site, session: Session) -> list[float]:
        session.load()
        scope, above = index.scope(session), index.above(session, None, target.command)
        wanted = names & {entry.name for entry in (*above, *scope.named(names))}
        if not wanted or (goal := site.statement(session)) is None:
            return []
        symbols = dict.fromkeys(session.inspect(goal).symbols, 1.0)
        first = rank(scope, above, symbols, target.name or "")[:top]
        return [len(wanted.intersection(entry.name for entry in first)) / len(wanted)]

    return workspace.ask(partial(measure, Site(snapshot.source, target)), snapshot.document)
