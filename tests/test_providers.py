"""What today's providers do besides answering: thinking, cut-offs, refusals and overloads."""

from scripted import Ended, Status, call, in_both_protocols, lean
from support import EVEN, EVEN_PROOF, named, prove_with, statuses

import sorryless

OTHER = "theorem other (n : Nat) : double n = n + n := by\n  sorry\n"


@in_both_protocols
def test_a_reply_that_is_cut_off_gets_more_room_and_a_long_one_is_streamed(folder, model):
    model.script(
        prover=lambda asked: lean(EVEN_PROOF) if asked.reply_limit > 20_000 else Ended("length")
    )
    result = prove_with(model, folder.write("T.lean", EVEN + OTHER), jobs=1, effort="high")
    assert set(statuses(result).values()) == {"proved"}
    assert [request.reply_limit for request in model.requests] == [8192, 16384, 32768, 32768]
    assert [bool(request.body.get("stream")) for request in model.requests] == [
        False,
        False,
        True,
        True,
    ]
    assert "This is Lean 4." in model.requests[0].text and "no library" in model.requests[0].text
    assert model.protocol == "openai" or "high" in str(model.requests[0].body["output_config"])


@in_both_protocols
def test_a_refusal_is_not_asked_again_and_a_cut_off_says_what_to_raise(folder, model):
    folder.write("sorryless.toml", "reply_tokens = 1000")
    model.script(
        prover=lambda asked: (
            Ended("refusal", "No.") if "other" in asked.theorem else Ended("length")
        )
    )
    result = prove_with(model, folder.write("T.lean", EVEN + OTHER))
    assert "refuses to answer" in named(result, "other").notes[0]
    assert "cut off at 1000 tokens" in named(result, "goal").notes[0]
    assert sum("other" in request.theorem for request in model.requests) == 1


def test_a_small_context_gets_a_shorter_reply_and_keeps_its_tools(folder, model):
    full = Status(400, "the request exceeds the available context size, try increasing it")
    model.script(prover=lambda asked: full if asked.reply_limit > 2048 else lean(EVEN_PROOF))
    assert statuses(prove_with(model, folder.write("T.lean", EVEN))) == {"goal": "proved"}
    assert model.requests[-1].reply_limit == 2048 and model.requests[-1].body["tools"]


@in_both_protocols
def test_an_overload_in_the_middle_of_a_run_is_waited_out(folder, model):
    model.script(prover=[lean("rfl"), *[Status(503)] * 8, lean(EVEN_PROOF)])
    assert statuses(prove_with(model, folder.write("T.lean", EVEN))) == {"goal": "proved"}


@in_both_protocols
def test_each_theorem_has_a_budget_of_its_own(folder, model):
    model.script(prover=lambda asked: lean(EVEN_PROOF if "other" in asked.theorem else "rfl"))
    folder.write("sorryless.toml", 'nudge = "off"')
    result = prove_with(model, folder.write("T.lean", EVEN + OTHER), theorem_calls=3)
    assert (statuses(result), result.stop) == ({"goal": "open", "other": "proved"}, "done")
    assert "--theorem-calls 3" in named(result, "goal").notes[0] and len(model.asked("prover")) == 4


@in_both_protocols
def test_every_call_of_a_reply_is_run_and_a_lemmas_proof_is_kept(folder, model):
    lemma = f"theorem step (n : Nat) : double n = n + n := {EVEN_PROOF}"
    split = call("state_lemmas", lemmas=[lemma], proof="by rw [step]; omega")
    model.script(prover=[(call("run_lean", code="#eval double 2"), split)])
    folder.write(".sorryless/plan.md", "## Notes\nDoubling is adding.\n")
    assert statuses(prove_with(model, folder.write("T.lean", EVEN))) == {"goal": "proved"}
    (request,) = model.requests
    assert "Doubling is adding." in request.text

    model.script(prover=[(split, call("check_proof", proof=EVEN_PROOF))])
    (target,) = prove_with(model, folder.write("U.lean", EVEN)).targets
    assert (target.status, target.helpers) == ("proved", ())


def test_a_benchmark_reports_what_a_model_solves_against_dollars(folder, model):
    folder.write(
        "suite/T.lean", "theorem hard : ∃ a b, (a + 2) * (b + 2) = 1000036000099 := sorry\n"
    )
    model.script(prover=[lean("⟨1000001, 1000031, rfl⟩")])
    said = folder.cli(
        "bench", "run", "suite", "--theorem-time", 1, "--max-cost", 1, *model.flags
    ).stdout
    assert (
        "1 of 1" in said
        and "0 solved for at most $0 each" in said
        and "1 solved for at most" in said
    )
    assert sorryless.status(folder.root / "suite").run is None
