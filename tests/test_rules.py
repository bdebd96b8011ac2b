"""Rules and their costs, the keys of goals, and the traces that `bench rules` adds up."""

import pytest

from sorryless.prover.lemmas import SOURCES
from sorryless.prover.rules import BY_ALGEBRA, BY_LIBRARY, BY_STRUCTURE, algebra_costs, costs
from sorryless.prover.rules.rule import Phase, Rule

GOALS = """\
def first : Inhabited Nat := ⟨1⟩
def second : Inhabited Nat := ⟨2⟩
theorem one : @default Nat first = 1 := sorry
theorem two : @default Nat second = 1 := sorry
theorem named (a b : Nat) (h : a ≤ b) : ∀ c, a ≤ b + c := sorry
theorem bound_renamed (a b : Nat) (h : a ≤ b) : ∀ d, a ≤ b + d := sorry
theorem fact_renamed (a b : Nat) (g : a ≤ b) : ∀ c, a ≤ b + c := sorry
theorem swapped (b a : Nat) (h : b ≤ a) : ∀ c, b ≤ a + c := sorry
theorem by_omega (a : Array Nat) (h : 1 < a.size) : a[0]'(by omega) = 0 := sorry
theorem by_term (a : Array Nat) (h : 1 < a.size) : a[0]'(Nat.lt_of_succ_lt h) = 0 := sorry
"""

SUITE = """\
def turn : List Nat → List Nat
  | [] => []
  | x :: xs => turn xs ++ [x]
def onto : List Nat → List Nat → List Nat
  | [], ys => ys
  | x :: xs, ys => onto xs (x :: ys)
theorem easy (a b : Nat) (h : a < b) : a + 1 ≤ b := by sorry
theorem hard (xs : List Nat) : onto xs [] = turn xs := by sorry
"""


def names(rules):
    return [rule.name for rule in (*rules.anywhere, *rules.structural)]


def test_each_rule_and_source_has_a_name_of_its_own_and_each_cost_a_rule():
    rules = {rule for own in (BY_LIBRARY, BY_ALGEBRA) for rule in (*own.anywhere, *own.structural)}
    everything = [rule.name for rule in rules] + [source.name for source in SOURCES]
    assert set(names(BY_ALGEBRA)) == algebra_costs.COSTS.keys()
    assert len(set(everything)) == len(everything)
    assert set(names(BY_STRUCTURE)) >= costs.STRUCTURE.keys()
    assert {*names(BY_LIBRARY), *(rule.name for rule in BY_LIBRARY.coupled)} >= costs.LIBRARY.keys()


def test_a_rule_with_no_cost_yet_gets_that_of_its_phase():
    safe, unsafe = (Rule("new", phase, (), list) for phase in (Phase.SAFE, Phase.UNSAFE))
    assert costs.by_structure(safe, {}) < costs.by_structure(unsafe, {})


def test_a_goals_key_follows_its_terms_and_hypotheses_and_is_the_same_in_every_worker(folder):
    def goals(order):
        with folder.opened("T.lean") as (session, snapshot):
            holed = [d for d in snapshot.declarations.values() if d.holes][::order]
            return {d.name: session.goals(d, d.holes[0])[0] for d in holed}

    folder.write("T.lean", GOALS)
    found = goals(1)
    keys = {name: goal.key for name, goal in found.items()}
    assert found["one"].text == found["two"].text
    assert (keys["named"], keys["by_omega"]) == (keys["bound_renamed"], keys["by_term"])
    assert len(set(keys.values())) == len(keys) - 2
    assert {name: goal.key for name, goal in goals(-1).items()} == keys


@pytest.mark.long
def test_bench_rules_adds_up_the_traces_of_a_run(folder):
    folder.write("suite/T.lean", SUITE)
    assert folder.cli("bench", "run", "suite", "--jobs", 1).returncode == 0
    code, result = folder.cli_json("bench", "rules", "bench.jsonl")
    rules = {rule["name"]: rule for rule in result["rules"]}
    assert (code, rules["omega"]["kind"], rules["omega"]["proofs"]) == (0, "closing", 1)
    assert rules["rfl"]["tries"] > rules["rfl"]["successes"]
    assert any(rules[source.name]["proofs"] for source in SOURCES)
    assert rules["linarith_with_products"]["tries"] == 0
    assert sum(rule["seconds"] for rule in rules.values()) > 0
    assert folder.cli("bench", "rules", "bench.jsonl").stdout.startswith("Rule ")

    (journal,) = folder.root.glob("bench-*.journal.json")
    for damage in (lambda: journal.write_text("[1"), journal.unlink):
        damage()
        refused = folder.cli("bench", "rules", "bench.jsonl")
        assert (refused.returncode, journal.name in refused.stderr) == (2, True)
