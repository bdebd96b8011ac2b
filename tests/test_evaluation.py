"""The evaluator ends by itself on any statement, and what it cannot run is no crash."""

from decimal import Decimal
from random import Random
from types import SimpleNamespace

import pytest
from support import Folder, named, statuses

import sorryless
from sorryless.evaluate import tester as testing
from sorryless.evaluate.bank import UNDEFINED, Calculator
from sorryless.evaluate.hunt import Hunt
from sorryless.evaluate.printing import text_of
from sorryless.evaluate.rationals import FractionHunt
from sorryless.evaluate.values import Constants, Maker

HUGE = "7" * 5000
FIELDS = " ".join(f"x{n}" for n in range(24))

DEFINITIONS = f"""\
def NoTriple (n : Nat) : Prop :=
  ∀ a < 1000, ∀ b < 1000, ∀ c < 1000, a ^ 3 + b ^ 3 = c ^ 3 → a * b * n = 0
def spin (n acc : Nat) : Nat := if n = 0 then acc else spin (n - 1) (acc + 1)
def fib : Nat → Nat | 0 => 0 | 1 => 1 | n + 2 => fib n + fib (n + 1)
def doubled : Nat → (Nat → Nat) → Nat → Nat
  | 0, f => f
  | n + 1, f => doubled n fun x => f (f x)
def squared : Nat → Nat → Nat | 0, x => x | n + 1, x => squared n (x * x)
def echo : Nat → String → String | 0, s => s | n + 1, s => echo n (s ++ s)
inductive Tree | leaf | fork (left right : Tree)
def full : Nat → Tree | 0 => .leaf | n + 1 => let t := full n; .fork t t
def counted (n : Nat) : Nat := Id.run do
  let mut sum := 0
  for i in [0:n] do sum := sum + i
  return sum
def squares (n : Nat) : Array Nat := Id.run do
  let mut out := #[]
  for i in 0...n do out := out.push (i * i)
  return out
def big : Nat := {HUGE}
structure Never where
  ({FIELDS} : Nat)
  no : x0 < 0
inductive Rose | node (children : List Rose)
inductive Wide | leaf | node (next : Nat → Wide)
inductive Above : Nat → Prop | mk (n : Nat) : (∀ k : Nat, k ≤ 2 → k < n) → Above n
structure Boxed where run : Nat → Nat
opaque Sealed : Type
"""

TOO_COSTLY = {
    "quantifiers": "(n : Nat) : NoTriple n",
    "unbounded_quantifiers": "(n : Nat) : n = n ∧ ∀ a b c d e : Nat, a + b + c + d + e + 1 ≠ 0",
    "members": "(n : Nat) : let l := List.range 90; n = n ∧ ∀ a ∈ l, ∀ b ∈ l, ∀ c ∈ l, a < 99",
    "power": "(n : Nat) : 7 ^ (10 ^ 10 + n) % 10 ≠ 1",
    "tower": "(n : Nat) : 2 ^ 2 ^ 2 ^ (n + 9) ≠ 1",
    "integer_power": "(n : Nat) : (-3 : Int) ^ (10 ^ 12 + n) ≠ 0",
    "shift": "(n : Nat) : 1 <<< (10 ^ 11 + n) ≠ 0",
    "squaring": "(n : Nat) : squared (n + 60) 3 ≠ 0",
    "literal": f"(n : Nat) : {HUGE * 8} % (n + 1) ≤ n",
    "replicate": "(n : Nat) : (List.replicate (10 ^ 12 + n) 0).length ≠ 0",
    "range": "(n : Nat) : (Array.range (10 ^ 12 + n)).size ≠ 0",
    "recursion": "(n : Nat) : spin (10 ^ 15) n ≠ 0",
    "branching": "(n : Nat) : fib (n + 90) ≠ 0",
    "loop": "(n : Nat) : counted (10 ^ 12 + n) ≠ 0",
    "closures": "(n : Nat) : doubled 80 (· + 1) n ≠ 0",
    "text": '(n : Nat) : echo (n + 70) "a" ≠ ""',
    "sharing": "(n : Nat) : full (n + 80) = full (80 + n)",
}

ODD = {
    "no_lawful_value": "(v : Never) : v.x0 = 0",
    "no_last_value": f"({FIELDS} : Nat) (s : Sealed) : s = s",
    "nested_type": "(r : Rose) : r = r",
    "infinite_branching": "(w : Wide) : w = .leaf ∨ w ≠ .leaf",
    "functions_in_data": "(b : Boxed) : Boxed.mk (b.run · + 0) = Boxed.mk (0 + b.run ·)",
    "computed_function": "(b : Boxed) (h : Boxed.mk (· + 1) = b) : 0 ≤ b.run 0",
    "inside_a_string": "(s : String) : s.toByteArray.size = s.toByteArray.size",
    "range_notation": "(n : Nat) : (squares n).size = n",
    "huge_right_shift": "(n : Nat) : n >>> 10 ^ 30 = 0",
}

OTHERS = {
    "general_premise": "(n : Nat) (h : ∀ k : Nat, k ≤ 2 → k < n) : 2 < n",
    "general_in_a_rule": "(n : Nat) (h : Above n) : 2 < n",
    "early": "(n : Nat) : n = n ∧ ∀ a < 10 ^ 30, a < 5",
    "huge_witness": "(n : Nat) (h : big = n) : n < 5",
    "rational_power": "(x : Rat) : ((x + 2) ^ 150) ^ 150 ^ 150 ≠ 0",
    "rational_literal": f"(x : Rat) : x * {HUGE} ≠ 1",
    "rational_products": "(x y z w : Rat) : x * y * z * w = w * z * y * x",
}


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("evaluation").resolve())
    statements = (TOO_COSTLY | ODD | OTHERS).items()
    theorems = "".join(f"theorem {name}_ {text} := sorry\n" for name, text in statements)
    folder.write("T.lean", DEFINITIONS + theorems)
    with folder.opened("T.lean") as (session, snapshot):
        assert [d.errors for d in snapshot.declarations.values() if d.errors] == []
        yield session, snapshot


@pytest.fixture
def lean(opened):
    session, snapshot = opened
    session.release()
    tester = testing.Tester(session)

    def goal(name):
        return session.statement(snapshot.declarations[f"{name}_"])

    return SimpleNamespace(
        session=session, tester=tester, goal=goal, clause=lambda n: tester.clause(goal(n), 600)
    )


@pytest.mark.parametrize("name", TOO_COSTLY)
def test_a_statement_that_is_too_costly_runs_out_of_fuel(lean, name):
    clause = lean.clause(name)
    found = lean.tester.test(clause, 10**7)
    assert (found.counterexample, found.passed, found.is_costly) == (None, 0, True)
    assert lean.tester.holds(clause) is None
    assert lean.tester.machine.steps < 10**6


@pytest.mark.parametrize("name", ODD)
def test_a_true_statement_about_odd_values_is_neither_refuted_nor_a_crash(lean, name):
    assert lean.tester.test(lean.clause(name), 400).counterexample is None


def test_random_values_of_a_nested_type_are_finite(lean):
    assert lean.tester.test(lean.clause("nested_type"), 400).passed == 400


def test_the_arguments_of_an_operation_are_not_built_by_operations(lean):
    values, sort = lean.tester.values, lean.clause("nested_type").variables[0].sort
    (children,), calls = values.sorts[sort].constructors[0].fields, []
    graft = Maker("graft", (sort, *[children] * 8), lambda rose, *_: calls.append(1) or rose)
    values.operations[sort] = [graft]
    for seed in range(200):
        calls.clear()
        values.random(sort, 10, Random(seed), Constants())
        assert len(calls) < 100


@pytest.mark.parametrize("name", ["general_premise", "general_in_a_rule"])
def test_one_instance_does_not_stand_for_a_general_premise(lean, name):
    goal = lean.goal(name)
    hunt = Hunt(lean.tester, goal, lean.tester.formula(goal, 600))
    assert [*hunt.counterexamples(600, lambda: True)] == []


def test_a_huge_bound_does_not_hide_an_early_counterexample(lean):
    assert lean.tester.test(lean.clause("early"), 10).counterexample == (0,)


def test_a_number_of_thousands_of_digits_is_read_and_written(lean):
    clause = lean.clause("huge_witness")
    (value,) = lean.tester.test(clause, 10).counterexample
    assert (value, text_of(lean.tester.values, clause.variables[0].sort, value)) == (
        Decimal(HUGE),
        HUGE,
    )


def test_tests_of_a_conjecture_and_of_a_goal_heed_the_clock(lean):
    clause, looks = lean.clause("branching"), []
    assert lean.tester.test(clause, 10**7, go_on=lambda: False).unknown == 1
    lean.tester.keep_time = lambda: looks.append(lean.tester.machine.steps)
    lean.tester.holds(clause)
    assert len(looks) > 1


def test_exploration_leaves_out_a_value_that_is_too_large_to_hash(lean):
    lean.clause("sharing")
    full = next(n for n, symbol in enumerate(lean.tester.symbols) if symbol.name == "full")
    calculator = Calculator(lean.tester)
    small, large = calculator.apply(full, [(calculator.number(2), calculator.number(80))])
    assert small != large == UNDEFINED


def test_after_an_export_has_timed_out_no_other_is_made(lean):
    goal = lean.goal("range_notation")
    assert lean.tester.export(lambda _: lean.session.formula(goal, 0), 600) is None
    assert (lean.tester.has_timed_out, lean.clause("early")) == (True, None)


@pytest.mark.parametrize("name", ["rational_power", "rational_literal"])
def test_fractions_that_are_too_large_are_left_alone(lean, name):
    hunt = FractionHunt(lean.session.inspect(lean.goal(name)))
    assert list(hunt.counterexamples(lambda: True)) == []


def test_fractions_heed_the_clock(lean):
    looks = []
    hunt = FractionHunt(lean.session.inspect(lean.goal("rational_products")))
    assert (list(hunt.counterexamples(lambda: looks.append(1))), looks) == ([], [1])


def test_search_gets_its_turn_after_a_probe_that_can_run_nothing(folder):
    text = f"""\
        def squares (n : Nat) : Array Nat := Id.run do
          let mut out := #[]
          for i in 0...n do out := out.push (i * i)
          return out
        def Many (n : Nat) : Prop := ∀ a < 1000, ∀ b < 1000, ∀ c < 1000, a + b + c + n < n + 3000
        def big : Nat := {HUGE}
        theorem exported (n : Nat) : (squares n).size = (squares n).size + 0 := by sorry
        theorem nested (n : Nat) (h : Many n) : Many n := by sorry
        theorem wrong (n : Nat) (h : big = n) : n < 5 := by sorry
        """
    result = sorryless.prove(folder.write("T.lean", text), theorem_time=20, dry_run=True)
    assert statuses(result) == {"exported": "proved", "nested": "proved", "wrong": "disproved"}
    assert named(result, "wrong").counterexample == f"n = {HUGE}"
