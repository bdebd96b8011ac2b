"""Research mode with scripted models: rounds of planning, and what reaches the later ones."""

import threading

import pytest
from scripted import call, in_both_protocols, lean
from support import DOUBLE, long, named, prove_with, statuses, wait_until

import sorryless

TEXT = (
    f"noncomputable opaque secret : Nat\n{DOUBLE}"
    "theorem goal : ∃ n, double n = 2468 ∧ 1000 < n := by\n  sorry\n"
)
TWICE = "theorem twice (n : Nat) : double n = 2 * n"
BY_INDUCTION = lean("induction n <;> grind [double]")
GOOD = {"idea": "Halve it.", "lemmas": [TWICE], "proof": "⟨1234, by rw [twice], by omega⟩"}
BY_SECRET = {
    "idea": "The secret is the witness.",
    "lemmas": ["theorem hidden : secret = 1234", TWICE],
    "proof": "⟨secret, by rw [twice, hidden], by rw [hidden]; omega⟩",
}
BY_BOUND = {
    "idea": "Bound the secret.",
    "lemmas": ["theorem never : secret < secret"],
    "proof": "absurd never (Nat.lt_irrefl _)",
}
MODELS_ONLY = "--strategy=model", "--strategy=planner"


def plan(*directions):
    return call("propose_plan", directions=list(directions))


def quiet(folder, more=""):
    folder.write("sorryless.toml", f'turns = 1\nnudge = "off"\nmodel_jobs = 1\n{more}')
    return folder.write("T.lean", TEXT)


@pytest.mark.parametrize("model", ["openai", long("anthropic")], indirect=True)
def test_three_rounds_outlast_a_kill_in_the_second_and_keep_to_the_cap(folder, model):
    quiet(folder)
    is_killed = threading.Event()

    def planner(request):
        if request not in syntheses(model):
            return "I cannot split it."
        if len(syntheses(model)) == 1:
            return plan(BY_SECRET)
        if len(syntheses(model)) == 2:
            is_killed.wait(120)
        return plan(GOOD if "Bound the secret" in request.text else BY_BOUND)

    model.script(
        library=lambda request: f"Finding {request.number}.",
        prover=lambda request: BY_INDUCTION if "twice" in request.theorem else lean("exact guess"),
        plan=planner,
    )
    command = "prove", "--research", "--max-cost=5", *MODELS_ONLY, *model.flags
    run = folder.start(*command)
    wait_until(lambda: len(syntheses(model)) == 2 or run.poll() is not None)
    run.kill()
    run.communicate()
    is_killed.set()
    code, result = folder.cli_json(*command)
    assert (code, result["targets"][0]["helpers"]) == (0, ["twice"])
    assert folder.tool("lean", "T.lean").stdout == ""

    _, killed, second, third = (request.text for request in syntheses(model))
    assert len(model.asked("library")) == 3 and "Finding 1." in killed and "Finding 1." in second
    assert "Finding 0." in third and "Finding 1." in third
    tried = third.partition("Directions that were tried")[2]
    assert "The secret is the witness. Lemmas: hidden (open), twice (proved)." in tried
    assert "secret = 1234 was given up: " in tried and "Unknown identifier `guess`" in tried
    assert sum("twice" in request.theorem for request in model.asked("prover")) == 1
    events = sorryless.log(folder.root)
    assert 0 < sum(event.data["usd"] for event in events if event.kind == "call") < 5
    packets = [event.data for event in events if event.kind == "decision"]
    choices = {packet["choice"].rpartition(": ")[2] for packet in packets}
    assert choices >= {"go on", "split", "plan again"} and len(packets[0]["options"]) > 2


def syntheses(model):
    return [request for request in model.asked("plan") if "lane reports" in request.text]


def test_it_asks_and_goes_on_until_the_cap(folder, model):
    path, news = quiet(folder), []
    result = prove_with(
        model, path, ("model", "planner"), research=True, theorem_calls=24, progress=news.append
    )
    assert (statuses(result), result.stop) == ({"goal": "open"}, "cost")
    assert "--theorem-calls 24" in "".join(named(result, "goal").notes)
    assert sum("How would you prove it?" in progress.text for progress in news) == 1
    assert len(model.asked("library")) > 1


@in_both_protocols
def test_a_stronger_model_takes_over_from_one_that_repeats_its_error(folder, model):
    strong = "anthropic:claude-opus-5-5" if model.protocol == "anthropic" else "strong"
    proof = lean(f"{TWICE} := by induction n <;> grind [double]\nexample : True := {GOOD['proof']}")
    model.script(prover=lambda r: proof if r.body["model"] in strong else lean("exact no_such"))
    result = prove_with(model, quiet(folder), research=True, strong_model=strong, theorem_time=1)
    assert (statuses(result), len(model.asked("prover"))) == ({"goal": "proved"}, 3)
    routes = [event.text for event in sorryless.log(folder.root) if event.kind == "route"]
    assert "the same error" in routes[-1]


@in_both_protocols
def test_the_web_is_searched_only_if_allowed_and_where_the_provider_can(folder, model):
    model.script(web=["A paper takes 1234."], plan=[plan(GOOD)])
    result = prove_with(model, quiet(folder), ("planner",), web_search=True, max_cost=5)
    (synthesis,) = model.asked("plan")
    if model.protocol == "openai":
        assert "has no web search" in synthesis.text and not model.asked("web")
    else:
        (search,) = model.asked("web")[0].body["tools"]
        assert (search["name"], search["max_uses"]) == ("web_search", 3)
        assert "A paper takes 1234." in synthesis.text and result.cost_usd < 5
    assert not any("web_search" in str(r.body.get("tools")) for r in model.asked("library"))


def test_what_has_worked_and_failed_reaches_the_prompts_for_other_theorems(folder, model):
    second = "theorem second (n : Nat) : n ≤ double n := sorry\n"
    quiet(folder).write_text(f"{DOUBLE}{TWICE} := sorry\n{second}")
    model.script(prover=[lean("Nat.no_such_lemma n"), BY_INDUCTION])
    for name in ("twice", "second"):
        result = prove_with(model, folder.root, theorems=name, theorem_time=0.01)
        assert statuses(result) == {name: "proved"}
    later = model.asked("prover")[-1].text
    assert "grind [double]" in later.partition("have worked elsewhere")[2]
    assert "Nat.no_such_lemma" in later.partition("has failed elsewhere")[2]
