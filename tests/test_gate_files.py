"""The readers of the baseline, the blueprint and the policy, on seeded inputs."""

from contextlib import suppress

import pytest
from hypothesis import given, strategies as st
from support import DATA

from sorryless.ci.gate.baseline import Baseline, BaselineEntry, baseline_from
from sorryless.ci.gate.blueprint import read_blueprint
from sorryless.ci.policy import policy_from
from sorryless.errors import InputError

pytestmark = pytest.mark.fast

NAMES = st.text(max_size=8) | st.sampled_from(["main", "a #2", "«a b».c"])
ENTRIES = st.builds(
    BaselineEntry,
    kind=st.sampled_from(["theorem", "definition"]),
    status=st.sampled_from(["proved", "conditional", "open"]),
    statement=st.text("0af"),
    axioms=st.lists(NAMES, max_size=2).map(tuple),
)


@given(
    st.lists(st.tuples(NAMES, ENTRIES), max_size=6),
    st.sets(st.tuples(st.sampled_from(["orphan", "docs"]), NAMES), max_size=3),
    st.dictionaries(NAMES, st.integers(0, 99), max_size=2),
)
def test_a_baseline_reads_back_whole_and_in_one_order(entries, known, counts):
    text = Baseline(entries, known, counts).rendered()
    read = baseline_from(text, "lock")
    assert (sorted(map(repr, read.entries)), read.known) == (sorted(map(repr, entries)), known)
    assert Baseline(entries[::-1], known, read.counts).rendered() == text


def test_a_baseline_of_format_1_opens_whole():
    """The file must never be made again."""
    text = (DATA / "sorryless-1.lock").read_text()
    baseline = baseline_from(text, "lock")
    assert (len(baseline.entries), len(baseline.known), baseline.counts) == (4, 2, {"count": 5})
    assert baseline.rendered() == text
    for damaged, cause in (
        (f"<<<<<<< HEAD\n{text}", "line 1"),
        ("format = 3", "newer"),
        ("", "format"),
    ):
        with pytest.raises(InputError, match=cause):
            baseline_from(damaged, "lock")


KEYS = ["ci.build", "ci.pins", "ci.heartbeats", "ci.advice", "id", "run", "when", "names", "entry"]
VALUES = ['"a"', "1", "true", "[]", '["a"]', "[1]", "{ a = 1 }", '{ value = "a" }', "1979-05-27"]
LINES = st.sampled_from(["[[step]]", "[[claims]]", "[step]", "step = 1", "ci = 1"]) | st.builds(
    "{} = {}".format, st.sampled_from(KEYS), st.sampled_from(VALUES)
)


@given(st.lists(LINES, max_size=6))
def test_a_policy_is_read_or_refused_by_name(lines):
    with suppress(InputError):
        assert all(step.run for step in policy_from("\n".join(lines), "toml").steps)


NOISE = st.sampled_from(
    [
        *("", " ", "\n", "% \\lean{no}\n", "50\\% ", "\\\\% \\leanok\n"),
        *("$\\{x\\}$", "\\leanokay "),
        *("\\begin{align*} x \\end{align*}", "\\begin{comment}\\lean{no}\\end{comment}"),
    ]
)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=4), st.data())
def test_a_blueprint_is_read_through_comments_and_nesting(tmp_path_factory, theorems, data):
    parts, detached = [], []
    for n, (is_proved, is_detached) in enumerate(theorems):
        parts += ["\\begin{lemma}", f"\\label{{l{n}}}", f"\\lean{{a{n},\n b{n}}}", "\\leanok "]
        proof = ["\\begin{proof}", f"\\proves{{l{n}}}" * is_detached, "\\leanok " * is_proved]
        parts.append("\\end{lemma}")
        (detached if is_detached else parts).extend([*proof, "\\end{proof}"])
    root = tmp_path_factory.getbasetemp()
    (root / "web.tex").write_text("\\input{body}\\input{web}")
    (root / "body.tex").write_text("".join(part + data.draw(NOISE) for part in parts + detached))
    blueprint = read_blueprint(root, "web.tex")
    names = [(f"{x}{n}", is_proved) for n, (is_proved, _) in enumerate(theorems) for x in "ab"]
    assert [citation.name for citation in blueprint.cited] == [name for name, _ in names]
    assert {citation.name for citation in blueprint.proved} == {n for n, proved in names if proved}
    assert blueprint.findings == []


def test_a_refusal_shows_the_pattern_as_it_is():
    with pytest.raises(InputError, match=r"step\.1\.id: string .*A-Za-z"):
        policy_from('[[step]]\nid = "a.b"\nrun = ["true"]', "toml")
