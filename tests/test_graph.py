"""The plan graph and its store, without Lean."""

import itertools
import sqlite3

import pytest
from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from support import DATA

from sorryless import EnvironmentFault, InputError
from sorryless.judge.disproof import Disproof
from sorryless.source.proposal import Proposal
from sorryless.store import views
from sorryless.store.account import Spend
from sorryless.store.graph import Graph
from sorryless.store.invariants import violations
from sorryless.store.ledger import Claim, JobState, is_descendant
from sorryless.store.nodes import Node, State
from sorryless.store.store import Store

pytestmark = pytest.mark.fast

PROOF, DISPROOF = Proposal(body="trivial"), Disproof("theorem n : ¬False", "id")
PICK = st.integers(0, 30)


def node(name, **fields):
    return Node(name, name, "T.lean", 1, name, **fields)


def states(graph):
    return {n.name: n.state.value for n in graph.nodes.values()}


class Campaign(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.store, self.names = Store(None), map("n{}".format, itertools.count())
        self.judged = set()
        for _ in range(3):
            self.add()

    def teardown(self):
        self.store.database.close()

    def pick(self, number):
        return list(self.store.graph.nodes.values())[number % len(self.store.graph.nodes)]

    @rule()
    def add(self):
        with self.store.change() as graph:
            graph.add(node(next(self.names)))

    @rule(own=PICK, others=st.lists(PICK, max_size=2))
    def accept(self, own, others):
        self.judged.add(self.pick(own).id)
        with self.store.change() as graph:
            graph.accept(self.pick(own).id, PROOF, [self.pick(other).id for other in others])

    @rule(own=PICK)
    def refute(self, own):
        before = self.store.graph.nodes.copy()
        if self.pick(own).state is not State.PROVED:
            with self.store.change() as graph:
                graph.refute(self.pick(own).id, DISPROOF)
            kept = [n.id for n in before.values() if n.state is State.PROVED]
            assert graph.open_among(kept) == []

    @rule(own=PICK, count=st.integers(1, 3))
    def split(self, own, count):
        if self.pick(own).state is State.STATED:
            with self.store.change() as graph:
                lemmas = [node(next(self.names)) for _ in range(count)]
                graph.split(self.pick(own).id, lemmas, PROOF, "1")

    @rule(own=PICK, has_won=st.booleans(), others=st.lists(PICK, max_size=1))
    def end_a_split(self, own, has_won, others):
        with self.store.change() as graph:
            for split in graph.splits_of(self.pick(own).id)[:1]:
                if has_won:
                    self.judged.add(split.parent)
                    graph.win(split.id, PROOF, [self.pick(other).id for other in others])
                else:
                    graph.drop_split(split.id, "no")

    @rule(own=PICK, step=st.sampled_from(["park", "downgrade", "reopen"]))
    def move(self, own, step):
        with self.store.change() as graph:
            getattr(graph, step)(self.pick(own).id, *["why"] * (step != "reopen"))

    @rule(own=PICK)
    def park_alone(self, own):
        with self.store.change() as graph:
            graph.park(self.pick(own).id, "why", spares_siblings=True)

    @rule(own=PICK)
    def remove(self, own):
        with self.store.change() as graph:
            if (gone := self.pick(own)).owner is None:
                graph.remove(gone.id)
                graph.add(node(next(self.names)))

    @rule(own=PICK)
    def fail_half_way(self, own):
        before = self.store.graph.nodes.copy()
        with pytest.raises(OSError, match="disk"), self.store.change() as graph:
            graph.refute(self.pick(own).id, DISPROOF)
            raise OSError("disk")
        assert self.store.graph.nodes == before

    @invariant()
    def holds(self):
        graph = self.store.graph
        assert violations(graph) == []
        assert {n.id for n in graph.nodes.values() if n.has_proof} <= self.judged
        assert not {n.id for n in views.frontier(graph)} & {
            split.parent for split in graph.splits.values() if split.state == "live"
        }
        self.store.reload()
        assert (self.store.graph.nodes, self.store.graph.splits) == (graph.nodes, graph.splits)


TestCampaign = Campaign.TestCase
TestCampaign.settings = settings(max_examples=60, stateful_step_count=40)


def test_a_conditional_node_is_proved_with_its_dependencies_and_a_cycle_never():
    graph = Graph(map(node, "abcd"))
    graph.accept("a", PROOF, ["b"])
    graph.accept("c", PROOF, ["d"])
    graph.accept("d", PROOF, ["c"])
    assert states(graph)["a"] == "conditional"
    graph.accept("b", PROOF, [])
    assert list(states(graph).values()) == ["proved", "proved", "conditional", "conditional"]


def test_a_false_lemma_undoes_its_split_and_its_users_but_no_proved_work():
    graph = Graph([node("goal")])
    good, bad, user = graph.split("goal", [*map(node, ["good", "bad", "user"])], PROOF, "1").lemmas
    graph.accept(good, PROOF, [])
    graph.accept(user, PROOF, [bad])
    assert [n.name for n in views.frontier(graph)] == ["bad"]
    graph.refute(bad, DISPROOF)
    assert states(graph) == {"goal": "stated", "good": "proved", "bad": "false", "user": "parked"}
    assert graph.nodes[user].proof is None
    assert [n.name for n in views.frontier(graph)] == ["goal"]


def test_the_first_complete_rival_wins_and_the_rest_are_parked_with_the_reason():
    graph = Graph([node("goal")])
    slow, fast = (graph.split("goal", [node(name)], PROOF, "1") for name in ("slow", "fast"))
    assert "alternative_of" in {edge.kind for edge in views.edges(graph)}
    graph.accept(fast.lemmas[0], PROOF, [])
    graph.win(fast.id, PROOF, [])
    assert states(graph) == {"goal": "proved", "slow": "parked", "fast": "proved"}
    assert graph.splits[slow.id].reason == "the split into fast was complete first"


def test_a_split_outlasts_a_parked_lemma_until_its_siblings_have_had_their_turn():
    graph = Graph([node("goal")])
    split = graph.split("goal", [node("hard"), node("easy")], PROOF, "1")
    graph.park(split.lemmas[0], "too hard", spares_siblings=True)
    assert [n.name for n in views.frontier(graph)] == ["easy"]
    graph.accept(split.lemmas[1], PROOF, [])
    assert [n.name for n in views.frontier(graph)] == ["goal"]
    assert graph.splits[split.id].reason == "hard is parked: too hard"


def test_runs_side_by_side_keep_one_graph_and_caps_of_their_own(tmp_path):
    with Store(tmp_path) as first, Store(tmp_path) as second:
        with first.change() as graph:
            for name in "abc":
                graph.add(node(name))
            graph.accept("c", PROOF, ["a", "b"])
        for store, name in ((first, "a"), (second, "b")):
            store.ledger.begin_run("sorryless prove", Claim([name], ["shared"]))
            store.account.reserve(store.ledger.run, name, "model", Spend.of_call(1, 1.0))
            with store.change() as graph:
                graph.accept(name, PROOF, [])
        assert set(states(second.graph).values()) == {"proved"}
        first.account.close()
        assert (first.account.total().usd, second.account.total().usd) == (0, 1)
        with Store(tmp_path) as third:
            assert third.ledger.rival(Claim(["shared"])) and third.ledger.rival(Claim(["d"], ["a"]))
            assert not third.ledger.rival(Claim(["d"], ["shared"]))


def test_open_nodes_are_ranked_by_what_they_unblock():
    graph = Graph(map(node, ["idle", "key", "a", "b"]))
    graph.accept("a", PROOF, ["key"])
    graph.accept("b", PROOF, ["a"])
    assert [(n.name, count) for n, count in views.by_leverage(graph)] == [("key", 2), ("idle", 0)]


def test_a_result_is_consumed_once_and_ids_give_the_lineage():
    with Store(None) as store:
        first = store.ledger.start(None, "n", "n", "quick", 1)
        child = store.ledger.start(first, "m", "m", "quick", 1)
        assert (first, child, is_descendant(child, first)) == ("1", "1.1", True)
        assert not is_descendant("11", first)
        with pytest.raises(ValueError, match="from running to consumed"):
            store.ledger.move(first, JobState.CONSUMED)
        store.ledger.move(first, JobState.FINISHED)
        store.ledger.move(first, JobState.CONSUMED)
        with pytest.raises(ValueError, match="from consumed"):
            store.ledger.move(first, JobState.CONSUMED)


def test_runs_on_one_file_exclude_each_other_and_a_dead_runs_jobs_are_lost(tmp_path):
    with Store(tmp_path) as other:
        with Store(tmp_path) as first, Store(tmp_path) as second:
            first.ledger.begin_run("sorryless prove", Claim(["A.lean"]))
            first.ledger.start(None, "n", "n", "quick", 1)
            second.ledger.begin_run("sorryless prove", Claim(["B.lean"]))
            with pytest.raises(InputError, match="already running"):
                other.ledger.begin_run("sorryless prove", Claim(["A.lean", "C.lean"]))
        assert [job.state for job in other.ledger.jobs()] == [JobState.LOST]
        other.ledger.begin_run("sorryless prove", Claim())
        assert [run.stop for run in other.ledger.runs()] == ["killed", "killed", None]


def test_the_journal_is_append_only(tmp_path):
    with Store(tmp_path) as store:
        store.log("spend", "n", "1 s")
        for sql in ("DELETE FROM journal", "UPDATE journal SET text = ''"):
            with pytest.raises(EnvironmentFault, match="append-only"):
                store.database.execute(sql)


def run_sql(sql):
    def damage(path):
        with sqlite3.connect(path) as connection:
            connection.execute(sql)
        connection.close()

    return damage


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "overwritten": lambda path: path.write_bytes(b"not a database" * 500),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "a lost table": run_sql("DROP TABLE splits"),
    "a garbled node": run_sql("UPDATE nodes SET data = '{'"),
    "a forged state": run_sql("UPDATE nodes SET data = replace(data, 'stated', 'proved')"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_store_is_a_loud_error_that_names_the_way_out(tmp_path, damage):
    with Store(tmp_path) as store, store.change() as graph:
        graph.add(node("a"))
    path = tmp_path / "state.sqlite"
    damage(path)
    with pytest.raises(EnvironmentFault, match=r"state\.sqlite is damaged.*delete it"):
        Store(tmp_path)
    path.unlink()
    with Store(tmp_path) as store:
        assert store.graph.nodes == {}


def test_a_store_from_a_newer_release_is_left_alone(tmp_path):
    Store(tmp_path).database.close()
    run_sql("PRAGMA user_version = 99")(tmp_path / "state.sqlite")
    with pytest.raises(EnvironmentFault, match="newer"):
        Store(tmp_path)


def stored(folder, version):
    """Each file is what a run left. It must never be made again."""
    connection = sqlite3.connect(folder / "state.sqlite")
    connection.executescript((DATA / f"store-{version}.sql").read_text())
    connection.close()
    return Store(folder)


def test_a_store_of_format_2_opens_whole(tmp_path):
    with stored(tmp_path, 2) as store:
        assert list(states(store.graph).values()) == ["proved"]
        assert (
            store.account.of_run(1).calls
            == store.database.execute("SELECT count(*) FROM calls")[0][0]
            > 0
        )


def test_a_store_of_format_1_opens_whole(tmp_path):
    with stored(tmp_path, 1) as store:
        assert store.account.total().calls == 0
        (split,) = store.graph.splits.values()
        assert list(states(store.graph).values()) == ["proved"] * 5
        assert (
            store.graph.nodes[split.parent].proof.helpers[0].name == "Tree.collect_eq_append_keys"
        )
        assert {job.state for job in store.ledger.jobs()} == {JobState.CONSUMED}
        assert {"route", "attempt", "verdict", "spend"} <= {event.kind for event in store.events()}
