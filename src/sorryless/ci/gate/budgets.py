"""Ceilings: on the time-outs of steps, on heartbeats, and on the counts that steps print."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sorryless.ci.findings import GateFinding, StepResult
from sorryless.ci.gate.baseline import Baseline
from sorryless.ci.gate.comparing import ACCEPT
from sorryless.ci.gate.declarations import Declared
from sorryless.ci.policy import Policy
from sorryless.errors import InputError
from sorryless.lean.connection import WorkerFault
from sorryless.project.workspace import Workspace


def timeout_findings(policy: Policy) -> Iterator[GateFinding]:
    ceiling = policy.options.step_ceiling
    for step in policy.steps:
        if step.timeout is None or step.timeout > ceiling:
            text = f"the step {step.id} needs a `timeout` of at most {ceiling:g} s"
            yield policy.finding("budget", step.id, text)


def heartbeat_findings(
    workspace: Workspace, policy: Policy, declarations: Sequence[Declared]
) -> Iterator[GateFinding]:
    ceilings, by_file = policy.options.heartbeats, defaultdict(list)
    for declared in declarations:
        if declared.name in ceilings:
            by_file[declared.file].append(declared)
    for name in sorted(ceilings.keys() - {declared.name for declared in declarations}):
        yield policy.finding("budget", name, f"{name} has a ceiling on heartbeats, but is gone")
    for file, own in by_file.items():
        path = workspace.root / file
        try:
            found = workspace.snapshot(path).declarations.values()
        except (InputError, WorkerFault) as error:
            yield own[0].finding("budget", f"the heartbeats in {file} cannot be counted: {error}")
            continue
        spent = {constant: d.heartbeats for d in found if not d.errors for constant in d.constants}
        for declared in own:
            count, most = spent.get(declared.built.constant), ceilings[declared.name]
            if count is None or count > most:
                text = f"takes {count} heartbeats" if count else "cannot be measured"
                yield declared.finding("budget", f"{declared.name} {text}; its ceiling is {most}")


def counts_of(policy: Policy, results: Sequence[StepResult]) -> dict[str, int | None]:
    """The count of each step with a ceiling that has passed. None if it printed something else."""
    counting = {step.id for step in policy.steps if step.ceiling is not None}
    outputs = {r.id: r.output.strip() for r in results if r.id in counting and r.status == "passed"}
    return {step: int(text) if text.isdecimal() else None for step, text in outputs.items()}


def count_findings(
    policy: Policy,
    results: Sequence[StepResult],
    baseline: Baseline,
    older: Baseline,
    *,
    is_strict: bool,
) -> Iterator[GateFinding]:
    steps = {step.id: step for step in policy.steps if step.ceiling is not None}
    for name in sorted(baseline.counts.keys() - steps.keys()):
        yield baseline.finding("budget", name, f"{name} has a ceiling, but is gone; {ACCEPT}")
    for name, count in counts_of(policy, results).items():
        step, kept = steps[name], baseline.counts.get(name)
        ceilings = step.ceiling, kept, older.counts.get(name)
        most = min(ceiling for ceiling in ceilings if ceiling is not None)
        if count is None or count > most:
            text = "no count" if count is None else count
            message = f"the step {name} prints {text}; its ceiling is {most}"
            yield policy.finding("budget", name, message, step.blocking)
        elif count < most:
            message = f"the step {name} is down to {count}; {ACCEPT} to keep it so"
            yield policy.finding(
                "baseline", name, message, is_strict and step.blocking and kept is not None
            )
