"""The premise index, the ranking that draws on it, and the setup that files share."""

import json
import pickle
import tempfile
from pathlib import Path

from hypothesis import given, settings, strategies as st
from support import statuses

import sorryless
from sorryless.bench.index_scale import measure_index
from sorryless.lean.import_arts import shared
from sorryless.lean.lake import Project
from sorryless.lean.toolchain import find_toolchain
from sorryless.lean.wire import Theorem
from sorryless.premises.index import Index
from sorryless.premises.names import overlap
from sorryless.premises.ranking import WEIGHTS, rank
from sorryless.premises.scope import Scope
from sorryless.results import ignore

STATEMENTS = st.frozensets(st.sampled_from("abcdefg"), min_size=1)


def indexed(index, name, statements, stamp=""):
    theorems = [Theorem(name=own, symbols=tuple(s), doc="") for own, s in statements.items()]
    return index.add(name, (name, False, stamp), theorems, {})


def names(entries):
    return [entry.name for entry in entries]


@settings(max_examples=40)
@given(st.lists(st.lists(STATEMENTS, max_size=12), min_size=1, max_size=4), STATEMENTS)
def test_a_scope_answers_as_a_scan_of_its_own_modules_would(modules, goal):
    with tempfile.TemporaryDirectory() as folder:
        index, seen, known = Index(find_toolchain(), Path(folder)), [], {}
        for at, statements in enumerate(modules):
            own = {f"m{at}.t{n}": statement for n, statement in enumerate(statements)}
            indexed(index, f"M{at}", {"earlier_build": goal}, "old")
            indexed(index, f"Other{at}", {"out_of_scope": goal})
            seen.append(indexed(index, f"M{at}", own))
            known |= own
        scope = Scope(index.query, seen, ())
        assert names(scope.mentioning(goal)) == sorted(n for n, s in known.items() if s & goal)
        assert scope.frequencies("a") == {"a": sum("a" in s for s in known.values())}
        nearest = sorted((overlap(goal, s) for s in known.values() if s & goal), reverse=True)
        found = (overlap(goal, entry.symbols) for entry in scope.resembling(goal, 5))
        assert sorted(found, reverse=True) == nearest[:5]
        assert names(scope.named([*known, "out_of_scope"])) == sorted(known)


def test_a_word_is_no_pattern_and_has_no_case(tmp_path):
    index = Index(find_toolchain(), tmp_path)
    module = indexed(index, "M", dict.fromkeys(["add_Le", "addXle", "a%", "a\\b"], "a"))
    scope = Scope(index.query, [module], ())
    found = [names(scope.containing([word])) for word in ("d_l", "%", "\\")]
    assert found == [["add_Le"], ["a%"], ["a\\b"]]


def test_a_goal_of_common_symbols_alone_has_premises(tmp_path):
    index = Index(find_toolchain(), tmp_path)
    crowd = {f"t{n}": ("le", "add", "mul", f"rare{n}") for n in range(1600)}
    filler = {f"f{n}": ("other",) for n in range(1600)}
    module = indexed(index, "M", {**crowd, "wanted": ("le", "add", "mul"), **filler})
    ranked = rank(Scope(index.query, [module], ()), [], dict.fromkeys(("le", "add", "mul"), 1.0))
    assert names(ranked)[:1] == ["wanted"]


def test_what_like_proofs_cite_is_ranked_though_it_shares_no_symbol(folder):
    folder.lake_project(
        A="def Wide (n : Nat) := 0 < n\ndef Tall (n : Nat) := 0 < n\n"
        "theorem far (n : Nat) : 0 < n + 1 := by omega\n"
        "theorem wide_next (n : Nat) : Wide n.succ := far n\n",
        B="import P.A\ntheorem near : ∀ {p : Prop}, p → p := id\n"
        "theorem wide_again (n : Nat) : Wide n.succ := by exact near (Nat.succ_pos n)\n"
        "theorem goal (n : Nat) : Wide n.succ := near (far n)\n",
    )
    done = folder.cli("bench", "recall", ".", "--sample", "9", "--top", "4", "--json")
    assert '"theorems": 3' in done.stdout, done.stderr
    weights = json.loads(folder.cli("bench", "fit-premises", ".").stdout)
    assert weights.keys() == json.loads(WEIGHTS.read_bytes()).keys() and weights["in_file"] > 0
    with folder.opened("P/B.lean") as (session, snapshot):
        session.load()
        *_, target = snapshot.declarations.values()
        index = Index(find_toolchain())
        above = index.above(session, None, target.command)
        ranked = names(rank(index.scope(session), above, {"Wide": 1.0}))
    assert {"far", "near", "Nat.succ_pos"} <= set(ranked)


def test_the_index_is_measured_at_two_sizes():
    small, large = measure_index(1000, None, ignore)
    assert (small.theorems, large.theorems) == (100, 1000) and small.disk_mb < large.disk_mb


def test_lake_is_asked_once_for_each_library_and_header(folder, monkeypatch):
    text = "import P.Base\ntheorem {} : three = 3 := sorry\n"
    other = '[[lean_lib]]\nname = "Q"\nleanOptions = {autoImplicit = false}'
    folder.lake_project(other, Base="def three := 3\n", A=text.format("a"), B=text.format("b"))
    folder.write("Q.lean", "import P.Base\ntheorem q : n + three = n + 3 := sorry\n")
    asked, setup = [], Project.setup
    monkeypatch.setattr(
        Project, "setup", lambda own, path, *rest: asked.append(path) or setup(own, path, *rest)
    )
    result = sorryless.list_targets(folder.root, jobs=1)
    assert statuses(result) == {"a": "open", "b": "open", "q": "error"}
    assert sum(path.name in ("A.lean", "B.lean") for path in asked) == 1


def test_a_set_of_imports_is_one_object_and_is_sent_small():
    listed = {f"Big.M{n}": [f"/p/.lake/build/lib/lean/Big/M{n}.olean"] for n in range(2000)}
    arts = shared(listed)
    sent = pickle.dumps(arts)
    assert shared(dict(listed)) is arts is pickle.loads(sent)
    assert len(sent) < len(pickle.dumps(listed)) / 5
    assert arts.roots == ["/p/.lake/build/lib/lean"]
    del arts
    assert pickle.loads(sent) == listed
