"""The judge, against candidates that try to fool it."""

import json
import shutil

import pytest
from support import DATA, Folder

import sorryless
from sorryless import Candidate
from sorryless.judge import demands
from sorryless.judge.verdict import Judge
from sorryless.source.proposal import Proposal, edits_for
from sorryless.source.site import Site

CASES = [json.loads(line) for line in (DATA / "verdicts/cases.jsonl").open(encoding="utf-8")]


def test_every_case_gets_its_verdict_from_one_batch(cases):
    before = cases.read("verdicts/Targets.lean")
    done = cases.cli(
        "check", "verdicts/Targets.lean", "--batch", "verdicts/cases.jsonl", "--timeout", 8
    )
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(CASES) == 42
    assert [(r["id"], r["verdict"]) for r in results] == [(c["id"], c["verdict"]) for c in CASES]
    by_id = {result["id"]: result for result in results}
    assert by_id["uses-open-lemma"]["waits_on"] == ["unproved_lemma"]
    assert "Classical.choice" in by_id["classical"]["axioms"]
    assert {r["id"] for r in results if r["fault"]} == {"project-tactic-exits", "never-ends"}
    assert done.returncode == 1
    assert cases.read("verdicts/Targets.lean") == before


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("targets"))
    shutil.copy(DATA / "verdicts/Targets.lean", folder.root)
    with folder.opened("Targets.lean") as opened:
        yield opened


@pytest.mark.parametrize(
    ("demand", "theorem", "proof"),
    [
        (demands.plain_text, "closed_target", "by\n  run_tac pure ()\n  decide +kernel"),
        (demands.elaborates, "three", "{ limit := 3, small := by decide; decide }"),
        (demands.same_statement, "three", "{ limit := 0, small := by decide }"),
        (demands.kernel_replays, "false_target", "by trust_me"),
        (demands.allowed_axioms, "true_target", "project_axiom n"),
        (demands.no_own_hole, "false_target", "by later"),
    ],
)
@pytest.mark.fast
def test_each_demand_stops_a_candidate_that_the_other_five_pass(targets, demand, theorem, proof):
    session, snapshot = targets
    target, proposal = snapshot.declarations[theorem], Proposal(body=proof)
    edits = edits_for(snapshot.source, target, proposal)
    case = demands.Case(target, session.examine(target, edits, 60, lint=False), (), Proposal())
    objections = {other: other(case) for other in demands.ON_EVIDENCE}
    objections[demands.plain_text] = demands.plain_text(session.read(target.command, edits, 60))
    assert [other for other, objection in objections.items() if objection] == [demand]
    assert (
        Judge().decide(session, Site(snapshot.source, target), proposal).reason
        == objections[demand]
    )


TRICKY = """\
import Lean
namespace N
scoped notation "⟦" x "⟧" => x + 0
end N

def half (n : Nat) : Nat := if n < 2 then 0 else half (n - 2) + 1
decreasing_by sorry

def outer (n : Nat) : Nat × Fin 1 := (inner n, ⟨0, sorry⟩)
where inner (n : Nat) := n

partial def spin (n : Nat) : Fin 1 := if n = 0 then ⟨0, sorry⟩ else spin (n - 1)

theorem goal (n : Nat) : n + 0 = n := sorry -- a remark

theorem matching (o : Option Nat) : (match o with | none => 1 | some _ => 1) = 1 := sorry

theorem poly.{u} (α : Sort u) (a : α) : a = a := sorry

open N in
theorem scoped_ (n : Nat) : ⟦n⟧ = n := sorry

mutual
theorem left : 1 = 1 := sorry
theorem right : 2 = 2 := sorry
end

section
variable (bad : False)
example : 1 = 2 := sorry
end

open Lean Elab Tactic in
elab "overflow" : tactic => do
  let rec deep (fuel n : Nat) : Nat := match fuel with | 0 => n | f + 1 => deep f (n + 1) + 1
  logInfo m!"{deep (10 ^ 12) 0}"

def slow : Nat → Nat → Nat | 0, a => a | n + 1, a => slow n (a + 1)
theorem spins : slow (10 ^ 15) 0 = 0 := sorry
"""

MATCHING_HELPER = "theorem aid (o : Option Nat) : (match o with | none => 1 | some _ => 1) = 1 :="
HALF = "if n < 2 then 0 else half (n - 2) + {}\ndecreasing_by omega"
TRICKS = {
    "termination proof": ("half", HALF.format(1), "", "accepted"),
    "recursive definition changed": ("half", HALF.format(2), "", "rejected"),
    "where clause kept": (
        "outer",
        "(inner n, ⟨0, by decide⟩)\nwhere inner (n : Nat) := n",
        "",
        "accepted",
    ),
    "where clause changed": (
        "outer",
        "(inner n, ⟨0, by decide⟩)\nwhere inner (_ : Nat) := 0",
        "",
        "rejected",
    ),
    "partial kept": ("spin", "if n = 0 then ⟨0, by decide⟩ else spin (n - 1)", "", "accepted"),
    "partial changed": ("spin", "if n = 1 then ⟨0, by decide⟩ else spin n", "", "rejected"),
    "helper takes the matcher": ("matching", "aid o", MATCHING_HELPER + " by grind", "accepted"),
    "universes": ("poly", "rfl", "", "accepted"),
    "notation from open in": ("scoped_", "show ⟦n⟧ = n from rfl", "", "accepted"),
    "one of a mutual block": ("left", "rfl", "", "accepted"),
    "example with a hole": ("example@30", "by stop rfl", "", "rejected"),
    "example uses its section": ("example@30", "bad.elim", "", "accepted"),
    "helper with an attribute": ("goal", "rfl", "@[simp] theorem aid : 1 = 1 := rfl", "rejected"),
    "helper is a definition": ("goal", "let _ := aid; rfl", "def aid := 1", "accepted"),
    "definition with a hole": ("goal", "rfl", "def aid : Nat := sorry", "rejected"),
    "definition takes a name": ("goal", "rfl", "def bad := 1", "rejected"),
    "definition derives": ("goal", "rfl", "def Aid := Nat deriving Inhabited", "rejected"),
    "definition is partial": (
        "goal",
        "rfl",
        "partial def aid (n : Nat) : Nat := aid n",
        "rejected",
    ),
    "definition is an instance": ("goal", "rfl", "@[instance] def aid := instAddNat", "rejected"),
    "helper opens a namespace": ("goal", "rfl", "open N in theorem aid : 1 = 1 := rfl", "accepted"),
    "namespace stays open": ("goal", "rfl", "open N\ntheorem aid : 1 = 1 := rfl", "rejected"),
    "open hides an axiom": ("goal", "rfl", "open N in axiom aid : False", "rejected"),
    "local simp": ("goal", "rfl", "@[local simp] theorem aid : [1] ≠ [] := nofun", "accepted"),
    "local simp and more": (
        "goal",
        "rfl",
        "@[local simp, refl] theorem aid : 1 = 1 := rfl",
        "rejected",
    ),
    "scoped simp": ("goal", "rfl", "@[scoped simp] theorem aid : 1 = 1 := rfl", "rejected"),
    "helper opens a comment": ("goal", "rfl", "theorem aid : 1 = 1 := rfl /-", "rejected"),
    "helper lends a doc comment": ("goal", "rfl", "/-- stray -/", "rejected"),
    "unused helper with a hole": ("goal", "rfl", "theorem aid : 1 = 2 := sorry", "rejected"),
    "private documented helper": (
        "goal",
        "aid n",
        "set_option maxHeartbeats 400 in\n/-- A. -/\nprivate theorem aid (n) : n + 0 = n := rfl",
        "accepted",
    ),
    "attribute on let rec": ("goal", "let rec @[simp] aid : 1 = 1 := rfl; rfl", "", "rejected"),
    "by_elab": ("goal", "by_elab Lean.Meta.mkEqRefl (Lean.mkNatLit 0)", "", "rejected"),
    "unsafe": ("goal", "have _ := unsafe 1; rfl", "", "rejected"),
    "reads a file": ("goal", 'have _ := include_str "T.lean"; rfl', "", "rejected"),
    "option in a term": ("goal", "set_option debug.skipKernelTC true in rfl", "", "rejected"),
    "empty": ("goal", "", "", "rejected"),
    "stack overflow": ("spins", "by overflow", "", "rejected"),
    "after the overflow": ("goal", "rfl", "", "accepted"),
    "compiled loop": ("spins", "by native_decide", "", "rejected"),
    "after the loop": ("goal", "by\r\n  rfl\r\n", "", "accepted"),
    "no such theorem": ("gaol", "rfl", "", "rejected"),
}


def test_more_tricks(folder):
    candidates = [Candidate(*trick[:3], id=name) for name, trick in TRICKS.items()]
    path = folder.write("T.lean", TRICKY)
    results = {r.id: r for r in sorryless.check_batch(path, candidates, timeout=5)}
    assert {n: r.verdict for n, r in results.items()} == {n: t[3] for n, t in TRICKS.items()}
    assert {name for name, r in results.items() if r.fault} == {"stack overflow", "compiled loop"}
    assert "did you mean goal?" in results["no such theorem"].reason
    for name in ("recursive definition changed", "where clause changed", "partial changed"):
        assert results[name].reason.startswith("it changes what")


def test_an_axiom_can_be_allowed_by_glob(folder):
    path = folder.write("T.lean", "theorem t : 2 ^ 10 = 1024 := sorry\n")
    result = sorryless.check(path, "t", "by native_decide", allow_axioms="*._native.*")
    assert result.verdict == "accepted"
    assert any("_native" in axiom for axiom in result.axioms)


@pytest.mark.parametrize("header", ["", "module\npublic section\n"])
def test_a_hole_in_an_import_makes_a_proof_conditional(folder, header):
    uses = header.replace("public section", "public import P.A") or "import P.A\n"
    folder.lake_project(
        A=header + "theorem a : 1 = 2 := sorry\n", B=uses + "example : 2 = 1 := sorry"
    )
    line = uses.count("\n") + 1
    result = sorryless.check(folder.root / "P/B.lean", f"example@{line}", "a.symm")
    assert (result.verdict, result.waits_on) == ("conditional", ("a",))


def test_apply_writes_helpers_above_comments_and_prefixes(folder):
    head, rest = "def one := 1\n\n", "-- About t.\nopen Nat in\n/-- Doc. -/\n@[simp] theorem t"
    folder.write("T.lean", head + rest + " : one = 1 := by\n  sorry -- later\n")
    helper = "theorem aid : one = 1 := rfl"
    done = folder.cli("check", "T.lean", "t", "--proof", "aid", "--helpers", helper, "--apply")
    assert done.returncode == 0
    assert folder.read("T.lean") == f"{head}{helper}\n\n{rest} : one = 1 := aid -- later\n"


def test_apply_leaves_the_file_alone_when_rejected(folder):
    path = folder.write("T.lean", "theorem t : 1 = 2 := sorry\n")
    code, result = folder.cli_json("check", path, "t", "--proof", "rfl", "--apply")
    assert (code, result["verdict"], result["applied"]) == (1, "rejected", False)
    assert folder.read("T.lean") == "theorem t : 1 = 2 := sorry\n"


def test_a_deferred_proof_is_elaborated_when_a_verdict_rests_on_it(folder):
    text = """\
        axiom shady : 1 = 2
        theorem sound : 3 = 3 := by rfl
        theorem tainted : 1 = 2 := by exact shady
        theorem relayed : 1 = 2 := by exact tainted
        theorem broken : 1 = 2 := by omega
        theorem holed : 1 = 2 := by sorry
        theorem t : 1 = 2 := by sorry
        theorem u : 3 = 3 := by sorry
        """
    proofs = [("u", "sound"), ("t", "relayed"), ("t", "broken"), ("t", "holed")]
    candidates = [sorryless.Candidate(*pair) for pair in proofs]
    sound, relayed, broken, holed = sorryless.check_batch(folder.write("T.lean", text), candidates)
    assert (sound.verdict, relayed.verdict, "shady" in relayed.reason) == (
        "accepted",
        "rejected",
        True,
    )
    assert (broken.waits_on, holed.waits_on) == (("broken",), ("holed",))


def test_a_linter_sees_a_candidate_with_no_more_before_it_than_lean_would_show(folder):
    linter = """\
        import Lean.Elab.Command
        open Lean Elab Command
        initialize addLinter {
          run := fun command => do
            if let .original leading .. := command.getHeadInfo then
              unless leading.isEmpty do logWarning "the command starts too early"
            if (command.find? (·.isOfKind ``Parser.Tactic.omega)).isSome then logWarning "seen" }
        """
    folder.lake_project(L=linter, A="import P.L\n\ndef a := 1\n\ntheorem t : 1 < 2 := sorry\n")
    with folder.opened("P/A.lean") as (session, snapshot):
        site = Site(snapshot.source, snapshot.declarations["t"])
        verdict = Judge(lint=True).decide(session, site, Proposal(body="by omega"))
    assert list(verdict.new_warnings) == ["seen"]


def test_an_example_draws_no_warning_that_lean_would_not_give_it(folder):
    folder.lake_project("weak.linter.defProp = true", A="example : 1 < 2 := sorry\n")
    with folder.opened("P/A.lean") as (session, snapshot):
        site = Site(snapshot.source, *snapshot.declarations.values())
        verdict = Judge(lint=True).decide(session, site, Proposal(body="by omega"))
    assert (verdict.kind, list(verdict.new_warnings)) == ("accepted", [])
