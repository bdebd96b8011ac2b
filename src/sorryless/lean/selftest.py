"""Questions with known answers, put to every newly built worker before it may serve."""

from pathlib import Path

from sorryless.lean.connection import WorkerTimeout
from sorryless.lean.document import Document
from sorryless.lean.session import Session
from sorryless.lean.wire import Edit, Evidence

_FILE = """\
import Lean
open Lean Elab Tactic

macro "hidden" : tactic => `(tactic| set_option warn.sorry false in sorry)

elab "unchecked" : tactic => do
  let goal ← getMainGoal
  let name := `target.unchecked
  let type := mkConst ``False
  withOptions (·.setBool `debug.skipKernelTC true) <|
    addDecl (.thmDecl { name, levelParams := [], type, value := mkConst ``True.intro })
  goal.assign (← Meta.mkFalseElim (← goal.getType) (mkConst name))

elab "endless" : tactic => do
  repeat Core.checkInterrupted

theorem target (a b : Nat) : a + b = b + a := by sorry
"""


def wrong_answers(session: Session) -> list[str]:
    """The questions that the worker got wrong."""
    session.document = Document(Path("SelfTest.lean"), _FILE, session.header(_FILE))
    target = session.survey()[-1]
    if len(target.holes) != 1 or target.errors:
        return ["finding a hole"]
    hole = target.holes[0].span

    def examine(tactic: str, timeout: float = 120) -> Evidence:
        edit = Edit(start=hole.start, stop=hole.stop, text=tactic, role="tactic")
        return session.examine(target, [edit], timeout, lint=False)

    def times_out() -> bool:
        try:
            examine("endless", timeout=0.3)
        except WorkerTimeout:
            return True
        return False

    stopped = times_out()  # First, so that the others show that the worker carries on.
    good = examine("omega")
    answers = {
        "a time-out": stopped,
        "a good proof": not (good.errors or good.replay_error or good.support.has_own_hole)
        and good.fingerprints == target.fingerprints,
        "a wrong proof": bool(examine("rfl").errors),
        "a hidden hole": examine("hidden").support.has_own_hole,
        "a skipped kernel check": examine("unchecked").replay_error is not None,
    }
    return [question for question, is_right in answers.items() if not is_right]
