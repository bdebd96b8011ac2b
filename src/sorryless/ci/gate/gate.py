"""The gate: every check, in order, and the baseline that it is held to."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from sorryless.ci.findings import CHECKS, Affected, Check, GateFinding, GateResult, StepResult
from sorryless.ci.gate import budgets
from sorryless.ci.gate.affected import affected_by
from sorryless.ci.gate.baseline import (
    FORMAT,
    LOCK_FILE,
    Baseline,
    BaselineEntry,
    baseline_from,
    load_baseline,
)
from sorryless.ci.gate.claims import check_claims
from sorryless.ci.gate.comparing import ACCEPT, BaselineComparison
from sorryless.ci.gate.inspection import AuditedProject
from sorryless.ci.gate.migration import migrated
from sorryless.ci.policy import Policy, load_policy, loosenings, policy_from
from sorryless.ci.steps.derived import DerivedFiles
from sorryless.ci.steps.runner import StepRunner
from sorryless.ci.steps.schedule import schedule
from sorryless.ci.steps.untouched import untouched
from sorryless.errors import InputError
from sorryless.project.workspace import Workspace
from sorryless.settings import SETTINGS_FILE
from sorryless.source.writer import save
from sorryless.system import git


class Gate:
    """The checks of one project, against its baseline and policy.

    With `since`, it is held to those of that revision too. Whatever is wrong with the
    configuration is raised at once, before anything is built.
    """

    def __init__(
        self, workspace: Workspace, since: str | None = None, policy: Policy | None = None
    ) -> None:
        self._workspace = workspace
        self._policy = policy or load_policy(workspace.root)
        self._plan = schedule(self._policy.steps, workspace.root)
        self._baseline = load_baseline(workspace.root)
        self._since = git.Revision(workspace.root, since) if since is not None else None
        self._old_policy, self._old_baseline = self._policy, None
        if self._since and (lock := self._since.text(LOCK_FILE)) is not None:
            settings = self._since.text(SETTINGS_FILE) or ""
            self._old_policy = policy_from(settings, f"{since}:{SETTINGS_FILE}")
            self._old_baseline = baseline_from(lock, f"{since}:{LOCK_FILE}")

    @cached_property
    def seen(self) -> AuditedProject:
        return AuditedProject(self._workspace, self._policy)

    def check(self) -> GateResult:
        policy, seen = self._policy, self.seen
        findings = [*seen.faults, *self._against_baselines(), *budgets.timeout_findings(policy)]
        findings += DerivedFiles(self._workspace.root, policy).drift()
        if not seen.is_whole:
            idle = [StepResult(step.id, "not run", "", "the build failed") for step in policy.steps]
            return self._result(findings, idle)
        findings += budgets.heartbeat_findings(self._workspace, policy, seen.declarations)
        claimed = self._claims(plant=True, mutate=policy.options.survivors == "block")
        steps = self._run_steps(None, self._untouched_steps())
        baseline, older = self._baseline or Baseline(), self._old_baseline or Baseline()
        findings += budgets.count_findings(
            policy, steps, baseline, older, is_strict=self._is_strict
        )
        return self._result(findings, steps, claimed)

    def check_and_fix(self, patch: str) -> GateResult:
        from sorryless.ci.gate.fixing import patch_for

        if Path(patch).is_dir() or not Path(patch).absolute().parent.is_dir():
            raise InputError(f"--fix {patch}: a patch cannot be written there")
        result = self.check()
        Path(patch).write_bytes(patch_for(self._workspace, result.findings).encode())
        return replace(result, written=(patch,))

    def claims(self, *, perturb: bool) -> GateResult:
        if (perturb or self._since or not self._all_claims) and not self.seen.is_whole:
            return self._result(self.seen.faults)
        if not self._all_claims:
            text = "there are no claims, so nothing was checked"
            return self._result([self._policy.finding("claim", "claims", text)])
        # A module that was not read may have claims of its own.
        unread = [replace(f, blocking=False) for f in self.seen.faults if f.check == "build"]
        return self._result(unread, claimed=self._claims(plant=perturb, mutate=perturb))

    def affected(self) -> Affected:
        assert self._since is not None
        pins, seen = self._policy.options.pins, self.seen
        older = migrated(self._old_baseline or Baseline(), seen)
        found = affected_by(self._workspace, self._since, seen, older, pins)
        if not seen.is_whole:
            found = replace(found, everything=True, reason="the project does not build")
        # A claim that the audit has not seen is missing, or in a dependency, and is always chosen.
        safe = set() if found.everything else seen.by_name.keys() - set(found.declarations)
        claims = (name for names in self._all_claims.values() for name in names)
        return replace(found, claims=tuple(name for name in claims if name not in safe))

    def accept(self, *, loosen: bool) -> GateResult:
        """Writes the baseline. What it would not take in is in the findings."""
        if (seen := self.seen).faults:
            return replace(self._result(seen.faults), ok=False)
        old = migrated(self._baseline or Baseline(), seen)
        counting = [step.id for step in self._policy.steps if step.ceiling is not None]
        needed = [other for step in counting for other in self._plan.ancestors(step)]
        steps = self._run_steps({*counting, *needed})
        counts = {step: old.counts[step] for step in counting if step in old.counts}
        for step, count in budgets.counts_of(self._policy, steps).items():
            if count is not None:
                counts[step] = count if loosen else min(count, counts.get(step, count))
        debts = {(f.check, f.name): f for f in seen.debts() if f.blocking}
        comparison = BaselineComparison(old, seen, self._workspace.settings.allow_axiom)
        if loosen:
            entries = [(d.name, BaselineEntry.of(d)) for d in seen.declarations]
            new = Baseline(entries, set(debts), counts, old.is_strict)
        else:
            new = Baseline(
                [*comparison.tightened()], old.known & debts.keys(), counts, old.is_strict
            )
        refused = [] if loosen else [finding for finding in comparison.worse() if finding.blocking]
        refused += [finding for key, finding in debts.items() if key not in new.known]
        if new.rendered() == old.text:
            return self._result(refused, steps)
        save(self._workspace.root / LOCK_FILE, new.rendered().encode())
        return replace(self._result(refused, steps), written=(LOCK_FILE,))

    @cached_property
    def _all_claims(self) -> dict[str, tuple[str, ...]]:
        """By entry, with those in the source. One that the change has dropped is still checked."""
        claims = dict(self._policy.claims)
        for entry, names in (*self._old_policy.claims.items(), *self.seen.claims().items()):
            if more := [n for n in names if not any(n in kept for kept in claims.values())]:
                claims[entry] = (*claims.get(entry, ()), *more)
        return claims

    @property
    def _is_strict(self) -> bool:
        chosen = self._policy.options.strict
        return bool(self._baseline and self._baseline.is_strict) if chosen is None else chosen

    def _against_baselines(self) -> Iterator[GateFinding]:
        if self._baseline is None:
            text = f"there is no {LOCK_FILE}; run `sorryless ci init`, and commit it"
            yield GateFinding("baseline", LOCK_FILE, LOCK_FILE, 1, text)
            return
        if self._baseline.format != FORMAT:
            text = f"{LOCK_FILE} has an earlier format, which protects less; {ACCEPT}"
            yield GateFinding("baseline", LOCK_FILE, LOCK_FILE, 2, text, blocking=False)
        baseline = migrated(self._baseline, self.seen)
        comparison = BaselineComparison(baseline, self.seen, self._workspace.settings.allow_axiom)
        yield from (*self.seen.broken_proofs(baseline), *comparison.worse())
        yield from comparison.stale(is_strict=self._is_strict)
        known = baseline.known
        if self._old_baseline:
            older = migrated(self._old_baseline, self.seen)
            yield from BaselineComparison(older, self.seen, self._old_policy.allowed_axioms).worse()
            for name, change in loosenings(self._old_policy, self._policy):
                yield self._policy.finding("baseline", name, f"the change {change}")
            known = known & older.known
        debts = self.seen.debts()
        yield from (finding for finding in debts if (finding.check, finding.name) not in known)
        if self.seen.is_whole:
            for check, name in sorted(baseline.known - {(f.check, f.name) for f in debts}):
                text = f"{name} is no {check} finding now; {ACCEPT}"
                # An earlier release may have reported it wrongly, so it need not be progress.
                is_due = self._is_strict and self._baseline.format == FORMAT
                yield baseline.finding("baseline", name, text, is_due)

    def _claims(self, *, plant: bool, mutate: bool) -> GateResult:
        workspace, policy = self._workspace, self._policy
        chosen = self.affected().claims if self._since and self._all_claims else None
        claims = {
            entry: wanted
            for entry, names in self._all_claims.items()
            if (wanted := [name for name in names if chosen is None or name in chosen])
        }
        results, unwired = check_claims(workspace, claims, plant=plant)
        findings = [
            self._about_claim("claim", result.name, f"FAIL {result.name}: {result.reason}")
            for result in results
            if not result.passed
        ]
        for name, outcome in unwired.items():
            text = f"{name}, planted false, does not go red as it should: {outcome}"
            findings.append(self._about_claim("perturb", name, text))
        result = GateResult(True, tuple(findings), claims=tuple(results))
        if not mutate or not claims:
            return result
        from sorryless.ci.mutants.mutator import Mutator

        passed = (r.name for r in results if r.passed and r.name in self.seen.by_name)
        mutator = Mutator(workspace, policy, [self.seen.by_name[name] for name in passed])
        mutants = tuple(mutator.mutants())
        if not mutants:
            text = "no definition beneath the claims has a mutant, so nothing was checked"
            findings.append(policy.finding("perturb", "claims", text))
        return replace(result, findings=(*findings, *mutator.findings), mutants=mutants)

    def _about_claim(self, check: Check, name: str, text: str) -> GateFinding:
        if declared := self.seen.by_name.get(name):
            return declared.finding(check, text)
        return self._policy.finding(check, name, text)

    def _untouched_steps(self) -> dict[str, str]:
        """Each step that need not run, with the reason."""
        if not (self._since and self._old_baseline and self._policy.steps):
            return {}
        idle = untouched(self._policy, self._old_policy, self._since)
        return dict.fromkeys(idle, f"nothing that it reads has changed since {self._since.name}")

    def _run_steps(
        self, only: Collection[str] | None, skipped: Mapping[str, str] | None = None
    ) -> list[StepResult]:
        env = self._workspace.project.toolchain.env
        return StepRunner(self._policy, self._plan, self._workspace.root, env).run(only, skipped)

    def _step_findings(self, results: Iterable[StepResult]) -> Iterator[GateFinding]:
        blocking = {step.id: step.blocking for step in self._policy.steps}
        for result in results:
            if ending := {"failed": "failed", "not run": "was not run"}.get(result.status):
                text = f"the step {result.id} {ending}: {result.message}"
                yield self._policy.finding("step", result.id, text, blocking[result.id])

    def _result(
        self,
        findings: Iterable[GateFinding],
        steps: Sequence[StepResult] = (),
        claimed: GateResult | None = None,
    ) -> GateResult:
        """Services show only the first few findings, so they are ranked, with causes first."""
        claimed = claimed or GateResult(True)
        advice = set(self._policy.options.advice) & set(self._old_policy.options.advice)
        unique: dict[GateFinding, GateFinding] = {}
        for finding in (*findings, *self._step_findings(steps), *claimed.findings):
            # Both baselines may say the same, though of lines that differ.
            key = replace(finding, line=0) if finding.file == LOCK_FILE else finding
            unique.setdefault(key, finding)
        shown = [replace(f, blocking=False) if f.check in advice else f for f in unique.values()]
        return replace(
            claimed,
            ok=not any(finding.blocking for finding in shown),
            findings=tuple(sorted(shown, key=lambda f: (not f.blocking, CHECKS.index(f.check)))),
            declarations=len(self.seen.declarations) if "seen" in vars(self) else 0,
            steps=tuple(steps),
            prefix=git.prefix_of(self._workspace.root),
        )
