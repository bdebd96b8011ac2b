"""Running the user's steps, wave by wave."""

import os
import subprocess
import tempfile
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO

from sorryless.ci.findings import StepResult
from sorryless.ci.policy import Policy, UserStep
from sorryless.ci.steps.schedule import Schedule, filled, sources, stand_ins
from sorryless.deadline import Deadline, Stopped
from sorryless.errors import EnvironmentFault
from sorryless.keys import scrubbed
from sorryless.system.process import POLL_SECONDS, Child, tail

_MOST_ITERATIONS_AT_ONCE = 32
_LONGEST_OUTPUT = 2**24
_TAIL_CHARACTERS = 2000


class _StepFailed(Exception):
    """One run of a step's command went wrong. The message says how."""


class StepRunner:
    """Runs the steps of a policy once, and keeps their outputs for the steps that bind them."""

    def __init__(self, policy: Policy, plan: Schedule, root: Path, env: Mapping[str, str]) -> None:
        self._policy = policy
        self._plan = plan
        self._root = root
        self._env = env
        self._steps = {step.id: step for step in policy.steps}
        self._results: dict[str, StepResult] = {}
        self._outputs: dict[str, str] = {}
        self._skipped: Mapping[str, str] = {}
        self._interrupt = Deadline()

    def run(
        self, only: Collection[str] | None = None, skipped: Mapping[str, str] | None = None
    ) -> list[StepResult]:
        """`skipped` has the steps that are not to run, each with the reason."""
        self._skipped = skipped or {}
        for wave in self._plan.waves:
            steps = [self._steps[name] for name in wave if only is None or name in only]
            with ThreadPoolExecutor(len(steps) or 1) as threads:
                try:
                    results = list(threads.map(self._run_step, steps))
                except KeyboardInterrupt:
                    self._interrupt.interrupt()
                    raise
            self._results |= {result.id: result for result in results}
        return list(self._results.values())

    def _run_step(self, step: UserStep) -> StepResult:
        if idle := self._why_idle(step):
            return idle
        at_once = _MOST_ITERATIONS_AT_ONCE if step.id in self._plan.parallel_loops else 1
        with ThreadPoolExecutor(at_once) as threads:
            ends = list(threads.map(lambda item: self._run_once(step, item), step.items))
        output = "".join(output for output, _ in ends)
        output = output.removesuffix("\n").removesuffix("\r") if output.endswith("\n") else output
        self._outputs[step.id] = output
        failure = "\n".join(failure for _, failure in ends if failure)
        shown = scrubbed(output[-_TAIL_CHARACTERS:])
        return StepResult(step.id, "failed" if failure else "passed", shown, scrubbed(failure))

    def _why_idle(self, step: UserStep) -> StepResult | None:
        if reason := self._skipped.get(step.id):
            return StepResult(step.id, "skipped", message=reason)
        statuses = {source: self._results[source].status for source in sources(step)}
        for source, status in statuses.items():
            if status in ("failed", "not run"):
                return StepResult(step.id, "not run", "", f"it binds {source}, which did not pass")
        for source in statuses:
            arms = stand_ins(step, self._steps[source], self._policy.steps)
            if all(statuses[arm] == "skipped" for arm in arms):
                return StepResult(step.id, "skipped", "", f"it binds {source}, which was skipped")
        if (when := step.when) and (when.equals is not None) != (
            self._filled(when.value, None) == self._filled(when.other, None)
        ):
            return StepResult(step.id, "skipped", message="its condition does not hold")
        return None

    def _filled(self, template: str, item: str | None) -> str:
        return filled(template, item, lambda source: self._outputs.get(source, ""))

    def _run_once(self, step: UserStep, item: str | None) -> tuple[str, str | None]:
        """Its output, and what went wrong. It prints to files, which never block."""
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            try:
                self._wait(step, [self._filled(word, item) for word in step.run], out, errors)
                failure = None
            except (_StepFailed, EnvironmentFault) as error:
                failure = f"for {item}: {error}" if item is not None else str(error)
            out.seek(0)
            output = os.fsdecode(out.read(_LONGEST_OUTPUT))
            said = tail(errors, _TAIL_CHARACTERS) or output[-_TAIL_CHARACTERS:]
        return output, failure and f"{failure}\n{said}".strip()

    def _wait(self, step: UserStep, argv: list[str], out: IO[bytes], errors: IO[bytes]) -> None:
        if any("\0" in word for word in argv):
            raise _StepFailed("it binds an output with a NUL in it, which no argument can hold")
        seconds = self._policy.seconds_for(step)
        deadline = Deadline(seconds, self._interrupt)
        child = Child(argv, cwd=self._root, env=self._env, stdout=out, stderr=errors)
        try:
            while child.process.poll() is None:
                deadline.check()
                if max(out.tell(), errors.tell()) > _LONGEST_OUTPUT:
                    raise _StepFailed(f"it printed more than {_LONGEST_OUTPUT} bytes")
                with suppress(subprocess.TimeoutExpired):
                    child.process.wait(POLL_SECONDS)
        except Stopped:
            raise _StepFailed(f"it timed out after {seconds:g} s") from None
        finally:
            child.stop()
        if child.process.returncode:
            raise _StepFailed(f"it exited with status {child.process.returncode}")
