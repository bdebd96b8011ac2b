"""The public functions and their result types. Import them from `sorryless` itself."""

import ast
import importlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sorryless.api.checking import check, check_batch, read_candidates
    from sorryless.api.following import (
        answer,
        graph,
        jobs,
        log,
        report_html,
        status,
        stop_job,
        watch,
    )
    from sorryless.api.formalizing import formalize
    from sorryless.api.gating import (
        gate,
        gate_accept,
        gate_affected,
        gate_claims,
        gate_emit,
        gate_init,
        gate_plan,
        gate_warm,
        gate_why,
    )
    from sorryless.api.machine import Finding, doctor, setup
    from sorryless.api.mending import golf, repair
    from sorryless.api.proving import list_targets, prove, refute
    from sorryless.api.searching import search
    from sorryless.api.serving import tools
    from sorryless.api.sorrydb import sorrydb_answers, sorrydb_records
    from sorryless.ci.findings import (
        Affected,
        ClaimResult,
        Emitted,
        GateFinding,
        GateResult,
        Mutant,
        StepResult,
        Warmed,
        Why,
    )
    from sorryless.ci.steps.schedule import Schedule, StepEdge
    from sorryless.commands.answering import Answer
    from sorryless.commands.check import Candidate, CheckResult
    from sorryless.commands.formalize import Formalized, FormalizeResult
    from sorryless.commands.search import Match
    from sorryless.commands.status import GraphView, NodeView, Overview
    from sorryless.errors import EnvironmentFault, InputError, SorrylessError
    from sorryless.llm.assignment import Tool
    from sorryless.results import (
        HoleResult,
        Measure,
        Problem,
        Progress,
        RunResult,
        TargetResult,
    )
    from sorryless.store.ledger import JobRecord, RunRecord
    from sorryless.store.nodes import Edge
    from sorryless.store.store import Event
else:

    def __getattr__(name: str) -> object:
        """Each name is loaded on first use, so that the gate does not wait for the prover."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_homes()[name]), name)


@cache
def _homes() -> dict[str, str]:
    """The module of each name, by the imports above."""
    nodes = ast.walk(ast.parse(Path(__file__).read_bytes()))
    imports = (node for node in nodes if isinstance(node, ast.ImportFrom))
    return {alias.name: node.module or "" for node in imports for alias in node.names}


__all__ = [
    "Affected",
    "Answer",
    "Candidate",
    "CheckResult",
    "ClaimResult",
    "Edge",
    "Emitted",
    "EnvironmentFault",
    "Event",
    "Finding",
    "FormalizeResult",
    "Formalized",
    "GateFinding",
    "GateResult",
    "GraphView",
    "HoleResult",
    "InputError",
    "JobRecord",
    "Match",
    "Measure",
    "Mutant",
    "NodeView",
    "Overview",
    "Problem",
    "Progress",
    "RunRecord",
    "RunResult",
    "Schedule",
    "SorrylessError",
    "StepEdge",
    "StepResult",
    "TargetResult",
    "Tool",
    "Warmed",
    "Why",
    "answer",
    "check",
    "check_batch",
    "doctor",
    "formalize",
    "gate",
    "gate_accept",
    "gate_affected",
    "gate_claims",
    "gate_emit",
    "gate_init",
    "gate_plan",
    "gate_warm",
    "gate_why",
    "golf",
    "graph",
    "jobs",
    "list_targets",
    "log",
    "prove",
    "read_candidates",
    "refute",
    "repair",
    "report_html",
    "search",
    "setup",
    "sorrydb_answers",
    "sorrydb_records",
    "status",
    "stop_job",
    "tools",
    "watch",
]
