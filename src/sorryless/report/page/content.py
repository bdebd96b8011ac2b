"""What the page shows, and the page with that inside it."""

import base64
import hashlib
import json
import shlex
import textwrap
import time
from dataclasses import asdict
from importlib.resources import files
from typing import Any

from sorryless.settings import Settings
from sorryless.store import views
from sorryless.store.account import Spend
from sorryless.store.graph import Graph
from sorryless.store.nodes import Node, State
from sorryless.store.store import Store

_MOST_JOBS = 200
_MORE_TIME = 4
_SCRIPTS = "elements.js", "details.js", "page.js"
_SETTLED = (State.PROVED, State.CONDITIONAL, State.FALSE)


def state_of(store: Store, project: str) -> str:
    """All that the page shows, as JSON. It is the same text for as long as nothing changes."""
    graph, seen, spent = store.graph, views.overview(store), store.account.by_node()
    verdicts = store.last_verdicts()
    targets = (node for node in graph.nodes.values() if node.owner is None)
    jobs = [job for job in store.ledger.jobs() if seen.run and job.run == seen.run.id]
    state = {
        "project": project,
        "run": seen.run and asdict(seen.run),
        "calls": seen.calls,
        "cost_usd": seen.cost_usd,
        "nodes": [
            asdict(view) | _details(graph, graph.nodes[view.id], spent.get(view.id, Spend()))
            for view in seen.nodes
        ],
        "edges": [asdict(edge) for edge in views.edges(graph)],
        "settled": sorted(
            verdicts[n.id] for n in targets if n.state in _SETTLED and n.id in verdicts
        ),
        "running": [job.node for job in seen.running],
        "jobs": [
            asdict(job) | {"outcome": job.outcome}
            for job in dict.fromkeys([*seen.running, *jobs[::-1][:_MOST_JOBS]])
        ],
    }
    return json.dumps(state)


def _details(graph: Graph, node: Node, spent: Spend) -> dict[str, Any]:
    written = node.proof if node.has_proof else node.partial if node.text else None
    own = node.text or node.statement or textwrap.dedent(node.source)
    proof, is_open = node.proof if node.has_proof else None, node.status == "open"
    pieces = [*(h.text for h in proof.helpers), proof.body or "", *proof.fills] if proof else []
    headway = node.headway if is_open else None
    return {
        "status": node.status,
        "statement": node.statement or textwrap.dedent(node.source),
        "proof": "\n\n".join(piece.strip("\n") for piece in pieces if piece),
        "declaration": "\n\n".join([*(h.text for h in (written.helpers if written else ())), own]),
        "sketch": headway and headway.text,
        "stuck": [(s.goal, str(s.tested)) for s in headway.goals] if headway else [],
        "missing_lemmas": views.missing_lemmas(graph, node) if is_open else [],
        "tested": str(node.tested) if is_open and node.tested else None,
        "command": _command(node) if is_open and not node.owner else None,
        "disproof": node.disproof and node.disproof.text,
        "attempts": [asdict(attempt) for attempt in node.attempts],
        "notes": node.notes,
        "calls": spent.calls,
        "cost_usd": spent.cost,
    }


def _command(node: Node) -> str:
    """The one to go on with."""
    seconds = f"{_MORE_TIME * node.budget or Settings().theorem_time:g}"
    return shlex.join(
        ["sorryless", "prove", f"./{node.file}:{node.line}", "--theorem-time", seconds]
    )


def page(state: str, *, is_live: bool = False) -> str:
    """The policy lets no script run but ours, and lets nothing be fetched from elsewhere."""
    import jinja2

    folder = files(__package__)
    style, html, *scripts = (
        (folder / name).read_text("utf-8") for name in ("page.css", "page.html", *_SCRIPTS)
    )
    script = "\n".join(scripts)
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    policy += "; img-src data:; connect-src 'self'" if is_live else "; img-src data:"
    form = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(html)
    state = state.replace("<", "\\u003c")  # Or a statement could end the script that holds it.
    saved = "" if is_live else time.strftime("%Y-%m-%d %H:%M %Z")
    return form.render(policy=policy, style=style, script=script, state=state, saved=saved)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
