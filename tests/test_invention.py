"""Theorems that need a lemma which nobody has stated. Each test is for one source of lemmas."""

from support import named, proved, statuses

import sorryless

CHAINS = """\
inductive Chain (α : Type) | stop | link (head : α) (tail : Chain α)
namespace Chain
variable {α : Type}
def glue : Chain α → Chain α → Chain α
  | stop, d => d
  | link a c, d => link a (glue c d)
def turn : Chain α → Chain α
  | stop => stop
  | link a c => glue (turn c) (link a stop)
def turnOnto : Chain α → Chain α → Chain α
  | stop, d => d
  | link a c, d => turnOnto c (link a d)
def weigh : Chain Int → Int
  | stop => 0
  | link a c => a + weigh c
"""


def test_a_stuck_case_is_generalised_on_the_users_own_type(folder):
    goal = "theorem t (c d : Chain α) : (glue c.turn d).turn = glue d.turn c := by sorry\n"
    result, text = proved(folder, CHAINS + goal, strategies="invention")
    assert named(result, "Chain.t").helpers
    assert "private theorem turn_glue" in text


def test_an_accumulator_is_generalised(folder):
    goal = "theorem t (c : Chain α) : turnOnto c stop = c.turn := by\n  sorry\n"
    assert "private theorem turnOnto" in proved(folder, CHAINS + goal)[1]


def test_a_loop_invariant_is_found_for_a_theorem_that_opens_a_namespace(folder):
    text = """\
        structure Tank where
          level : Nat
          size : Nat
        def Tank.pour (t : Tank) (n : Nat) : Tank := { t with level := min (t.level + n) t.size }
        theorem Tank.t (s : Nat) (ns : List Nat) : (ns.foldl pour ⟨0, s⟩).level ≤ s := by sorry
        """
    result, text = proved(folder, text, strategies="invention")
    assert named(result, "Tank.t").helpers
    assert "Tank.pour" in text[text.index("private theorem") :].partition(":= by")[2]


def test_a_helper_that_two_theorems_need_is_written_once_above_the_first(folder):
    goals = (
        "\n/-- First. -/\ntheorem a (c : Chain Int) : weigh c.turn = weigh c := by\n  sorry\n"
        "\ntheorem b (c : Chain Int) : weigh (glue c c) = 2 * weigh c := by\n  sorry\n"
    )
    result, text = proved(folder, CHAINS + goals, jobs=1, strategies="invention")
    assert "Chain.weigh_glue" in named(result, "Chain.a").helpers
    assert "Chain.weigh_glue" in named(result, "Chain.b").helpers
    assert text.count("private theorem weigh_glue ") == 1
    assert text.index("private theorem weigh_glue ") < text.index("/-- First. -/")


def test_a_function_that_the_library_has_under_another_name(folder):
    text = """\
        def more : Nat → Nat → Nat | a, 0 => a | a, b + 1 => more a b + 1
        def often : Nat → Nat → Nat | _, 0 => 0 | a, b + 1 => more (often a b) a
        theorem t (a b c : Nat) : often (more a b) c = more (often c b) (often c a) := by sorry
        """
    assert "often n m = n * m" in proved(folder, text)[1]


def test_a_well_founded_loop_with_an_accumulator_in_a_lake_module(folder):
    folder.lake_project(
        "autoImplicit = false",
        A="""\
            module
            public def ones (n : Nat) : Nat := if n = 0 then 0 else n % 2 + ones (n / 2)
            public def onesFrom (acc n : Nat) : Nat :=
              if n = 0 then acc else onesFrom (acc + n % 2) (n / 2)
            public theorem t (n : Nat) : onesFrom 0 n = ones n := by sorry
            """,
    )
    result = sorryless.prove(folder.root, theorem_time=120)
    assert (statuses(result), len(named(result, "t").helpers)) == ({"t": "proved"}, 1)


def test_a_law_about_a_recursion_that_never_stops_unfolding_ends_with_the_budget(folder):
    text = """\
        opaque secret : Nat
        def spin (a b n : Nat) : Nat :=
          if n = 0 then a else if n % 2 = 1 then spin (a * b) (b * b) (n / 2) else spin a b (n / 2)
        theorem t (b n : Nat) : spin 1 b n = secret := by sorry
        """
    assert statuses(sorryless.prove(folder.write("T.lean", text), theorem_time=4)) == {"t": "open"}
