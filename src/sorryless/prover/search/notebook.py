"""What jobs learn for later ones: about invented lemmas, and about tactics that fail."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from sorryless.lean.wire import Outcome, ProofSteps
from sorryless.prover.script.proof import Proof

Outcomes = dict[tuple[str, str], tuple[int, Outcome]]
"""By a goal's key and a tactic's text: the heartbeats that it had, and what came of it."""

# Threads copy from a notebook and add to it. A lock of its own could not be pickled with it.
_COPYING = threading.Lock()


def stated_for(goal: str, name: str) -> str:
    """The key of a lemma that a model has named, which stays when it is stated again."""
    return f"{goal} {name}"


@dataclass
class Notebook:
    """Hints about one file. A job works on a copy, and a proof from it is run again."""

    taken: set[str] = field(default_factory=set)
    """The names that are not to be given to a new lemma."""
    names: dict[str, str] = field(default_factory=dict)
    proofs: dict[str, Proof] = field(default_factory=dict)
    refuted: set[str] = field(default_factory=set)
    """These three are by the key of a lemma's statement."""
    fits_grind: dict[str, bool] = field(default_factory=dict)
    """By name, whether `grind` finds a pattern in a lemma."""
    failures: defaultdict[tuple[int, str], Outcomes] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """By declaration, since each has other theorems above it."""
    steps: dict[tuple[int, str], ProofSteps] = field(default_factory=dict)
    """By declaration, those of the proofs that have been found. A job's copy starts with none."""

    def name(self, key: str, candidates: Iterable[str], claim: Callable[[str], bool]) -> str:
        """One name for one lemma throughout the file, so that theorems can share it."""
        if (name := self.names.get(key)) is None or not claim(name):
            name = next(n for n in candidates if n not in self.taken and claim(n))
            self.names.setdefault(key, name)
            self.taken.add(name)
        return name

    def copy_for(self, command: int) -> "Notebook":
        """All that a job on this command of the file can use."""
        with _COPYING:
            lemmas = (
                {*self.taken},
                {**self.names},
                {**self.proofs},
                {*self.refuted},
                {**self.fits_grind},
            )
            own = {key: {**known} for key, known in self.failures.items() if key[0] == command}
            return Notebook(*lemmas, defaultdict(dict, own))

    def adopt(self, other: "Notebook") -> set[str]:
        """Takes in what a job has learnt. Returns the names that it gave and another lemma has."""
        with _COPYING:
            owners = {name: key for key, name in self.names.items()}
            clashes = {key: n for key, n in other.names.items() if owners.get(n, key) != key}
            self.names = {k: n for k, n in other.names.items() if k not in clashes} | self.names
            self.taken |= other.taken
            self.proofs |= other.proofs
            self.refuted |= other.refuted
            self.fits_grind = other.fits_grind | self.fits_grind
            self.failures |= other.failures
            self.steps = self.steps | other.steps
            return set(clashes.values())
