"""`sorryless lsp`, driven as an editor drives it."""

import os
import random
import subprocess

import pytest
from editor import Editor, edited, index_of, is_alive
from programs import from_conda_forge
from scripted import lean
from support import COMMAND, DOUBLE, EVEN, EVEN_PROOF, long, wait_until

from sorryless.source.text import SourceText
from sorryless.source.words import Words
from sorryless.system.memory import Usage

EASY = "theorem easy (a b : Nat) (h : a < b) : a ≤ b := by\n  sorry\n"
WRONG = "theorem wrong (n : Nat) : n ≠ 3 := by\n  sorry\n"
PRIMES = "∀ n : Nat, ∃ p, n < p ∧ ∀ d, d ∣ p → d = 1 ∨ d = p"
OPAQUE = "opaque secret : Prop\n"
HARD = f"theorem hard : {PRIMES} := by\n  sorry\n"


def said_by_lean(folder, text):
    return folder.tool("lean", folder.write("checked/Checked.lean", text.encode())).stdout


def test_typing_gets_a_proof_or_a_counterexample_and_nothing_is_written(folder):
    path = folder.write("T.lean", "")
    start = "/- 𝔸 -/ theorem wide (𝕏 : Nat) : 𝕏 + 0 = 𝕏 := by /- 🎉 -/ sorry\r\n\r\n"
    with Editor(folder.root, capabilities={}) as editor:
        editor.type(path, text := start + (EVEN + "\n" + WRONG).replace("\n", "\r\n"))
        false = editor.diagnostic(path, "false for n = 3")
        assert (false["severity"], false["source"]) == (2, "sorryless")
        assert text[index_of(text, false["range"]["start"]) :].startswith("theorem wrong")
        found = editor.diagnostic(path, "Proof found")["range"]
        assert text[index_of(text, found["start"]) : index_of(text, found["end"])] == "sorry"
        for _ in range(2):
            wait_until(lambda: "edit" in editor.action(path, "Fill this sorry"))
            editor.take(path, "Fill this sorry")
        text = editor.texts[path]
        assert text.count("sorry") == said_by_lean(folder, text).count("\n") == 1
        assert text.count("\n") == text.count("\r\n")

        editor.type(path, text.replace("n ≠ 3", "n ≠ n + 3"))
        editor.diagnostic(path, "Proof found")
        assert len(editor.diagnostics(path)) == 1
        assert {child.nice() for child in editor.workers()} == {min(os.nice(0) + 5, 19)}
        children = editor.children()
        editor.ask("shutdown")
        editor.tell("exit")
        assert editor.process.wait() == 0
    wait_until(lambda: not any(map(is_alive, children)))
    assert path.read_text() == "" and not (folder.root / ".sorryless").exists()


def test_each_action_works_when_asked_and_none_is_taken_unasked(folder, model):
    settings = "".join(f'{key} = "{value}"\n' for key, value in model.options.items())
    folder.write("sorryless.toml", settings + "theorem_time = 8\n")
    path = folder.root / "Unsaved.lean"
    long = (
        "theorem long (a b : Nat) : a + b = b + a := by\n  have h := Nat.add_comm a b\n  rw [h]\n"
    )
    broken = "theorem broken (xs : List Nat) : xs ++ [] = xs := by\n  rw [List.append_nill]\n"
    half = "theorem half (a : Nat) : a < a + 1 ∧ a ≤ a := by\n  constructor\n  · admit\n"
    with Editor(folder.root, auto=False) as editor:
        editor.type(path, "\n".join([long, broken, half, WRONG, "-- sorry"]))
        assert editor.actions(path, "-- sorry", triggerKind=2) == []
        assert "false for n = 3" in editor.take(path, "Test this statement", "n ≠ 3")
        assert "no test fails" in editor.take(path, "Test this statement", "xs ++")
        assert "has no error" in editor.take(path, "Repair this proof", "have h")
        assert "is repaired" in editor.take(path, "Repair this proof", "nill")
        assert "tokens became" in editor.take(path, "Shorten this proof", "have h")
        assert editor.take(path, "Fill this sorry", "admit") == ""
        said = said_by_lean(folder, editor.texts[path])
        assert said.count("error") == said.count("unsolved goals") == 1
        assert not any(word in editor.texts[path] for word in ("admit", "nill", "have h"))

        editor.type(path, EVEN + EASY + WRONG)
        assert "Filled 2 of 3 holes. wrong is false." in editor.take(path, "Fill every sorry")
        assert said_by_lean(folder, editor.texts[path]).count("\n") == 1

        editor.type(path, OPAQUE + "theorem both (a : Nat) : a + 0 = a ∧ secret := by\n  sorry\n")
        editor.take(path, "Insert a sketch")
        assert editor.texts[path].endswith("by\n  constructor\n  · rfl\n  · sorry\n")
        assert "error" not in said_by_lean(folder, editor.texts[path])

        assert not model.requests
        model.script(prover=[lean(EVEN_PROOF)])
        editor.type(path, EVEN)
        editor.take(path, "Ask the model")
        assert "simp only [double]; omega" in editor.texts[path]
        kinds = [report["value"]["kind"] for report in editor.sent("$/progress")]
        assert "report" in kinds and kinds.count("begin") >= 8
    assert not path.exists()


def test_a_command_is_cancelled_either_way_and_a_stale_one_applies_nothing(folder):
    path = folder.write("T.lean", "")
    folder.write("sorryless.toml", "theorem_time = 1000")
    with Editor(folder.root, auto=False, idleSeconds=1) as editor:
        editor.type(path, HARD)

        def progress(kind):
            return [p["token"] for p in editor.sent("$/progress") if p["value"]["kind"] == kind]

        for count in (1, 2):
            number = editor.start(editor.action(path, "Fill this sorry"))
            wait_until(lambda n=count: len(progress("begin")) == n and editor.workers())
            if count == 1:
                editor.tell("$/cancelRequest", id=number)
            else:
                editor.tell("window/workDoneProgress/cancel", token=progress("begin")[-1])
            assert editor.reply(number)["error"]["code"] == -32800
        wait_until(lambda: progress("end") == progress("begin") and not editor.children())

        editor.type(path, EASY)
        number = editor.start(action := editor.action(path, "Fill this sorry"))
        editor.type(path, "\n" + EASY)
        editor.reply(number), editor.reply(editor.start(action))
        assert not editor.sent("workspace/applyEdit")
        assert [("changed" in m["message"]) for m in editor.sent("window/showMessage")] == [
            True
        ] * 2
        wrong = editor.begin("workspace/executeCommand", command="sorryless.fill", arguments=[3])
        assert editor.reply(wrong)["error"]["code"] == -32602

        editor.type(path, HARD)
        editor.start(editor.action(path, "Fill this sorry"))
        children = wait_until(lambda: editor.workers() and editor.children())
        editor.process.kill()
        wait_until(lambda: not any(map(is_alive, children)))


def test_it_builds_nothing_and_follows_an_import_in_one_of_two_projects(folder):
    user = "import P.A\ntheorem small : size < 5 := by\n  sorry\n"
    one, other = (type(folder)(folder.root / name) for name in ("one", "other"))
    one.lake_project(A="def size := 3\n", B=user)
    other.lake_project(B=EASY)
    path, beside = one.root / "P/B.lean", other.root / "P/B.lean"
    with Editor(folder.root) as editor:
        editor.type(path, user)
        editor.type(beside, EASY)
        assert "P.A" in editor.diagnostic(path, "need a build")["message"]
        editor.diagnostic(beside, "Proof found")
        assert not [*folder.root.rglob("*.olean")]
        one.tool("lake", "build", "P.A")
        editor.diagnostic(path, "Proof found")
        one.write("P/A.lean", "def size := 30\n")
        assert "edit" not in editor.action(path, "Fill this sorry")
        editor.diagnostic(path, "need a build")
        one.tool("lake", "build", "P.A")
        editor.diagnostic(path, "false for")
        assert len(editor.diagnostics(path)) == 1


@pytest.mark.parametrize("edits", [100, long(500)])
def test_many_edits_never_get_a_stale_or_wrong_offer(folder, edits):
    rng, path = random.Random(5), folder.write("T.lean", "")
    claims = [
        "a + {n} = {n} + a",
        "a < a + {n} + 1",
        "double a + {n} ≥ {n}",
        "a ≠ {n}",
        "a + {n} ≤",
    ]

    def theorem(name):
        claim = rng.choice(claims).format(n=rng.randrange(9))
        lead = rng.choice(["", "\n", "-- é𝕏\n"])
        return f"{lead}theorem t{name} (a : Nat) : {claim} := {rng.choice(['by', ''])} sorry\n"

    theorems, offered, sizes = [*map(theorem, range(4))], [], []
    with Editor(folder.root) as editor:
        for count in range(edits):
            at = rng.randrange(4)
            theorems[at] = theorem(at)
            if is_awaited := count % 10 == 0:
                theorems[at] = f"theorem t{at} (a : Nat) : a + {count} = {count} + a := by sorry\n"
            editor.type(path, text := DOUBLE + "".join(theorems))
            hole = len(DOUBLE + "".join(theorems[: at + 1])) - len("sorry\n")
            action = editor.action(path, "Fill this sorry", hole)
            if "command" in action and rng.random() < 0.1:
                editor.tell("$/cancelRequest", id=editor.start(action))
            if count == edits // 5 * 2 + 1:
                wait_until(editor.workers)[0].kill()
            if is_awaited:
                wait_until(lambda at=hole: "edit" in editor.action(path, "Fill this sorry", at))
                action = editor.action(path, "Fill this sorry", hole)
                processes = [editor.process, *editor.workers()]
                sizes.append(sum(Usage(process.pid).private_bytes() for process in processes))
            if edit := action.get("edit"):
                assert edit["documentChanges"][0]["textDocument"]["version"] == count + 1
                lines = edited(text, edit).split("theorem ")
                assert len(lines) == 5 and "sorry" not in lines[at + 1]
                offered.append(f"theorem offer{count}{lines[at + 1]}")
        assert not any("bug" in str(message) for message in editor.received)
    assert len(offered) >= edits // 10 and said_by_lean(folder, DOUBLE + "".join(offered)) == ""
    assert max(sizes[-len(sizes) // 5 :]) < 1.25 * max(sizes[: len(sizes) * 2 // 5 + 1])


def test_neovim_types_a_theorem_and_takes_the_action(folder):
    folder.write("T.lean", DOUBLE)
    command = ", ".join(f"[[{part}]]" for part in [*COMMAND, "lsp"])
    script = f"""
        vim.lsp.config("sorryless", {{ cmd = {{ {command} }}, filetypes = {{ "lean" }} }})
        vim.lsp.enable("sorryless")
        vim.cmd("edit T.lean")
        local typed = "Gotheorem goal (𝕟 : Nat) : double 𝕟 = 2 * 𝕟 := by sorry<Esc>"
        vim.api.nvim_feedkeys(vim.keycode(typed), "x", false)
        assert(vim.wait(120000, function() return #vim.diagnostic.get(0) > 0 end))
        local is_fill = function(action) return vim.startswith(action.title, "Fill this sorry") end
        vim.lsp.buf.code_action({{ filter = is_fill, apply = true }})
        assert(vim.wait(120000, function() return vim.fn.search("sorry", "nw") == 0 end))
        vim.cmd("write")
        """
    home = {f"XDG_{kind}_HOME": str(folder.root / kind) for kind in ("STATE", "CONFIG")}
    nvim = [from_conda_forge("nvim", "nvim") / "nvim", "--clean", "--headless", "-l"]
    argv = [*nvim, folder.write("drive.lua", script)]
    done = subprocess.run(
        argv, cwd=folder.root, env=os.environ | home, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert (
        "theorem goal" in folder.read("T.lean")
        and said_by_lean(folder, folder.read("T.lean")) == ""
    )


@pytest.mark.fast
def test_only_a_sorry_outside_comments_and_strings_is_a_likely_hole():
    text = "-- sorry\n/- /- sorry -/ sorry -/ "
    text += """def q := '"' ++ "a\\"sorry" ++ x.sorry sorry' (admit)"""
    (hole,) = Words(SourceText(text.encode())).holes
    assert text[hole.start : hole.stop] == "admit"
