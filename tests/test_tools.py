"""The tools that an agent works with, called as the MCP server calls them."""

import asyncio
import os

import pytest
from mcp import Client, StdioServerParameters
from support import COMMAND, DOUBLE, EVEN, EVEN_PROOF, wait_until

import sorryless

TALLY = """\
def tally : Nat → Nat → Nat
  | 0, a => a
  | n + 1, a => tally n (a + 3)

theorem goal (n : Nat) : tally n 0 = 3 * n := by
  sorry
"""


@pytest.fixture
def use(folder):
    with sorryless.tools(folder.root) as tools:
        yield lambda name, /, **given: next(t for t in tools if t.name == name).run(given)


def test_a_draft_shows_every_message_at_its_own_place_in_the_scope_asked_for(folder, use):
    folder.write("T.lean", text := EVEN + "namespace N\ndef late := 7\n")
    code = 'notation "²" x => double x\n#eval ² late\nexample : 1 = 2 := by\n  sorry\n#check no\n'
    said = use("run_lean", file="T.lean", code="import Nowhere\n" + code)
    for part in (
        "not import Nowhere",
        "3:0: info: 14",
        "5:2: goal: ⊢ 1 = 2",
        "6:7: error: Unknown",
    ):
        assert part in said
    for scope in ({"theorem": "goal"}, {"line": 6}):
        assert "Unknown identifier `goal`" in use(
            "run_lean", file="T.lean", code="#check goal", **scope
        )
    assert "false for n = 1" in use("test_statement", file="T.lean", statement="∀ n, double n = n")
    assert "no test fails" in use(
        "test_statement", file="T.lean", statement="∀ n, double n ≥ n", line=5
    )
    assert "double.induct" in use("show_declaration", theorem="goal", name="double.induct")
    assert folder.read("T.lean") == text


@pytest.mark.parametrize("confine", ["true", "false"])
def test_a_draft_writes_nothing_and_acts_only_in_a_sandbox(folder, use, confine):
    folder.write("sorryless.toml", f"confine = {confine}")
    folder.write("T.lean", EVEN)
    write = f'IO.FS.writeFile "{folder.root}/made" ""'
    code = (
        f'#eval {write}\n#eval unsafeIO ({write}) |>.isOk\n#eval IO.println "said"\n#eval 6 * 7\n'
    )
    said = use("run_lean", file="T.lean", code=code)
    assert "info: 42" in said and not (folder.root / "made").exists()
    assert ("info: said" in said) == ("there is no sandbox" not in said) == (confine == "true")
    assert "Accepted" in use("check_proof", theorem="goal", proof=EVEN_PROOF)


def test_tactics_go_on_from_a_state_and_a_search_gives_way_to_what_it_suggests(folder, use):
    folder.write(
        "T.lean", DOUBLE + "theorem goal (a b : Nat) : double 0 + a * b = b * a := by\n  sorry\n"
    )
    said = use("try_tactics", theorem="goal", tactics=["simp? [double]"])
    assert "simp only [double" in said and "State s1" in said
    assert "Nat.mul_comm" in use("try_tactics", theorem="goal", tactics=["exact?"], state="s1")
    assert "written" in use(
        "submit", theorem="goal", proof="by\n  simp? [double]\n  exact?", audit="file"
    )
    assert "?" not in folder.read("T.lean") and "Nat.mul_comm" in folder.read("T.lean")
    assert folder.tool("lean", "T.lean").stdout == ""


def test_a_stated_lemma_is_a_place_to_work_and_stays_proved(folder, use):
    folder.write("T.lean", TALLY)
    general = "theorem general (n a : Nat) : tally n a = a + 3 * n"
    said = use("state_lemmas", theorem="goal", lemmas=[general], proof="by simp [general]")
    assert "Left to prove" in said and "general" in use("submit", theorem="goal")
    assert "tally n a = a + 3 * n" in use("try_tactics", theorem="general", tactics=["rfl"])
    step = "theorem step (n a : Nat) : tally (n + 1) a = tally n (a + 3)"
    proof = "by\n  induction n generalizing a with\n  | zero => rfl\n"
    proof += "  | succ n ih => rw [step, ih]; omega"
    assert "step" in use("state_lemmas", theorem="general", lemmas=[step], proof=proof)
    assert "needs no `proof`" in use("prove_subgoal", theorem="goal", statement="step")
    assert "Accepted." in use("check_proof", theorem="goal", proof="by rw [general]; omega")
    assert "audited" in use("submit", theorem="goal")
    assert folder.read("T.lean").count("private theorem") == 2
    assert folder.tool("lean", "T.lean").stdout == ""


def test_the_search_and_the_plan_are_tools_too(folder, use):
    folder.write("T.lean", TALLY + "theorem wrong (n : Nat) : n ≠ 5 := sorry\n")
    assert "No run" in use("read_plan")
    assert "false for n = 5" in use("run_search", theorem="wrong")
    assert "private theorem" in use("run_search", theorem="goal", seconds=120)
    assert "sorry\ntheorem wrong" in folder.read("T.lean") and "audited" in use(
        "submit", theorem="goal"
    )
    sorryless.prove(folder.root)
    folder.edit(".sorryless/plan.md", "## Notes", "## Notes\nAsk first.")
    assert all(part in use("read_plan") for part in ("Disproved", "wrong", "Ask first."))


def test_a_local_simp_lemma_that_breaks_a_later_proof_is_taken_back(folder, use):
    later = "theorem later (n : Nat) : double n + 0 = 2 * n := by\n  simp\n  exact goal n\n"
    folder.write("T.lean", EVEN + later)
    helper = f"@[local simp] theorem aid (n : Nat) : double n = 2 * n := {EVEN_PROOF}"
    assert "later broke" in use("submit", theorem="goal", proof="by simp", helpers=helper)
    assert folder.read("T.lean") == EVEN + later


@pytest.mark.cold
def test_the_server_marks_errors_reports_progress_and_drops_a_cancelled_submit(folder):
    slow = 'import P.A\n#eval do if ← System.FilePath.pathExists "slow" then IO.sleep 3000\n'
    folder.lake_project(A=EVEN, B=slow)
    folder.tool("lake", "build")
    folder.write("slow", "")

    async def session():
        program, *arguments = [*COMMAND, "mcp"]
        server = StdioServerParameters(
            command=program, args=arguments, cwd=folder.root, env=dict(os.environ)
        )
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == [
                "submit"
            ]
            assert (await client.call_tool("run_lean", {"file": "P/A.lean"})).is_error
            is_written = asyncio.Event()

            async def on_progress(*_):
                if "sorry" not in folder.read("P/A.lean"):
                    is_written.set()

            given = {"theorem": "goal", "proof": EVEN_PROOF}
            call = asyncio.create_task(
                client.call_tool("submit", given, progress_callback=on_progress)
            )
            await asyncio.wait_for(is_written.wait(), 120)
            call.cancel()
            assert "with holes: 1" in (await client.call_tool("list_holes", {})).content[0].text

    asyncio.run(session())
    assert (
        folder.read("P/A.lean") == EVEN and "name: sorryless" in folder.cli("mcp", "--skill").stdout
    )
    wait_until(lambda: not folder.processes(), 10)


def test_the_goal_in_other_words_is_refused_as_a_lemma_and_no_other_is(folder, use):
    text = "theorem goal {α} (xs : List α) (m n : Nat) (h : m < n) (k : xs ≠ []) :\n"
    folder.write("T.lean", f"{TALLY.partition('theorem')[0]}{text}  tally m n = n + 3 * m := sorry")
    given, claim = "{β} (ys : List β) (k : ys ≠ [])", "tally a b = b + 3 * a"
    lemmas = {
        f"{given} (b a : Nat) (h : a < b) : {claim}": True,
        f"{given} (a b c : Nat) (h : a < b) (_ : 0 ≤ a) (_ : True) : {claim}": True,
        f"{given} (a b : Nat) : b > a → b + 3 * a = tally a b": True,
        f"(a b : Nat) : {claim}": False,
        f"{given} (a b : Nat) (h : a < b) (_ : 5 < a) : {claim}": False,
    }
    for lemma, is_same in lemmas.items():
        said = use("state_lemmas", theorem="goal", lemmas=[f"theorem aid {lemma}"], proof="aid ..")
        assert ("in other words" in said) == is_same, said


def test_a_missing_import_is_named(folder, use):
    other = "namespace N\ntheorem far_away : 1 = 1 := rfl\n"
    folder.lake_project(A="theorem goal : 1 = 1 := sorry\n", B=other)
    assert folder.tool("lake", "build", "P.B").returncode == 0
    for proof, hint in (
        ("N.far_away", "`N.far_away` is declared in P.B, which the file does not import"),
        ("by simp [Std.HashMap.get?_insert]", "is declared in Std.Data.HashMap.Lemmas"),
        ("by\n  linarith", "`linarith` comes with Mathlib"),
    ):
        assert hint in use("check_proof", theorem="goal", proof=proof)
    assert "import" not in use("check_proof", theorem="goal", proof="Nat.made_up")


def test_the_helpers_of_a_rejected_proof_need_not_be_sent_again(folder, use):
    own = "inductive N | z | s (n : N)\ndef N.size : N → Nat | z => 0 | s n => n.size + 1\n"
    folder.write("T.lean", f"{own}{TALLY}theorem other (n : N) : n.size = 5 := sorry\n")
    shown = use("show_theorem", theorem="other")
    assert "n.size + 1" in shown and "brecOn" not in shown
    helpers = (
        "theorem general (n a : Nat) : tally n a = a + 3 * n := by\n"
        "  induction n generalizing a <;> grind [tally]\n"
        "theorem wrong : 1 = 2 := sorry\ntheorem user : 2 = 1 := wrong.symm"
    )
    said = use("check_proof", theorem="goal", helpers=helpers, proof="by simp [general]")
    assert said.endswith("need only name them: general.")
    assert "written" in use("submit", theorem="goal", proof="by simp [general]")
    assert "theorem general" in folder.read("T.lean") and "wrong" not in folder.read("T.lean")
