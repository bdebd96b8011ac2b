"""Theorems about arithmetic, bits, monads, mutual types and derivations, with no library."""

from support import named, proved, statuses

import sorryless


def test_products_and_quotients_of_unknowns(folder):
    text = """\
        theorem sign (a b : Int) (ha : a < 0) (hb : 0 < b) : a * b < 0 := by sorry
        theorem share (n k : Nat) : n / k * k ≤ n + 1 := by sorry
        theorem area (w h W H : Nat) (hw : w ≤ W) (hh : h ≤ H) : w * h < W * H + 1 := by sorry
        """
    assert "sorry" not in proved(folder, text, strategies="automation")[1]


def test_machine_integers_and_characters_on_the_standard_axioms(folder):
    text = """\
        theorem low (x : UInt32) (h : x < 10) : x < x + 1 := by sorry
        theorem digit (c : Char) (h : c.isDigit) : c.isAlpha = false := by sorry
        """
    result = proved(folder, text, strategies="automation")[0]
    axioms = {axiom for target in result.targets for axiom in target.axioms}
    assert axioms <= {"propext", "Quot.sound", "Classical.choice"}


def test_a_state_monad_an_instance_and_a_quotient(folder):
    text = """\
        def tick : StateM Nat Nat := do
          let n ← get
          set (n + 2)
          return n
        theorem ticked (n : Nat) : (tick.run n).2 = n + 2 := by sorry
        structure Size where bytes : Nat
        instance : Add Size := ⟨fun a b => ⟨a.bytes + b.bytes⟩⟩
        theorem swapped (a b : Size) : a + b = b + a := by sorry
        def Same (a b : Nat) : Prop := a % 3 = b % 3
        def next : Quot Same → Quot Same :=
          Quot.lift (fun n => Quot.mk Same (n + 1)) (by sorry)
        """
    assert "Quot.sound" in proved(folder, text, strategies="automation")[1]


def test_mutual_functions_are_proved_together(folder):
    text = """\
        mutual
        inductive Node | dir (entries : Entries)
        inductive Entries | done | more (first : Node) (rest : Entries)
        end
        mutual
        def Node.copy : Node → Node | .dir es => .dir es.copy
        def Entries.copy : Entries → Entries | .done => .done | .more n es => .more n.copy es.copy
        end
        theorem t (n : Node) : n.copy = n := by
          sorry
        """
    assert "Entries.copy" in proved(folder, text)[1].rpartition("end\n")[2]


def test_a_middle_term_and_a_witness_are_settled_by_the_rules(folder):
    text = """\
        inductive Path (edge : Nat → Nat → Prop) : Nat → Nat → Prop
          | here : Path edge a a
          | step : edge a b → Path edge b c → Path edge a c
        theorem joined (p : Path e a b) (q : Path e b c) : Path e a c := by sorry
        theorem left (p : Path e a b) (h : a ≠ b) : ∃ m, e a m ∧ Path e m b := by sorry
        """
    assert "induction" in proved(folder, text)[1]


def test_a_fact_whose_variables_shadow_the_goals_can_be_tested(folder):
    text = """\
        def Env := String → Option Nat
        inductive Bound : Env → Nat → Prop
          | name : env x = some n → Bound env n
          | next : Bound env n → Bound env (n + 1)
        theorem t {a b : Env} (ih : ∀ {b : Env}, (∀ x v, a x = some v → b x = some v) → Bound b n)
            (h : ∀ x v, a x = some v → b x = some v) : Bound b (n + 1) := by sorry
        """
    result = sorryless.refute(folder.write("T.lean", text), theorem_time=2)
    assert statuses(result) == {"t": "open"}
    assert named(result, "t").tested.cases > 0


def test_holes_for_a_witness_and_inside_conv_are_proof_holes(folder):
    text = """\
        theorem half : ∃ n : Nat, n + n = 6 := ⟨sorry, sorry⟩
        theorem inner (a b : Nat) : a * b + 1 = b * a + 1 := by
          conv =>
            lhs
            arg 1
            tactic => sorry
        """
    assert "⟨3, " in proved(folder, text)[1]


def test_repair_adds_a_new_constructors_case_and_a_termination_proof(folder):
    text = """\
        inductive E | lit (n : Nat) | twice (e : E) | plus (a b : E)
        def E.size : E → Nat | lit _ => 1 | twice e => e.size + 1 | plus a b => a.size + b.size
        theorem E.size_pos (e : E) : 0 < e.size := by
          induction e with
          | lit n => exact Nat.one_pos -- by hand
          | twice e _ => exact Nat.succ_pos _
        def steps (a b : Nat) : Nat := if 0 < b then steps b (a % b) + 1 else 0
        termination_by b
        """
    result = sorryless.repair(folder.write("T.lean", text))
    assert statuses(result) == {"E.size_pos": "proved", "steps": "proved"}
    written = folder.read("T.lean")
    assert "Nat.one_pos -- by hand\n  | twice e _ => exact Nat.succ_pos _\n  | plus" in written
    assert "termination_by b\ndecreasing_by" in written
    assert folder.tool("lean", "T.lean").returncode == 0


def test_a_theorem_unfolds_a_definition_whose_holes_the_same_run_fills(folder):
    text = """\
        def seek (a : Array Nat) (x : Nat) : (n : Nat) → n ≤ a.size → Option Nat
          | 0, _ => none
          | n + 1, h =>
            have : n < a.size := by
              sorry
            if a[n] = x then some n else seek a x n (by omega)
        theorem t (h : n ≤ a.size) (found : seek a x n h = some i) : a[i]? = some x := by
          sorry
        """
    assert named(proved(folder, text)[0], "t").line == 7


def test_an_iterator_is_said_by_its_list_and_a_range_by_its_bounds(folder):
    text = """\
    def positives (xs : List Int) : Nat := (xs.iter.filter (0 < ·)).length
    theorem few (xs : List Int) : positives xs = (xs.filter (0 < ·)).length := sorry
    theorem inside (a b k : Int) (h : k ∈ (a + 1)...b) : k - 1 ∈ a...b := sorry
    """
    _, written = proved(folder, text)
    assert "length_toList_eq_length" in written
