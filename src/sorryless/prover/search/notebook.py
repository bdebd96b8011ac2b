"""What the jobs on one file have learnt about invented lemmas, and about tactics that fail."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable

from sorryless.lean.wire import Outcome
from sorryless.prover.script.proof import Proof

Outcomes = dict[tuple[str, str], tuple[int, Outcome]]
"""By the key of a goal and by tactic: the heartbeats that it had, and what came of it."""


class Notebook:
    """Safe to share between threads. It holds hints only: a proof from it is run again."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.proofs: dict[str, Proof] = {}
        self.fits_grind: dict[str, bool] = {}
        """By name, whether `grind` finds a pattern in a lemma."""
        self.refuted: set[str] = set()
        self.failures: defaultdict[tuple[int, str], Outcomes] = defaultdict(dict)
        """By declaration, since each has other theorems above it."""
        self._names: dict[str, str] = {}
        self._taken = set(taken)
        self._lock = threading.Lock()

    def name(self, key: str, candidates: Iterable[str], claim: Callable[[str], bool]) -> str:
        """One name for one lemma throughout the file, so that theorems can share it."""
        with self._lock:
            if (name := self._names.get(key)) is None or not claim(name):
                name = next(n for n in candidates if n not in self._taken and claim(n))
                self._names.setdefault(key, name)
                self._taken.add(name)
            return name

    def adopt(self, other: "Notebook") -> bool:
        """Takes in the names that another machine has given. False if one is another lemma's."""
        with self._lock:
            owners = {name: key for key, name in self._names.items()}
            clashes = {n for key, n in other._names.items() if owners.get(n, key) != key}
            self._names = {
                k: n for k, n in (other._names | self._names).items() if n not in clashes
            }
            self._taken |= other._taken
            return not clashes

    def __getstate__(self) -> tuple[dict[str, str], set[str]]:
        """Only names cross machines. The rest is about the goals of one worker."""
        with self._lock:
            return dict(self._names), set(self._taken)

    def __setstate__(self, state: tuple[dict[str, str], set[str]]) -> None:
        vars(self).update(vars(Notebook(state[1])), _names=state[0])
