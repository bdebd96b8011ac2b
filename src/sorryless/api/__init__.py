"""The public functions and their result types. Import them from `sorryless` itself."""

import ast
import importlib
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sorryless.api.gating import (
        gate as gate,
        gate_accept as gate_accept,
        gate_affected as gate_affected,
        gate_claims as gate_claims,
        gate_emit as gate_emit,
        gate_init as gate_init,
        gate_plan as gate_plan,
        gate_warm as gate_warm,
        gate_why as gate_why,
    )
    from sorryless.api.page import report_html as report_html, watch as watch
    from sorryless.ci.findings import (
        Affected as Affected,
        ClaimResult as ClaimResult,
        Emitted as Emitted,
        GateFinding as GateFinding,
        GateResult as GateResult,
        Mutant as Mutant,
        StepResult as StepResult,
        Warmed as Warmed,
        Why as Why,
    )
    from sorryless.ci.steps.schedule import Schedule as Schedule, StepEdge as StepEdge
    from sorryless.commands.answer import answer as answer
    from sorryless.commands.audit import audit as audit
    from sorryless.commands.check import (
        check as check,
        check_batch as check_batch,
        read_candidates as read_candidates,
    )
    from sorryless.commands.formalize import formalize as formalize
    from sorryless.commands.golf import golf as golf
    from sorryless.commands.host import keep_warm as keep_warm
    from sorryless.commands.index import Indexed as Indexed, index as index
    from sorryless.commands.machine import doctor as doctor, setup as setup
    from sorryless.commands.prove import (
        list_targets as list_targets,
        prove as prove,
        refute as refute,
    )
    from sorryless.commands.repair.command import repair as repair
    from sorryless.commands.search import search as search
    from sorryless.commands.sorrydb.command import (
        sorrydb_answers as sorrydb_answers,
        sorrydb_records as sorrydb_records,
    )
    from sorryless.commands.status import (
        graph as graph,
        jobs as jobs,
        log as log,
        status as status,
        stop_job as stop_job,
    )
    from sorryless.commands.tools.server import tools as tools
    from sorryless.commands.undo import undo as undo
    from sorryless.errors import (
        EnvironmentFault as EnvironmentFault,
        InputError as InputError,
        SorrylessError as SorrylessError,
    )
    from sorryless.llm.assignment import Tool as Tool
    from sorryless.results import (
        Answer as Answer,
        AuditedStatement as AuditedStatement,
        AuditResult as AuditResult,
        Candidate as Candidate,
        CheckResult as CheckResult,
        Finding as Finding,
        Formalized as Formalized,
        FormalizeResult as FormalizeResult,
        HintResult as HintResult,
        HoleResult as HoleResult,
        Match as Match,
        Measure as Measure,
        Problem as Problem,
        Progress as Progress,
        RunResult as RunResult,
        StuckGoal as StuckGoal,
        TargetResult as TargetResult,
        Tested as Tested,
        Undone as Undone,
        UndoResult as UndoResult,
    )
    from sorryless.store.ledger import JobRecord as JobRecord, RunRecord as RunRecord
    from sorryless.store.nodes import Edge as Edge
    from sorryless.store.store import Event as Event
    from sorryless.store.views import (
        GraphView as GraphView,
        NodeView as NodeView,
        Overview as Overview,
    )
else:
    # The imports above are the one list of what is public, and of where each name is.
    _HOMES = {
        alias.asname: node.module
        for node in ast.walk(ast.parse(Path(__file__).read_bytes()))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname
    }
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        """Each name is loaded on first use, so that the gate does not wait for the prover."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name]), name)
