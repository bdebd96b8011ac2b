"""`sorryless ci` on a small project: each kind of finding is planted, and seen at its line."""

import gzip
import json
import os
import shutil
from xml.etree import ElementTree

import jsonschema
import pytest
from support import DATA, Folder, commit_all, git

import sorryless
from sorryless.ci.gate.audit import audit_folder
from sorryless.ci.gate.baseline import load_baseline

A = """\
def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2

def limit := 10

def unspoken := 1

private theorem helper (n : Nat) : n + 0 = n := rfl

/-- A doc comment, so that the name is not on the first line. -/
theorem twice (n : Nat) : double n = 2 * n := by
  induction n <;> grind [double]

theorem small : limit < 100 := by decide

theorem matched (n : Nat) : (match n with | 0 => 0 | k + 1 => k + 1) = n := by
  cases n <;> rfl

theorem todo (n : Nat) : n ≤ double n := by
  sorry

def passes : Bool := double 3 == 6
"""
B = """\
import P.A

theorem even (n : Nat) : double n % 2 = 0 := by
  rw [twice]; omega

theorem closed : double 5 = 10 := by decide

theorem weak (n : Nat) : n < n + 1 := by omega

theorem spare : 1 = 1 := rfl

example : 2 = 2 := sorry
"""
BLUEPRINT = r"""
% \lean{Commented.out}
\begin{theorem}\label{twice}\lean{twice,
  Nat.add_comm}\leanok \end{theorem}
\begin{lemma}\label{todo} \lean{todo} \leanok \end{lemma}
\begin{proof} Later. \end{proof}
\begin{proof}\proves{twice} \begin{itemize} \item \leanok \end{itemize} \end{proof}
"""


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """A project that is built and audited once. Each of its places comes with a saved copy."""
    folder = Folder(tmp_path_factory.mktemp("gate").resolve() / "project")
    folder.lake_project(A=A, B=B, has_root=True)
    folder.write("Old.lean", "")
    folder.write(".gitignore", ".lake\n")
    folder.write("README.md", "[Guide](docs/guide.md), [lost](docs/lost.md)\n")
    folder.write("docs/guide.md", "`[no link](nowhere.md)` [up](../README.md#top)\n")
    folder.write("blueprint/src/web.tex", "\\begin{document}\\input{content}\\end{document}")
    folder.write("blueprint/src/content.tex", BLUEPRINT)
    folder.write("sorryless.toml", '[[claims]]\nentry = "P.B"\nnames = ["even", "passes"]\n')
    assert folder.cli("ci", "init").returncode == 0
    commit_all(folder.root)
    places = folder.root, audit_folder(folder.root)
    yield {p: shutil.copytree(p, tmp_path_factory.mktemp("saved") / "copy") for p in places}
    shutil.rmtree(audit_folder(folder.root))


@pytest.fixture
def project(started):
    """Audits are cached by the project's path, so each test has it back in the same place."""
    for place, saved in started.items():
        shutil.rmtree(place)
        shutil.copytree(saved, place)
    return Folder(next(iter(started)))


def red(result):
    assert result.ok == (not any(finding.blocking for finding in result.findings))
    return {(f.check, f.name): (f.file, f.line) for f in result.findings if f.blocking}


def said(result, name):
    return "\n".join(finding.message for finding in result.findings if finding.name == name)


def test_it_is_green_at_once_and_stays_so_under_harmless_changes(project):
    code, result = project.cli_json("ci")
    assert (code, result["ok"], result["findings"], len(result["claims"])) == (0, True, [], 2)
    project.edit("P/A.lean", "def limit", "-- A comment with sorry in it.\ndef limit")
    project.edit("P/A.lean", "(n : Nat) : double n = 2 * n", "(k : Nat) : double k = 2 * k")
    project.edit("P/A.lean", "induction n <;>", "classical\n  induction k <;>")
    project.edit(
        "P/A.lean", "small : limit < 100 := by decide", "small : limit < 100 := by grind [limit]"
    )
    project.edit("P/A.lean", "private theorem helper (n : Nat) : n + 0 = n := rfl\n", "")
    moved = A[A.index("theorem matched") : A.index("theorem todo")]
    project.edit("P/A.lean", moved, "")
    project.write("P/B.lean", f"{B}\n{moved}".replace("\n", "\r\n").encode())
    assert red(sorryless.gate(project.root, since="HEAD")) == {}


def test_what_gets_worse_in_lean_is_red_at_its_line(project):
    project.edit("P/A.lean", "induction n <;> grind [double]", "sorry")
    project.edit("P/A.lean", "limit := 10", "limit := 11")
    project.edit("P/A.lean", "unspoken := 1", "unspoken := 2")
    project.edit("P/B.lean", "double 5 = 10 := by decide", "double 5 = 10 := by native_decide")
    project.edit("P/B.lean", "n < n + 1", "n ≤ n + 1")
    project.edit("P/B.lean", "theorem spare : 1 = 1 := rfl", "theorem fresh : 1 = 2 := by admit")
    project.edit("P/B.lean", "example :", "example : 3 = 3 := sorry\nexample :")
    project.write("P/Forgotten.lean", "theorem lost : False := sorry\n")
    result = sorryless.gate(project.root)
    example = next(f.name for f in result.findings if f.name.startswith("example"))

    def at(file, text):
        return file, project.line_of(file, text)

    assert red(result) == {
        ("regression", "twice"): at("P/A.lean", "theorem twice"),
        ("regression", "even"): at("P/B.lean", "theorem even"),
        ("claim", "even"): at("P/B.lean", "theorem even"),
        ("hole", "fresh"): at("P/B.lean", "theorem fresh"),
        ("hole", example): at("P/B.lean", "example : 3"),
        ("axiom", "closed"): at("P/B.lean", "theorem closed"),
        ("statement", "limit"): at("P/A.lean", "def limit"),
        ("statement", "small"): at("P/A.lean", "theorem small"),
        ("statement", "weak"): at("P/B.lean", "theorem weak"),
        ("statement", "spare"): at("sorryless.lock", '"spare"'),
        ("orphan", "P/Forgotten.lean"): ("P/Forgotten.lean", 1),
        ("blueprint", "twice"): at("blueprint/src/content.tex", "\\proves"),
    }
    assert "even -> twice -> sorry" in said(result, "even") and result.findings[0].name == "twice"
    assert "through limit" in said(result, "small") and said(result, "unspoken")
    assert sorryless.gate_why("even", project.root).chains == (("even", "twice", "sorry"),)

    before = load_baseline(project.root)
    assert not sorryless.gate_accept(project.root).ok
    changed = set(load_baseline(project.root).entries) ^ set(before.entries)
    assert {name for name, _ in changed} == {"unspoken"}
    assert sorryless.gate_accept(project.root, loosen=True).ok
    assert set(red(sorryless.gate(project.root))) == {("claim", "even")}
    assert set(red(sorryless.gate(project.root, since="HEAD"))) == set(red(result))


def test_what_gets_worse_around_lean_is_red_at_its_line(project):
    project.edit("docs/guide.md", "`[no", "Text\nand [a link](gone%20now.md).\n`[no")
    project.write("docs/alone.md", "")
    project.edit("blueprint/src/content.tex", "Later.", "\\leanok")
    project.edit("blueprint/src/content.tex", "Nat.add_comm", "Nat.nothing")
    project.edit(".github/workflows/sorryless.yml", "sorryless ci", "true")
    project.edit(
        "sorryless.toml",
        "\nci.build",
        "\nci.heartbeats = { twice = 1, even = 9999, gone = 1 }\nci.build",
    )
    project.write(
        "sorryless.toml",
        project.read("sorryless.toml")
        + '[[step]]\nid = "fails"\nrun = ["false"]\ntimeout = 5\n'
        + '[[step]]\nid = "may-fail"\nrun = ["false"]\ntimeout = 5\nblocking = false\n'
        + '[[step]]\nid = "endless"\nrun = ["true"]\n'
        + '[[step]]\nid = "count"\nrun = ["echo", "4"]\ntimeout = 5\nceiling = 3\n',
    )
    project.write("sorryless.lock", project.read("sorryless.lock") + '[counts]\n"old" = 1\n')
    result = sorryless.gate(project.root)

    def at(file, text):
        return file, project.line_of(file, text)

    workflow = ".github/workflows/sorryless.yml"
    assert red(result) == {
        ("docs", "docs/guide.md -> gone now.md"): ("docs/guide.md", 2),
        ("blueprint", "todo"): at("blueprint/src/content.tex", "\\begin{proof} \\leanok"),
        ("blueprint", "Nat.nothing"): at("blueprint/src/content.tex", "\\lean{twice"),
        ("drift", workflow): at(workflow, "run: true"),
        ("step", "fails"): at("sorryless.toml", '"fails"'),
        ("budget", "endless"): at("sorryless.toml", '"endless"'),
        ("budget", "count"): at("sorryless.toml", '"count"'),
        ("budget", "twice"): at("P/A.lean", "theorem twice"),
        ("budget", "gone"): at("sorryless.toml", "gone"),
        ("budget", "old"): at("sorryless.lock", '"old"'),
    }
    assert {f.name for f in result.findings if not f.blocking} == {"docs/alone.md", "may-fail"}


def test_under_a_strict_gate_progress_is_red_until_it_is_accepted_and_is_then_kept(project):
    project.edit("sorryless.toml", "\nci.build", "\nci.strict = true\nci.build")
    step = '[[step]]\nid = "count"\nrun = ["cat", "n.md"]\ntimeout = 5\nceiling = 9\n'
    project.write("sorryless.toml", project.read("sorryless.toml") + step)
    project.write("n.md", "5")
    project.edit("P/A.lean", "  sorry", "  rw [twice]; omega")
    (project.root / "Old.lean").unlink()
    assert red(sorryless.gate(project.root)) == {
        ("baseline", "todo"): ("P/A.lean", project.line_of("P/A.lean", "theorem todo")),
        ("baseline", "Old.lean"): ("sorryless.lock", project.line_of("sorryless.lock", "Old.lean")),
    }
    assert project.cli("ci", "accept").returncode == 0
    assert red(sorryless.gate(project.root)) == {}
    project.write("n.md", "6")
    project.write("P/A.lean", A)
    assert set(red(sorryless.gate(project.root))) == {("regression", "todo"), ("budget", "count")}


def test_a_change_cannot_loosen_its_own_policy(project):
    project.edit("P/B.lean", "double 5 = 10 := by decide", "double 5 = 10 := by native_decide")
    project.edit("P/A.lean", "== 6", "== 7")
    project.edit("sorryless.toml", ', "passes"', "")
    project.edit(
        "sorryless.toml", "\nci.build", '\nallow_axiom = "*"\nci.advice = ["claim"]\nci.build'
    )
    assert red(sorryless.gate(project.root)) == {}
    assert set(red(sorryless.gate(project.root, since="HEAD"))) == {
        ("axiom", "closed"),
        ("claim", "passes"),
        *(("baseline", name) for name in ("*", "claim", "passes")),
    }
    with pytest.raises(sorryless.InputError, match="no such revision"):
        sorryless.gate(project.root, since="nowhere")


def test_a_skipped_kernel_check_is_caught_though_lake_passes(project):
    project.write(
        "P/B.lean",
        B.replace("import P.A", "import P.A\nimport P.Cheat") + "theorem bad : False := cheat\n",
    )
    project.write(
        "P/Cheat.lean",
        """\
        import Lean.Elab.Tactic.Basic
        open Lean
        elab "trust_me" : tactic => do (← Elab.Tactic.getMainGoal).assign (mkConst ``True.intro)
        set_option debug.skipKernelTC true in
        theorem cheat : False := by trust_me
        """,
    )
    assert red(sorryless.gate(project.root)) == {("kernel", "cheat"): ("P/Cheat.lean", 5)}
    assert not sorryless.gate_accept(project.root, loosen=True).written


@pytest.mark.long
def test_a_broken_build_is_red_and_fix_writes_a_patch_that_repairs_it(project):
    project.edit("P/A.lean", "by decide", "by\n  -- Mine.\n  unfold limit\n  exact nothing")
    project.edit("P/B.lean", "n < n + 1 := by omega", "n < n + 1 := sorry")
    broken = project.read("P/A.lean")
    code, printed = project.cli_json("ci", "--fix", "fix.patch")
    findings = [sorryless.GateFinding(**finding) for finding in printed["findings"]]
    assert red(sorryless.GateResult(printed["ok"], findings)) == {
        ("build", "P/A.lean"): ("P/A.lean", project.line_of("P/A.lean", "nothing")),
        ("regression", "small"): ("P/A.lean", project.line_of("P/A.lean", "theorem small")),
    }
    assert (code, project.read("P/A.lean")) == (1, broken)
    git(project.root, "apply", "fix.patch")
    assert "-- Mine.\n  unfold limit\n" in project.read("P/A.lean")
    assert red(sorryless.gate(project.root)) == {}


def test_an_examples_hole_is_found_though_its_file_never_says_sorry(folder):
    folder.lake_project(
        A='macro "todo" : tactic => `(tactic| sorry)\n',
        B="import P.A\ntheorem t : 1 = 1 := by rfl\n"
        "example : 1 = 1 := t\nexample : 1 = 2 := by todo\n",
    )
    folder.write("sorryless.lock", "format = 1\n[declarations]\n")
    found = red(sorryless.gate(folder.root))
    assert [(check, place) for (check, _), place in found.items()] == [("hole", ("P/B.lean", 4))]


def test_every_way_for_a_claim_to_fail(project):
    claims = {
        "yes": ("def yes := true", ""),
        "no": ("def no := double 1 == 1", "it is false"),
        "number": ("def number := 1", "not a `Bool`"),
        "proposition": ("def proposition := 1 = 1", "not a `Bool`"),
        "absent": ("", "it is missing"),
        "unsure": ("def unsure : Bool := sorry", "it rests on a hole"),
        "todo": ("", "it rests on a hole"),
        "panics": ("def panics := #[1][5]! == 0", "it crashes"),
        "hangs": ("partial def go (n : Nat) : Bool := go (n % 2)\ndef hangs := go 0", "it crashes"),
        "twice": ("", ""),
    }
    project.write("P/Spec.lean", "import P.A\n" + "\n".join(code for code, _ in claims.values()))
    groups = f'[[claims]]\nentry = "P.Spec"\nnames = {json.dumps(list(claims))}\n'
    project.write("sorryless.toml", f'timeout = 2\n{groups}[[claims]]\nentry = "No"\nnames = ["a"]')
    done = project.cli("ci", "claims")
    reasons = [reason for _, reason in claims.values()] + ["cannot be imported"]
    for name, reason, line in zip([*claims, "a"], reasons, done.stdout.split("\n"), strict=False):
        assert line.startswith(f"{'FAIL' if reason else 'PASS'} {name}") and reason in line
    assert done.returncode == 1


def test_a_gate_that_is_not_wired_or_checks_nothing_is_red(project, monkeypatch):
    monkeypatch.setattr("sorryless.ci.gate.claims.failure_of", lambda *_, **__: None)
    assert set(red(sorryless.gate(project.root))) == {("perturb", "even"), ("perturb", "passes")}
    project.write("sorryless.toml", "")
    assert not sorryless.gate_claims(project.root).ok
    project.write("P.lean", "")
    (project.root / "sorryless.lock").unlink()
    assert set(red(sorryless.gate(project.root))) == {
        ("build", "build"),
        ("baseline", "sorryless.lock"),
    }


def test_the_affected_set(project):
    project.edit("P/A.lean", "def limit", "-- A comment.\ndef limit")
    project.edit("P/A.lean", "induction n <;> grind [double]", "induction n <;> grind [= double]")
    project.edit("README.md", "Guide", "The guide")
    found = sorryless.gate_affected("HEAD", project.root)
    assert (found.changed, found.declarations) == (("twice",), ("twice", "even"))
    assert (found.claims, set(found.modules)) == (("even",), {"P", "P.A", "P.B"})
    assert [claim.name for claim in sorryless.gate_claims(project.root, since="HEAD").claims] == [
        "even"
    ]
    project.edit("P/B.lean", "example", 'notation "two" => 2\nexample')
    assert "`notation`" in sorryless.gate_affected("HEAD", project.root).reason
    project.write("lean-toolchain", "stable\n")
    git(project.root, "checkout", "P")
    found = sorryless.gate_affected("HEAD", project.root)
    assert (found.everything, found.claims) == (True, ("even", "passes"))


def test_warming_repairs_a_partial_cache_and_retries_only_the_network(project):
    project.write(
        "fetch.sh",
        'echo >> tries; [ "$(wc -l < tries)" -gt 1 ] || { echo "$1" >&2; exit 1; }',
    )
    for complaint, is_ok in (("no such revision", False), ("Could not resolve host: x", True)):
        project.write("tries", "")
        project.write("sorryless.toml", f'ci.fetch = [["sh", "fetch.sh", "{complaint}"]]')
        assert (sorryless.gate_warm(project.root).ok, len(project.read("tries"))) == (
            is_ok,
            1 + is_ok,
        )
    built = project.root / ".lake/build/lib/lean/P"
    (built / "A.olean").unlink()
    (built / "B.ilean").write_bytes(b"")
    first = sorryless.gate_warm(project.root)
    assert (first.ok, first.modules, len(project.read("tries"))) == (True, 3, 2)
    assert (built / "A.olean").exists() and (built / "B.ilean").stat().st_size
    project.write("lean-toolchain", "stable\n")
    assert sorryless.gate_warm(project.root).key != first.key and len(project.read("tries")) == 3


def test_every_format_keeps_users_text_as_text(project):
    nasty = "::error::a%b\r\n<b>|{0}\x1b]"
    step = {"id": "s", "run": ["sh", "-c", 'printf %s "$0"; exit 1', nasty], "timeout": 5}
    toml = "".join(f"{key} = {json.dumps(value)}\n" for key, value in step.items())
    project.write("sorryless.toml", f"[[step]]\n{toml}")
    project.write("a,b:c.md", "[x](no.md)\n\n[x](no.md)")
    summary = project.root / "summary"
    env = os.environ | {"GITHUB_STEP_SUMMARY": str(summary)}
    commands, _, rest = project.cli("ci", "--format=github", env=env).stdout.partition(
        "::stop-commands::"
    )
    assert commands.splitlines()[0].startswith(
        "::error file=sorryless.toml,line=2,col=1,title=step%3A s::"
    )
    assert "a%25b%0D%0A<b>" in commands and "file=a%2Cb%3Ac.md,line=3," in commands
    assert rest.splitlines()[-1] == f"::{rest.splitlines()[0]}::" and "\x1b" not in rest
    assert "\\<b\\>\\|" in summary.read_text()
    schema = json.loads(gzip.decompress((DATA / "sarif-schema-2.1.0.json.gz").read_bytes()))
    sarif = json.loads(project.cli("ci", "--format=sarif").stdout)
    jsonschema.validate(sarif, schema)
    assert [result["ruleId"] for result in sarif["runs"][0]["results"]] == ["step", *["docs"] * 3]
    cases = ElementTree.fromstring(project.cli("ci", "--format=junit").stdout).findall("*/testcase")
    assert len({case.get("name") for case in cases}) == len(cases) == 4


def test_it_is_green_with_lakes_artifact_cache(project, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("LAKE_ARTIFACT_CACHE", "true")
    monkeypatch.setenv("LAKE_CACHE_DIR", str(tmp_path_factory.mktemp("artifacts")))
    for _ in range(2):  # The second build comes from the cache.
        shutil.rmtree(project.root / ".lake")
        assert project.cli("ci").returncode == 0


@pytest.mark.long
def test_programs_are_audited_though_each_has_its_own_main(folder):
    folder.lake_project(A="def two := 2\n")
    programs = '[[lean_exe]]\nname = "one"\nroot = "Main"\n'
    programs += '[[lean_exe]]\nname = "tool"\nsrcDir = "scripts"\n'
    folder.edit("lakefile.toml", '["P"]\n', f'["P"]\n{programs}')
    folder.write("Main.lean", "import P.A\ndef ready := two == 2\ndef main := IO.println two\n")
    folder.write("scripts/tool.lean", "module\npublic def main : IO Unit := pure ()\n")
    claims = '[[claims]]\nentry = "Main"\nnames = ["ready"]\n'
    folder.write("sorryless.toml", f'ci.build = ["P", "+Main", "+tool"]\n{claims}')
    assert folder.cli("ci", "init").returncode == 0
    assert [name for name, _ in load_baseline(folder.root).entries].count("main") == 2
    result = sorryless.gate(folder.root)
    assert (red(result), len(result.claims)) == ({}, 1)

    folder.edit("scripts/tool.lean", "public def", "theorem fresh : False := sorry\npublic def")
    folder.edit("Main.lean", "== 2", "== 3")
    found = red(sorryless.gate(folder.root))
    assert found[("hole", "fresh")] == ("scripts/tool.lean", 2) and ("claim", "ready") in found

    # What Lake once built of a file that is no module any more proves nothing.
    folder.edit("Main.lean", "== 3", "== 2")
    assert sorryless.gate_claims(folder.root).ok
    folder.edit("lakefile.toml", 'root = "Main"', 'root = "Other"')
    folder.edit("sorryless.toml", '"+Main", ', "")
    assert not sorryless.gate_claims(folder.root).ok
