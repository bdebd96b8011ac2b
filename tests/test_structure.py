"""Decisions that rest on Lean's reading of the source, each on text that is easy to misread."""

import pytest
from support import Folder

from sorryless.ci.gate.claims import failure_of
from sorryless.ci.mutants.trial import agrees_with_mutant
from sorryless.judge.disproof import Disproof, decide_disproof
from sorryless.judge.verdict import Judge
from sorryless.settings import Settings
from sorryless.source.proposal import Lemma, Proposal, edits_for
from sorryless.source.site import Site
from sorryless.source.text import Splice

pytestmark = pytest.mark.fast

TEXT = """\
-- About the first.
theorem first : True := sorry

/- Far above. -/

/- Touching, with

a blank line inside. -/
-- More.
@[simp] theorem commented : True := sorry /-/- Lean does not count the second opening. -/
-- About the odd one.
theorem odd : True := sorry /- It runs
on. -/ theorem sameLine : True := sorry

theorem small (n : Nat) : n < 3 := sorry

def max' (a b : Nat) := if a ≤ b then b else a
def min (a b : Nat) := if a ≤ b then Nat.min a b else b
private def size (n : Nat) := if n ≤ "size".length then "size".length else n

mutual
def even : Nat → Nat | 0 => 1 | n + 1 => if n ≤ 0 then 0 else uneven n
def uneven : Nat → Nat | 0 => 0 | n + 1 => even n
end

inductive Tree | leaf | node (left : Tree) (value : Nat)
def Tree.top : Tree → Nat | leaf => 0 | node l v => if v ≤ l.top then l.top else v

variable (start : Nat) in
def Tree.from : Tree → Nat | leaf => start | node l v => if v ≤ l.from then l.from else v

def no := false
def unsure : Bool := sorry
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """One workspace for all the tests, and the snapshot of the file."""
    folder = Folder(tmp_path_factory.mktemp("structure").resolve())
    folder.write("T.lean", TEXT)
    with folder.workspace() as workspace:
        snapshot = workspace.snapshot(folder.root / "T.lean")
        assert not snapshot.has_errors
        yield workspace, snapshot


@pytest.fixture
def opened(read):
    """Its warm worker, and a function from a name to its site."""
    workspace, snapshot = read
    with workspace.lease(snapshot.document) as lean:
        yield lean, lambda name: Site(snapshot.source, snapshot.declarations[name])


@pytest.mark.parametrize(
    ("name", "below"),
    [
        ("first", "-- About the first."),
        ("commented", "/- Touching"),
        ("odd", "-- About the odd one."),
        ("sameLine", "theorem sameLine"),
        ("small", "theorem small"),
    ],
)
def test_lemmas_go_above_the_comments_that_touch_a_declaration(opened, name, below):
    site = opened[1](name)
    proposal = Proposal(body="trivial", helpers=(Lemma("theorem h : True := trivial"),))
    edit, _ = edits_for(site.source, site.target, proposal)
    assert site.source.lean[edit.start :].startswith(below.encode())


@pytest.mark.parametrize(
    ("name", "old", "new", "agrees"),
    [
        ("max'", "≤", "<", True),
        ("max'", "≤", "≥", False),
        ("min", "≤", "<", True),
        ("size", "≤", "<", True),
        ("even", "n ≤ 0", "n = 0", True),
        ("even", "n ≤ 0", "n ≤ 1", False),
        ("Tree.top", "≤", "<", True),
        ("Tree.top", "then l.top", "then v", False),
        ("Tree.from", "≤", "<", True),
    ],
)
def test_a_mutant_is_compared_whatever_else_has_its_name(read, name, old, new, agrees):
    workspace, snapshot = read
    site = Site(snapshot.source, snapshot.declarations[name])
    start = site.source.lean.index(old.encode(), site.target.body.start)
    change = Splice(start, start + len(old.encode()), new.encode())
    arity = 2 if name in ("max'", "min", "Tree.from") else 1
    assert agrees_with_mutant(workspace, snapshot.document, site, change, arity) is agrees


@pytest.mark.parametrize(
    ("head", "kind"),
    [
        ("theorem\n  refuted", "accepted"),
        ("/-- Why. -/ private def refuted", "accepted"),
        ("abbrev refuted", "rejected"),
        ('#eval(IO.FS.createDir"FOLDER")\ndef refuted', "rejected"),
    ],
)
def test_a_disproof_is_parsed_whole_before_any_of_it_runs(opened, tmp_path, head, kind):
    lean, site = opened[0], opened[1]("small")
    statement = head.replace("FOLDER", str(tmp_path / "ran")) + " : ¬∀ n : Nat, n < 3"
    disproof = Disproof(statement, "fun h => absurd (h 3) (by decide)")
    verdict = decide_disproof(Judge(), lean, site, site.statement(lean), disproof)
    assert (verdict.kind, (tmp_path / "ran").exists()) == (kind, False)


def test_a_claims_failure_has_a_kind_apart_from_its_words(opened):
    kinds = {"no": "false", "unsure": "hole", "absent": "missing", "min": "no claim"}
    assert {name: failure_of(opened[0], name, Settings()).kind for name in kinds} == kinds
