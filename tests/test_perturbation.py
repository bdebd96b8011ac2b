"""Mutants of the definitions beneath the claims."""

import pytest

import sorryless

SORT = """\
namespace Sorting

def insert (x : Nat) : List Nat → List Nat
  | [] => [x]
  | y :: ys => if x ≤ y then x :: y :: ys else y :: insert x ys

def sort : List Nat → List Nat
  | [] => []
  | x :: xs => insert x (sort xs)
"""
SPEC = """\
import P.Sort
open Sorting

theorem mem_insert (x z : Nat) (l : List Nat) : z ∈ Sorting.insert x l → z = x ∨ z ∈ l := by
  induction l <;> grind [Sorting.insert]

theorem sorted_insert (x : Nat) (l : List Nat) (h : l.Pairwise (· ≤ ·)) :
    (Sorting.insert x l).Pairwise (· ≤ ·) := by
  induction l with
  | nil => simp [Sorting.insert]
  | cons y ys ih =>
    have := fun z => mem_insert x z ys
    unfold Sorting.insert
    split <;> simp only [List.pairwise_cons, List.mem_cons] at * <;> grind

theorem sorted_sort (l : List Nat) : (sort l).Pairwise (· ≤ ·) := by
  induction l with
  | nil => simp [sort]
  | cons x xs ih => exact sorted_insert x _ ih

theorem perm_insert (x : Nat) (l : List Nat) : (Sorting.insert x l).Perm (x :: l) := by
  induction l with
  | nil => rfl
  | cons y ys ih =>
    unfold Sorting.insert
    split
    · rfl
    · exact (ih.cons y).trans (.swap x y ys)

theorem perm_sort (l : List Nat) : (sort l).Perm l := by
  induction l with
  | nil => rfl
  | cons x xs ih => exact (perm_insert x _).trans (ih.cons x)
"""


def fates(folder, *claims):
    claimed = f'[[claims]]\nentry = "P.Spec"\nnames = {list(claims)}'
    folder.write("sorryless.toml", f"ci.mutant_time = 1\n{claimed}")
    result = sorryless.gate_claims(folder.root, perturb=True)
    return result, {m.diff.partition("\n+  ")[2].partition("\n")[0]: m for m in result.mutants}


@pytest.mark.long
def test_dropping_an_element_survives_until_the_permutation_is_claimed(folder):
    folder.lake_project(Sort=SORT, Spec=SPEC)
    drops = "| x :: xs => (sort xs)"
    result, mutants = fates(folder, "sorted_sort")
    assert (mutants[drops].status, mutants[drops].line, result.ok) == ("survived", 9, True)
    assert ("perturb", "P/Sort.lean", 9) in {(f.check, f.file, f.line) for f in result.findings}
    assert mutants["| x :: xs => insert x (xs)"].status == "refuted"
    assert (
        mutants["| y :: ys => if x < y then x :: y :: ys else y :: insert x ys"].status != "refuted"
    )
    result, mutants = fates(folder, "sorted_sort", "perm_sort")
    assert mutants[drops].status == "refuted"
    assert "Sorting.sort" not in {finding.name for finding in result.findings}
    assert "perm_sort is false for l = " in mutants[drops].reason
    assert (folder.read("P/Sort.lean"), folder.read("P/Spec.lean")) == (SORT, SPEC)


def test_mutants_that_test_the_same_stand_apart_and_survivors_can_block(folder):
    folder.lake_project(
        Spec="def larger (a b : Nat) := if a ≤ b then b else a\ndef passes := larger 1 2 == 2\n"
    )
    assert sorryless.gate_init(folder.root).ok
    claims = '[[claims]]\nentry = "P.Spec"\nnames = ["passes"]'
    folder.write("sorryless.toml", f'ci.survivors = "block"\n{claims}')
    result = sorryless.gate(folder.root)
    found = {
        m.diff.partition("\n+def")[2].partition(":= ")[2].split("\n")[0]: m.status
        for m in result.mutants
    }
    assert (found["if a < b then b else a"], found["a"], found["b"]) == (
        "equivalent",
        "refuted",
        "survived",
    )
    assert [(f.check, f.line) for f in result.findings if f.blocking] == [("perturb", 1)]
