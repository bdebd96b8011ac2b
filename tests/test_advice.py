"""Nudges, the fidelity audit and the hand-off: small, and never a verdict."""

import pytest
from scripted import call, lean
from support import EVEN, EVEN_PROOF, named, prove_with, statuses

import sorryless

DOCUMENTED = EVEN.replace(
    "theorem goal", "/-- Doubling gives three times as much. -/\ntheorem goal"
)


@pytest.mark.parametrize(("mode", "asked", "told"), [("off", 0, 0), ("log", 1, 0), ("live", 1, 1)])
def test_a_struggling_prover_gets_one_nudge_at_most(folder, model, mode, asked, told):
    folder.write("sorryless.toml", f'nudge = "{mode}"')
    model.script(
        prover=[*[lean("nothing")] * 4, lean(EVEN_PROOF)],
        nudge=[call("give_nudge", advice="Use induction.")],
    )
    assert statuses(prove_with(model, folder.write("T.lean", EVEN))) == {"goal": "proved"}
    logged = [event for event in sorryless.log(folder.root) if event.kind == "nudge"]
    assert (len(model.asked("nudge")), len(logged)) == (asked, asked)
    assert model.asked("prover")[-1].text.count("Use induction.") == told


def test_a_suspect_statement_becomes_a_question_once_for_each_version(folder, model):
    folder.write("sorryless.toml", "turns = 1")
    doubt = call("report_fidelity", is_faithful=False, difference="It says twice.")
    model.script(audit=[doubt, call("report_fidelity", is_faithful=True)])
    path = folder.write("T.lean", DOCUMENTED)
    assert "It says twice." in "".join(named(prove_with(model, path), "goal").notes)
    assert "It says twice." in sorryless.status(path).nodes[0].question
    prove_with(model, path, theorem_time=40)
    assert (len(model.asked("audit")), len(model.asked("prover"))) == (1, 4)
    prove_with(model, folder.write("T.lean", DOCUMENTED.replace("three times", "twice")))
    assert (len(model.asked("audit")), sorryless.status(path).nodes[0].question) == (2, None)


def test_a_doubt_stops_no_proof(folder, model):
    doubt = call("report_fidelity", is_faithful=False, difference="It says twice.")
    model.script(audit=[doubt], prover=[lean(EVEN_PROOF)])
    target = named(prove_with(model, folder.write("T.lean", DOCUMENTED)), "goal")
    assert target.status == "proved" and "It says twice." in target.notes[0]


def test_the_hand_off_is_paid_for_from_what_was_kept_back(folder, model):
    model.script(handoff=[call("hand_over", text="Try <b>induction</b>.\n## Notes")])
    result = prove_with(model, folder.write("T.lean", EVEN), max_calls=10)
    assert (result.stop, result.calls, model.requests[-1].kind) == ("cost", 10, "handoff")
    assert "> Try \\<b\\>induction\\</b\\>.\n>\n> \\#\\# Notes" in folder.read(
        ".sorryless/report.md"
    )
