"""One small problem for each kind of step that the built-in prover knows."""

import re

from support import proved, statuses

import sorryless
from sorryless.source.layout import layouts

STEPS = """\
def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs
def totalFrom (acc : Nat) : List Nat → Nat
  | [] => acc
  | x :: xs => totalFrom (acc + x) xs
def log2 (n : Nat) : Nat := if n < 2 then 0 else log2 (n / 2) + 1
def same : Nat → Nat → Bool
  | 0, 0 => true
  | a + 1, b + 1 => same a b
  | _, _ => false
inductive Even : Nat → Prop
  | zero : Even 0
  | step {n} : Even n → Even (n + 2)
inductive Light | red | amber | green
def Light.next : Light → Light
  | red => green
  | green => amber
  | amber => red
inductive Row : Nat → Type
  | nil : Row 0
  | cons {n} : Bool → Row n → Row (n + 1)
def Row.bits {n} : Row n → List Bool
  | nil => []
  | cons b r => b :: r.bits
inductive Moves : Light → (Nat → Nat) → (Nat → Nat) → Prop
  | stay (s) : Moves .red s s
  | both {l s t u} : Moves l s t → Moves .red t u → Moves .green s u

theorem indexed {n} (r : Row n) : r.bits.length = n := by
  sorry
theorem fixed_index {s t} (h : Moves .green s t) : t = s := by
  sorry
theorem cases_in_core (b : Bool) (n : Nat) : (b.toNat + 2 * n) / 2 = n := by
  sorry
theorem generalizing_ (acc : Nat) (xs : List Nat) : totalFrom acc xs = acc + total xs := by
  sorry
theorem functional (n : Nat) : log2 n ≤ n := by
  sorry
theorem two_variables (a b : Nat) : same a b = same b a := by
  sorry
theorem derivation {n : Nat} (h : Even n) : n % 2 = 0 := by
  sorry
theorem rules : Even 4 := by
  sorry
theorem witness (a b : Nat) (h : a ≤ b) : ∃ c, b = a + c := by
  sorry
theorem by_cases_ (l : Light) : l.next.next.next = l := by
  sorry
theorem extensionality : (fun xs => total (xs ++ [0])) = total := by
  sorry
theorem library (a b : Nat) (h : 0 < a) : Nat.gcd a b ≤ a := by
  sorry
theorem introduces : ∀ xs ys : List Nat, total (xs ++ ys) = total ys + total xs := by sorry
"""


def test_each_kind_of_step_and_the_style_of_the_result(folder):
    result = sorryless.prove(folder.write("T.lean", STEPS))
    assert {name for name, status in statuses(result).items() if status != "proved"} == set()
    checked = folder.tool("lean", "T.lean")
    assert (checked.returncode, checked.stdout) == (0, "")
    text = folder.read("T.lean")
    assert not re.search(r"\bfirst\b|\btry\b|\w\?|#[0-9a-f]| \n", text)


def test_a_tactic_that_the_imports_offer_is_used(folder):
    text = """\
        opaque Magic : Prop
        axiom magic : True → Magic
        macro "aesop" : tactic => `(tactic| exact magic trivial)
        theorem t : Magic := by sorry
        """
    sorryless.prove(folder.write("T.lean", text), allow_axioms="magic")
    assert folder.read("T.lean").endswith("by aesop\n")


def test_a_tactic_that_kills_the_worker_costs_one_restart(folder):
    text = """\
        import Lean
        elab "aesop" : tactic => (IO.Process.exit 1 : IO Unit)
        theorem t (a : Nat) : ∃ n, n * a = a * a := by sorry
        """
    assert statuses(sorryless.prove(folder.write("T.lean", text))) == {"t": "proved"}


def test_a_loop_is_no_rewrite_rule_even_where_it_recurs_under_a_binder(folder):
    text = """\
        def scan (a : Array Nat) (i sum : Nat) : Nat :=
          if h : i < a.size then scan a (i + 1) (sum + a[i]) else sum
        def count : List Bool → Nat
          | true :: xs => count xs + 1
          | _ => 0
        theorem t : True := by sorry
        """
    folder.write("T.lean", text)
    with folder.opened("T.lean") as (session, snapshot):
        goal = session.statement(snapshot.declarations["t"])
        scan, count = session.describe(goal, ["scan", "count"])
    assert (scan.is_rewrite, scan.varying) == (False, (1, 2))
    assert (count.is_rewrite, count.matched_fields) == (True, (("List.cons", 0),))


def test_the_worker_says_which_simp_arguments_any_case_used(folder):
    text = """\
        def one := 1
        def two := 2
        def three := 3
        theorem t : one = 1 ∧ three = 3 := by sorry
        """
    folder.write("T.lean", text)
    with folder.opened("T.lean") as (session, snapshot):
        goal = session.statement(snapshot.declarations["t"])
        outcome = session.tactic(goal, "constructor <;> simp [one, two, three]", 1000, 60)
    assert (outcome.closes, outcome.used_arguments) == (True, (True, False, True))


def test_a_statement_that_is_nested_deeply_is_proved(folder):
    sum_ = " + ".join(["a"] * 270)
    text = f"set_option maxRecDepth 9000\ntheorem t (a : Nat) : {sum_} = 270 * a := by\n  sorry\n"
    (target,) = sorryless.prove(folder.write("T.lean", text), dry_run=True).targets
    assert (target.status, target.notes) == ("proved", ())


def test_a_definition_whose_equations_lean_cannot_make_does_not_stop_the_search(folder):
    text = """\
        inductive N | zero | succ (n : N)
        def twice : N → N
          | .zero => .zero
          | .succ m => .succ (.succ (twice m))
        theorem twice_succ (n : N) : twice n.succ = (twice n).succ.succ := by rfl
        theorem twice_zero : twice .zero = .zero := by rfl
        attribute [irreducible] twice
        theorem goal (n : N) : twice n ≠ N.zero.succ := by
          sorry
        """
    proved(folder, text)


def test_a_derivation_is_taken_apart_behind_a_class_that_gives_it_notation(folder):
    text = """\
        inductive Com | skip | seq (a b : Com)
        inductive Runs : Com → Nat → Nat → Prop
          | skip {n} : Runs .skip n n
          | seq {a b n m k} : Runs a n m → Runs b m k → Runs (.seq a b) n k
        class HasRun (α : Type) where Run : α → Nat → Nat → Prop
        instance : HasRun Com := ⟨Runs⟩
        theorem goal (c : Com) (n m : Nat) (h : HasRun.Run c n m) : n = m := by
          sorry
        """
    proved(folder, text)


def test_tests_find_the_value_that_is_claimed_to_exist(folder):
    text = """\
        inductive Tree | leaf | node (left right : Tree)
        def Tree.size : Tree → Nat
          | .leaf => 0
          | .node a b => a.size + b.size + 1
        def Tree.depth : Tree → Nat
          | .leaf => 0
          | .node a b => max a.depth b.depth + 1
        theorem goal : ∃ t : Tree, t.depth < t.size := by
          sorry
        """
    assert "node" in proved(folder, text)[1].partition("goal")[2]


def test_a_witness_is_taken_from_a_fact_that_promises_one_for_each_value(folder):
    _, written = proved(
        folder,
        """
        inductive Program | tick | both (a b : Program)
        inductive Runs : Program → Nat → Nat → Prop
          | tick : Runs .tick n (n + 1)
          | both : Runs a i j → Runs b j k → Runs (.both a b) i k
        theorem ends (p : Program) (i : Nat) : ∃ k, Runs p i k := sorry
        """,
        strategies="automation",
    )
    assert ":= ih₁ i\n" in written and "have" not in written


def test_a_hypothesis_closes_a_case_that_says_the_same_through_a_class(folder):
    text = """\
        inductive Runs : List Nat → Nat → Nat → Prop
          | skip (n) : Runs [0] n n
          | join {c a b d} : Runs [0] a b → Runs c b d → Runs (1 :: c) a d
        class Goes (α : Type) where goes : α → Nat → Nat → Prop
        instance : Goes (List Nat) := ⟨Runs⟩
        theorem goal (c : List Nat) (a b : Nat) (h : Runs (1 :: c) a b) : Goes.goes c a b := sorry
        """
    assert "assumption" in proved(folder, text, strategies="automation")[1]


def test_a_long_line_is_broken_only_where_lean_reads_it_the_same(folder):
    source = folder.write("T.lean", "example (a b : Nat) : a + b = b + a := by\n  sorry\n")
    with folder.opened("T.lean") as (_, snapshot):
        (target,) = snapshot.declarations.values()
    idle = " <;> ".join(["skip"] * 9)
    script = [
        "first",
        f"  | skip <;> ({idle} <;> first | fail | (skip <;> {idle} <;> omega)) <;> {idle}",
    ]
    fills = layouts(snapshot.source, target.holes[0], script)
    text = source.read_text()
    source.write_text("".join(text.replace("sorry", fill) for fill in fills))
    assert "error" not in folder.tool("lean", "T.lean").stdout
    assert [fill.count("\n") for fill in fills] == [2, 1]


def test_a_script_does_not_hang_at_the_far_end_of_a_line(folder):
    start = f"example (a b : Nat) (h : {' + '.join('ab' * 6)} = 0) : a = 0 ∧ b = 0 := by "
    source = folder.write("T.lean", start + "sorry\n")
    with folder.opened("T.lean") as (_, snapshot):
        (target,) = snapshot.declarations.values()
    fill = layouts(snapshot.source, target.holes[0], ["constructor", "· omega", "· omega"])[0]
    assert fill == "(\n  constructor\n  · omega\n  · omega)"
    source.write_text(start + fill)
    assert folder.tool("lean", "T.lean").stdout == ""
