"""What providers can do to a run, and the caps that hold whatever they do."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from genai_prices import Usage, calc_price
from hypothesis import given, settings, strategies as st
from scripted import CUT, KEY, Raw, Status, call, in_both_protocols, lean
from support import DOUBLE, EVEN, EVEN_PROOF, long, named, prove_with, statuses, wait_until

import sorryless
from sorryless.deadline import Deadline
from sorryless.llm.assignment import Caller
from sorryless.llm.caps import CapReached, Caps, SpendLimiter
from sorryless.store.account import Spend
from sorryless.store.store import Store

MANY = DOUBLE + "".join(f"theorem t{n} : double {n} = 2 * {n} := sorry\n" for n in range(6))


def bill(model):
    """What the provider would charge, by its own count of what it has sent."""
    name = model.options["model"].rpartition(":")[2]
    usages = (Usage(input_tokens=prompt, output_tokens=reply) for prompt, reply in model.billed)
    return float(sum(calc_price(usage, name).total_price for usage in usages))


@in_both_protocols
@pytest.mark.parametrize("status", [401, 404])
def test_a_bad_key_or_model_ends_the_run_and_is_no_attempt(folder, model, status):
    model.script(prover=[Status(status, f"no such key or model: {KEY}")])
    result = prove_with(model, folder.write("T.lean", EVEN))
    assert (result.exit_code, result.stop, len(model.requests)) == (3, "fault", 1)
    assert "no such key or model" in result.problems[0].message and KEY not in repr(result)
    assert KEY in "".join(model.requests[0].headers.values())
    assert (sorryless.status(folder.root).nodes[0].attempts, result.calls) == (0, 0)
    stored = (path for path in (folder.root / ".sorryless").iterdir() if path.is_file())
    assert not any(KEY.encode() in path.read_bytes() for path in stored)


@in_both_protocols
def test_rate_limits_cut_connections_and_nonsense_are_got_past(folder, model):
    troubles = [Status(429), CUT, Raw(b"<html>"), Status(500), call("nothing"), Raw(b'{"a": 1}')]
    model.script(prover=[*troubles, "\ud83d ```", lean("\x00 ]"), lean(EVEN_PROOF)])
    result = prove_with(model, folder.write("T.lean", EVEN))
    assert statuses(result) == {"goal": "proved"}
    # A reply that was lost may have been billed, so it stays at what was reserved for it.
    assert result.calls == len(model.billed) and result.cost_usd > bill(model)


def test_a_provider_that_stays_down_is_a_fault(folder, model):
    model.script(prover=[Status(503)])
    result = prove_with(model, folder.write("T.lean", EVEN))
    assert (result.exit_code, sorryless.status(folder.root).nodes[0].attempts) == (3, 0)


def test_a_server_without_tools_is_asked_without_and_sees_no_other_key(folder, model, monkeypatch):
    monkeypatch.delenv("SORRYLESS_API_KEY")
    model.script(prover=lambda r: Status(400) if "tools" in r.body else lean(EVEN_PROOF))
    result = sorryless.prove(
        folder.write("T.lean", EVEN), strategies="model", model="mine", base_url=f"{model.url}/v1"
    )
    assert (statuses(result), result.calls, result.cost_usd) == ({"goal": "proved"}, 1, None)
    assert not any(KEY in str(request.headers) for request in model.requests)


@in_both_protocols
def test_the_cap_holds_with_four_endless_talkers(folder, model):
    together = threading.Barrier(4)

    def talk(request):
        if request.number < 4:
            together.wait(60)
        return "Let me think. " * 200

    model.is_wordy = True
    model.script(prover=talk)
    folder.write("sorryless.toml", "reply_tokens = 2000")
    path = folder.write("T.lean", MANY)
    result = prove_with(model, path, jobs=4, max_cost=0.5)
    assert (result.stop, result.exit_code, together.broken) == ("cost", 1, False)
    assert 0.4 < bill(model) <= 0.5 and result.cost_usd == pytest.approx(bill(model), abs=1e-5)
    assert "--max-cost 0.5" in named(result, "t5").notes[-1]
    assert prove_with(model, path, jobs=4, max_cost=0.5).stop == "cost" and bill(model) <= 0.5
    model.script(prover=[lean("rfl")])
    assert prove_with(model, path, max_cost=1).exit_code == 0
    # That run got to its end, so the next starts a new account.
    assert prove_with(model, folder.write("T.lean", MANY + "example : 1 = 1 := sorry")).calls == 1


@pytest.mark.parametrize("model", ["openai", long("anthropic")], indirect=True)
def test_the_cap_holds_across_kill_9(folder, model):
    killed = threading.Event()

    def talk(request):
        if request.number >= 3:
            model.billed.append((1000, request.reply_limit))  # It is generated all the same.
            killed.wait(60)
            return Status(500)
        return "Let me think."

    model.is_wordy = True
    model.script(prover=talk)
    folder.write("sorryless.toml", "reply_tokens = 4000")
    path = folder.write("T.lean", MANY)
    run = folder.start("prove", *model.flags, "--strategy=model", "--jobs=2", "--max-cost=0.6")
    wait_until(lambda: len(model.requests) == 5)
    children = psutil.Process(run.pid).children(recursive=True)
    assert children and not any(KEY in str(child.environ()) for child in children)
    run.kill()
    run.communicate()
    killed.set()
    model.script(prover=["Let me think."])
    assert prove_with(model, path, jobs=2, max_cost=0.6).stop == "cost"
    assert len(model.requests) > 5 and bill(model) <= 0.6


def test_the_cap_on_tokens_holds_where_the_price_is_unknown(folder, model):
    model.is_wordy = True
    options = {"strategies": "model", "model": "mine", "base_url": f"{model.url}/v1"}
    result = sorryless.prove(folder.write("T.lean", EVEN), max_tokens=30_000, **options)
    assert (result.stop, result.cost_usd) == ("cost", None)
    assert 15_000 < result.tokens == sum(map(sum, model.billed)) <= 30_000
    with pytest.raises(sorryless.InputError, match="the price of mine is unknown"):
        sorryless.prove(folder.root, max_cost=1, **options)
    folder.write("sorryless.toml", "[models.mine]\ninput_price = 0\noutput_price = 1")
    result = sorryless.prove(folder.root, max_cost=0.01, dry_run=True, **options)
    assert result.stop == "cost" and 0.009 < result.cost_usd <= 0.01


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"model": "anthropic:claude-sonnet-5-5"}, sorryless.EnvironmentFault, "ANTHROPIC_API_KEY"),
        ({"model": "nobody:nothing"}, sorryless.EnvironmentFault, "Unknown model"),
        ({"model": "gpt-4o"}, sorryless.InputError, "provider:name"),
        ({"model": "agent:nobody"}, sorryless.InputError, "no agent is named"),
        ({"strategies": "model"}, sorryless.InputError, "needs a model"),
        ({"light_model": "openai:gpt-4o"}, sorryless.InputError, "give --model too"),
        ({"model": "m", "base_url": "localhost"}, sorryless.InputError, "--base-url"),
        ({"model": "m", "max_cost": -1}, sorryless.InputError, "--max-cost"),
    ],
)
def test_what_cannot_work_is_said_before_any_search(folder, options, error, cause):
    with pytest.raises(error, match=cause):
        sorryless.prove(folder.write("T.lean", EVEN), **options)
    assert folder.read("T.lean") == EVEN


@pytest.mark.fast
@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(0.01, 1), st.floats(0, 1)), max_size=30), st.floats(0, 5))
def test_no_order_of_calls_takes_the_account_past_its_cap(calls, cap):
    with Store(None) as store:
        limiter = SpendLimiter(store, Caps(usd=cap), ())

        def spend(most, share):
            sizes = [Spend.of_call(1, most), Spend.of_call(1, most / 2)]
            with suppress(CapReached), limiter.reserved("m", sizes, Caller("", Deadline())) as held:
                assert store.account.total().usd <= cap
                held.spent = Spend.of_call(1, held.spent.usd * share)
                return held.spent.usd
            return 0

        with ThreadPoolExecutor(4) as threads:
            paid = sum(threads.map(lambda pair: spend(*pair), calls))
        assert store.account.total().usd == pytest.approx(paid) and paid <= cap
