"""People read the contract's words for states, and scripts keep the values that were released."""

import json

import pytest

from sorryless.commands.status import graph_view, overview
from sorryless.judge.disproof import Disproof
from sorryless.report import following
from sorryless.report.page.content import state_of
from sorryless.store.ledger import Claim
from sorryless.store.nodes import Node, State
from sorryless.store.store import Store

pytestmark = pytest.mark.fast

WORDS = {"a": "error", "b": "open", "c": "open", "d": "disproved", "e": "skipped"}
VALUES = {"a": "conjectured", "b": "stated", "c": "parked", "d": "false", "e": "stated"}


@pytest.fixture
def store():
    with Store(None) as store:
        store.ledger.begin_run("sorryless prove", Claim())
        with store.change() as graph:
            for name in WORDS:
                state = State.CONJECTURED if name == "a" else State.STATED
                graph.add(Node(name, name, "T.lean", 1, name, state, is_data=name == "e"))
            graph.park("c", "out of time")
            graph.refute("d", Disproof("theorem no : ¬False", "id"))
        yield store


def test_status_and_graph_use_the_contracts_words(store):
    _, counts, *rows = following.status_lines(overview(store))
    assert counts == "2 open, 1 error, 1 disproved, 1 skipped"
    for lines in (rows, following.graph_lines(graph_view(store.graph))):
        assert {line.split()[1]: line.split()[0] for line in lines} == WORDS
    dot = "\n".join(following.dot_lines(graph_view(store.graph)))
    assert all(f'"{name}\\n{word}"' in dot for name, word in WORDS.items())


def test_json_keeps_its_values_and_the_page_has_the_words_too(store):
    assert {node.name: node.state for node in overview(store).nodes} == VALUES
    nodes = json.loads(state_of(store, "p"))["nodes"]
    assert {node["name"]: node["status"] for node in nodes} == WORDS
