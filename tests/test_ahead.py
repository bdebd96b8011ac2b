"""Tactics that run on free cores before search asks for them."""

import math

import pytest

from sorryless.lean.connection import WorkerTimeout
from sorryless.lean.wire import Attempt

pytestmark = pytest.mark.fast

TEXT = """\
import Lean
open Lean Elab Tactic
elab "endless" : tactic => do repeat Core.checkInterrupted
example (p q : Prop) (h : p) (k : q) : p ∧ q := sorry
"""


def test_an_expected_tactic_has_its_usual_outcome_and_one_without_end_can_be_stopped(folder):
    folder.write("T.lean", TEXT)
    with folder.opened("T.lean") as (session, snapshot):
        *_, target = snapshot.declarations.values()
        (goal,) = session.goals(target, target.holes[0])
        pid, tactics = session.pid, ["constructor", "omega", "exact ⟨h, k⟩"]
        alone = [session.tactic(goal, tactic, 0, math.inf) for tactic in tactics]
        for endless in (["endless"], ["endless", "skip; endless"], []):
            session.expect([Attempt(goal.id, tactic, 0) for tactic in endless + tactics], 2)
            if endless:
                with pytest.raises(WorkerTimeout):
                    session.tactic(goal, "endless", 0, 0.05)
            for tactic, known in zip(tactics, alone, strict=True):
                outcome = session.tactic(goal, tactic, 0, math.inf)
                assert (outcome.failure, outcome.used) == (known.failure, known.used)
                assert [g.key for g in outcome.goals] == [g.key for g in known.goals]
        assert session.pid == pid
