"""`formalize`, with a scripted model."""

import json

import pytest
from scripted import call
from support import statuses

import sorryless

TEXT = """\
The triple of $n$ is $n + n + n$ -/ roughly. A triple is
at least its number. Every triple is even. A number below itself is zero.
Tripling is injective.
"""
GOOD = [
    ("The triple of $n$ is $n + n + n$ -/ roughly.", "def triple (n : Nat) := n + n + n"),
    ("A triple is at least its number.", "lemma le_triple (n : Nat) : n ≤ triple n := by rfl"),
    ("Every triple is even.", "theorem even (n : Nat) : triple n % 2 = 0 := sorry"),
    ("A number below itself is zero.", "theorem below (n : Nat) (h : n < n) : n = 0 := sorry"),
    ("Tripling is injective.", "theorem injective : triple 0 = 0 := sorry"),
]
REFUSED = {
    "does not have these words": ("Triples are fun.", "def a := 1"),
    "Unknown identifier `m`": ("Every triple is even.", "theorem a : m = m := sorry"),
    "This is not one": ("Every triple is even.", "axiom a : False"),
    "`sorry` in a definition": ("Every triple is even.", "def a : Nat := sorry"),
    "meta code": ("Every triple is even.", 'def a := include_str "notes.md"'),
}


def written(*items):
    return call("write_file", declarations=[{"quote": q, "code": code} for q, code in items])


def test_text_becomes_audited_statements_that_prove_can_take(folder, model):
    folder.lake_project(A="def one := 1\n")
    folder.write("notes.md", TEXT)
    model.script(
        formalize=[*map(written, REFUSED.values()), written(*GOOD)],
        audit=lambda request: call("report_fidelity", is_faithful="injective" not in request.last),
    )
    done = folder.cli(
        "formalize", "notes.md", "--out=P/B.lean", "--import=P.A", *model.flags, "--json"
    )
    for reason, request in zip(REFUSED, model.asked("formalize")[1:], strict=True):
        assert reason in request.last
    found = {d["name"]: d["status"] for d in json.loads(done.stdout)["declarations"]}
    assert (done.returncode, list(found.values())) == (
        1,
        ["stated", "stated", "false", "vacuous", "suspect"],
    )
    text = folder.read("P/B.lean")
    assert "/-- A triple is at least its number. -/\ntheorem le_triple" in text
    result = sorryless.prove(folder.root / "P/B.lean", theorems=["le_triple", "even"])
    assert statuses(result) == {"le_triple": "proved", "even": "disproved"}


def test_it_overwrites_nothing_and_writes_nothing_that_fails(folder, model):
    source = folder.write("notes.md", TEXT)
    result = sorryless.formalize(source, max_calls=2, **model.options)
    assert (result.file, result.exit_code, result.calls) == (None, 1, 2)
    assert not list(folder.root.rglob("*.lean"))
    folder.write("notes.lean", "-- Mine.")
    with pytest.raises(sorryless.InputError, match="does not exist yet"):
        sorryless.formalize(source, **model.options)
