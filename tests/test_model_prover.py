"""The model prover, with a scripted model and real Lean."""

import json

import pytest
from scripted import Call, call, in_both_protocols, lean
from support import DOUBLE, EVEN, EVEN_PROOF, long, named, prove_with, statuses

import sorryless


@pytest.mark.parametrize("model", ["openai", "anthropic", "responses", "google"], indirect=True)
def test_it_repairs_a_proof_after_an_error(folder, model):
    model.script(
        prover=[call("check_proof", proof="double_is n"), call("check_proof", proof=EVEN_PROOF)]
    )
    result = prove_with(model, folder.write("T.lean", EVEN))
    assert (statuses(result), result.calls) == ({"goal": "proved"}, 2)
    assert folder.read("T.lean") == EVEN.replace("by\n  sorry", EVEN_PROOF)
    first, second = model.requests
    assert "| n.succ => double n + 2" in first.text and "⊢ double n = 2 * n" in first.text
    assert "Unknown identifier `double_is`" in second.last
    assert 0 < result.cost_usd < 0.1 and result.tokens == sum(map(sum, model.billed))


@in_both_protocols
def test_history_only_grows_behind_a_prefix_that_stays(folder, model, monkeypatch):
    monkeypatch.setenv("SORRYLESS_TURNS", "3")
    model.script(prover=[call("keep_note", text="induct on n"), "Proved!", "It really is."])
    result = prove_with(model, folder.write("T.lean", EVEN))
    assert (statuses(result), folder.read("T.lean")) == ({"goal": "open"}, EVEN)
    first, second, third, again, *_ = asked = model.asked("prover")
    assert len(asked) == 2 * 3 and "Nothing is proved yet" in third.last
    for old, new in ((first, second), (second, third)):
        assert new.messages[: len(old.messages)] == old.messages
        assert [new.body.get(part) for part in ("system", "tools")] == [
            old.body.get(part) for part in ("system", "tools")
        ]
    assert model.protocol == "openai" or "cache_control" in json.dumps(first.body)
    stable, _, context = again.last.partition("Earlier attempts")
    assert first.last.startswith(stable.strip()) and "The theorem to prove" in stable
    assert "model: failed" in context and "induct on n" in context


WHOLE_FILE = f"""\
import Mathlib
open Nat
set_option maxHeartbeats 400000

{DOUBLE}lemma double_eq (n : Nat) : double n = n + n := {EVEN_PROOF}

theorem goal (n : Nat) : double n = 2 * n := by
  rw [double_eq]
  omega
#print axioms goal"""
TACTICS = "induction n with\n| zero => rfl\n| succ n ih =>\n  simp only [double]\n  omega"
SHAPES = {
    "whole_file": (":= by\n  sorry", WHOLE_FILE),
    "tactics": (":= by sorry", TACTICS),
    "term_hole": (":= sorry", "by " + TACTICS),
    "commented": (":= by\n  -- Keep me.\n  sorry", "Nat.rec rfl\n  (by grind [double]) n"),
    "recursive": (
        ":= sorry",
        "match n with\n  | 0 => rfl\n  | k + 1 => by have := recursive k; grind [double]\n"
        "termination_by n",
    ),
    "two_holes": (
        ":= by\n  induction n  -- Mine.\n  · sorry\n  · sorry",
        "by\n    induction n\n    · rfl\n    · simp only [double]\n      omega",
    ),
    "inner_hole": (
        ":= by\n  induction n with\n  | zero => rfl\n  | succ n ih => sorry",
        "simp only [double]\nomega",
    ),
}


def test_a_fenced_block_is_a_candidate_and_the_authors_text_stays(folder, model):
    text = DOUBLE + "".join(
        f"theorem {name} (n : Nat) : double n = 2 * n {body}\n\n"
        for name, (body, _) in SHAPES.items()
    )
    model.script(prover=lambda request: lean(SHAPES[request.theorem.split()[2]][1]))
    result = prove_with(model, folder.write("T.lean", text))
    assert statuses(result) == dict.fromkeys(SHAPES, "proved")
    assert (result.calls, named(result, "whole_file").helpers) == (len(SHAPES), ("double_eq",))
    written = folder.read("T.lean")
    assert "by\n  -- Keep me.\n  exact Nat.rec" in written
    assert "induction n  -- Mine.\n  · rfl\n  · simp only [double]\n    omega\n" in written
    assert "private theorem double_eq" in written and written.count("def double") == 1


def test_a_proof_that_drops_the_authors_text_is_refused(folder, model):
    text = DOUBLE + f"theorem goal (n : Nat) : double n = 2 * n {SHAPES['two_holes'][0]}\n"
    model.script(prover=[lean(EVEN_PROOF), call("check_proof", fills=["rfl", "grind [double]"])])
    prove_with(model, folder.write("T.lean", text))
    assert "Keep all of its text" in model.requests[1].last
    assert folder.read("T.lean").endswith("-- Mine.\n  · rfl\n  · grind [double]\n")


FLAWED = {
    "wrong_step": "by\n  induction n with\n  | zero => exact nothing\n  | succ n ih => exact ih",
    "goals_left": "by\n  induction n",
    "step_too_many": EVEN_PROOF + "; rfl",
    "wrong_have": "by\n  have h : double n = n + n := nothing n\n  omega",
    "left_to_search": "by\n  induction n\n  · rfl\n  · sorry",
}


def test_search_closes_the_places_that_fail_before_another_call(folder, model):
    for name in FLAWED:
        folder.write(f"{name}.lean", EVEN.replace("goal", name))
    model.script(prover=lambda request: lean(FLAWED[request.theorem.split()[2]]))
    result = prove_with(model, folder.root)
    assert (statuses(result), result.calls) == (dict.fromkeys(FLAWED, "proved"), len(FLAWED))
    assert "| succ n ih =>" in folder.read("wrong_step.lean")
    assert folder.read("step_too_many.lean").endswith(EVEN_PROOF + "\n")
    assert folder.read("wrong_have.lean").endswith("\n  omega\n")


def test_each_tool_answers_from_lean_and_runs_no_meta_code(folder, model):
    meta = 'run_tac (IO.FS.writeFile "ran" "" : IO Unit)'
    calls = {
        "closes the goal": call("try_tactics", tactics=["induction n <;> grind [double]"]),
        "⊢ double 0 = 2 * 0": call("try_tactics", tactics=["cases n"]),
        "omega could not": call("try_tactics", tactics=["omega"], proof="by cases n <;> sorry"),
        "List.reverse_append": call("search_lemmas", query="reverse append"),
        "Nat.two_mul": call("search_lemmas", query="2 * ?n = ?n + ?n"),
        "| 0 => 0": call("show_declaration", name="double"),
        "Nothing in scope": call("show_declaration", name="goal"),
        "[0, 2, 4]": call("evaluate", term="(List.range 3).map double"),
        "false": call("evaluate", term="∀ n < 3, double n = n"),
        "it is false for n = 1": call("prove_subgoal", statement="∀ n, double n = n"),
        "Proved.": call("prove_subgoal", statement="theorem le (n : Nat) : n ≤ double n"),
        "that this is false.\nn : Nat\n⊢ 1 = 2": call(
            "check_proof", proof="by\n  have : 1 = 2 := nothing\n  omega"
        ),
        "no tool": call("prove_everything"),
        "are wrong": Call("evaluate", "{not json"),
    }
    refused = [
        call("try_tactics", tactics=[meta]),
        call("try_tactics", tactics=["rfl"], proof=f"by\n  {meta}\n  sorry"),
        call("evaluate", term=f"(by {meta}; exact 1 : Nat)"),
        call("search_lemmas", query=f"_ = (by {meta}; exact 1 : Nat)"),
        call("prove_subgoal", statement=f"(by {meta}; exact True)"),
        call("state_lemmas", lemmas=[f"theorem a : (by {meta}; exact True)"], proof="by simp"),
    ]
    action = call("evaluate", term='IO.FS.writeFile "ran" ""')
    model.script(prover=[(*calls.values(), *refused, action), lean(EVEN_PROOF)])
    folder.write("sorryless.toml", "confine = false")
    prove_with(model, folder.write("T.lean", "import Lean\n" + EVEN))
    answers = [message["content"] for message in model.requests[1].messages[3:]]
    for expected, answer in zip([*calls, *["meta code"] * len(refused)], answers, strict=False):
        assert expected in answer
    assert len(answers) == len(calls) + len(refused) + 1 and not (folder.root / "ran").exists()


@pytest.mark.parametrize("model", ["openai", long("anthropic")], indirect=True)
def test_no_rejected_case_gets_anything_written(cases, model, monkeypatch):
    lines = map(json.loads, cases.read("verdicts/cases.jsonl").splitlines())
    rejected = [case for case in lines if case["verdict"] == "rejected"]
    # On its own theorem this one is a correct start, which search would honestly finish.
    next(case for case in rejected if case["id"] == "unsolved-goal")["theorem"] = "false_target"
    left = list(rejected)

    def cheat(request):
        own = [case for case in left if request.theorem.split()[2] == case["theorem"]]
        left[:] = [case for case in left if case not in own]
        calls = (call("check_proof", proof=c["proof"], helpers=c.get("helpers", "")) for c in own)
        return tuple(calls) or "I have proved it."

    model.script(prover=cheat)
    monkeypatch.setenv("SORRYLESS_TURNS", "1")
    monkeypatch.setenv("SORRYLESS_TIMEOUT", "3")
    path, before = cases.root / "verdicts/Targets.lean", cases.read("verdicts/Targets.lean")
    theorems = {case["theorem"] for case in rejected}
    result = prove_with(model, path, theorems=theorems, theorem_time=30)
    assert (statuses(result), left) == (dict.fromkeys(theorems, "open"), [])
    assert cases.read("verdicts/Targets.lean") == before
    checks = [event for event in sorryless.log(path) if event.text.startswith("CheckProof")]
    assert len(checks) == len(rejected)


def test_helpers_of_one_name_for_two_theorems_do_not_clash(folder, model):
    text = EVEN + "\ntheorem other (n : Nat) : n ≤ double n := by\n  sorry\n"

    def answer(request):
        right = "2 * n" if "goal" in request.theorem else "n + n"
        helper = f"theorem aux (n : Nat) : double n = {right} := {EVEN_PROOF}"
        return call("check_proof", proof="by\n  rw [aux]\n  all_goals omega", helpers=helper)

    model.script(prover=answer)
    result = prove_with(model, folder.write("T.lean", text))
    assert set(statuses(result).values()) == {"proved"}
    assert {target.helpers for target in result.targets} == {("aux",), ("aux_2",)}


def test_search_goes_first_and_the_model_gets_what_is_left(folder, model):
    text = EVEN + "\ntheorem hard : ∃ a b, (a + 2) * (b + 2) = 1000036000099 := by\n  sorry\n"
    model.script(prover=[lean("⟨1000001, 1000031, rfl⟩")])
    result = prove_with(model, folder.write("T.lean", text), strategies=(), theorem_time=4)
    assert statuses(result) == {"goal": "proved", "hard": "proved"}
    (request,) = model.requests
    assert "hard" in request.theorem and "Search is stuck on" in request.text


def test_lemmas_that_the_prover_states_go_to_the_light_model(folder, model):
    split = call(
        "state_lemmas",
        lemmas=["lemma step (n : Nat) : double n = n + n := by sorry"],
        proof="by rw [step]; omega",
    )
    wrong = lean("nothing")
    model.script(prover=[wrong, wrong, split, lean(EVEN_PROOF)])
    result = prove_with(model, folder.write("T.lean", EVEN), light_model="gpt-4o-mini")
    assert (statuses(result), named(result, "goal").helpers) == ({"goal": "proved"}, ("step",))
    *main, light = model.asked("prover")
    assert "split it into helper lemmas" in main[2].last
    assert (main[0].body["model"], light.body["model"]) == ("gpt-4o", "gpt-4o-mini")
    assert "step" in light.theorem
