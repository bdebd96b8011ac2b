"""The gate: every check, in order, and the baseline that it is held to."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from sorryless.ci import git
from sorryless.ci.findings import Check, GateFinding, GateResult, StepResult, ranked
from sorryless.ci.gate import budgets
from sorryless.ci.gate.affected import Affected, affected_by
from sorryless.ci.gate.baseline import LOCK_FILE, Baseline, Entry, baseline_from, load_baseline
from sorryless.ci.gate.claims import check_claims
from sorryless.ci.gate.comparing import ACCEPT, Comparison
from sorryless.ci.gate.inspection import Inspection
from sorryless.ci.policy import Policy, loosenings, policy_from
from sorryless.ci.steps.drift import Derived
from sorryless.ci.steps.runner import Runner
from sorryless.ci.steps.schedule import schedule
from sorryless.project.workspace import Workspace
from sorryless.settings import SETTINGS_FILE
from sorryless.source.writer import save


@dataclass(frozen=True)
class _Earlier:
    """The gate as it was before the change."""

    policy: Policy
    baseline: Baseline


class Gate:
    def __init__(self, workspace: Workspace, policy: Policy, since: str | None = None) -> None:
        """Whatever is wrong with the configuration is raised here, before anything is built."""
        self._workspace = workspace
        self._policy = policy
        self._plan = schedule(policy.steps, workspace.root)
        self._baseline = load_baseline(workspace.root)
        self._since = git.Revision.named(workspace.root, since) if since is not None else None
        self._earlier = None
        if self._since and (lock := self._since.text(LOCK_FILE)) is not None:
            self._earlier = _Earlier(
                policy_from(self._since.text(SETTINGS_FILE) or "", f"{since}:{SETTINGS_FILE}"),
                baseline_from(lock, f"{since}:{LOCK_FILE}"),
            )

    @cached_property
    def seen(self) -> Inspection:
        return Inspection(self._workspace, self._policy)

    def check(self) -> GateResult:
        policy, seen, baseline = self._policy, self.seen, self._baseline or Baseline()
        findings = [*seen.faults, *self._against_baselines(), *budgets.timeout_findings(policy)]
        findings += Derived(self._workspace.root, policy, self._plan).drift()
        if not seen.is_whole:
            names = [step.id for step in policy.steps]
            idle = [StepResult(name, "not run", message="the build failed") for name in names]
            return self._result([*findings, *self._step_findings(idle)], GateResult(False), idle)
        findings += budgets.heartbeat_findings(self._workspace, policy, seen.declarations)
        claimed = self._claims(plant=True, mutate=policy.options.survivors == "block")
        steps = self._run_steps(None)
        older = self._earlier.baseline if self._earlier else None
        findings += [
            *self._step_findings(steps),
            *budgets.count_findings(policy, steps, baseline, older),
        ]
        return self._result(findings, claimed, steps)

    def claims(self, *, perturb: bool) -> GateResult:
        """Mutants need the audit. Claims alone need only their entries."""
        if not self._all_claims:
            text = "there are no [[claims]], so nothing was checked"
            return self._result([self._policy.finding("claim", "claims", text)])
        if (perturb or self._since) and not self.seen.is_whole:
            return self._result(self.seen.faults)
        return self._result([], self._claims(plant=perturb, mutate=perturb))

    def affected(self) -> Affected:
        assert self._since is not None
        older = self._earlier.baseline if self._earlier else None
        pins, seen = self._policy.options.pins, self.seen
        found = affected_by(self._workspace, self._since, seen.declarations, older, pins)
        if not seen.is_whole:
            found = replace(found, everything=True, reason="the project does not build")
        # A claim that the audit has not seen is missing, or in a dependency, and is always chosen.
        safe = set() if found.everything else seen.by_name.keys() - set(found.declarations)
        claims = (name for names in self._all_claims.values() for name in names)
        return replace(found, claims=tuple(name for name in claims if name not in safe))

    def accept(self, *, loosen: bool) -> GateResult:
        """Writes the baseline. What it would not take in is in the findings."""
        seen, old = self.seen, self._baseline or Baseline()
        if seen.faults:
            return replace(self._result(seen.faults), ok=False)
        counting = [step.id for step in self._policy.steps if step.ceiling is not None]
        steps = self._run_steps(
            {*counting, *(a for s in counting for a in self._plan.ancestors(s))}
        )
        counts = {step: old.counts[step] for step in counting if step in old.counts}
        for step, count in budgets.counts_of(self._policy, steps).items():
            if count is not None:
                counts[step] = count if loosen else min(count, counts.get(step, count))
        debts = {(f.check, f.name): f for f in seen.debts() if f.blocking}
        comparison = self._comparison(old, self._workspace.settings.allow_axiom)
        if loosen:
            new = Baseline([(d.name, Entry.of(d)) for d in seen.declarations], set(debts), counts)
        else:
            new = Baseline([*comparison.tightened()], old.known & debts.keys(), counts)
        refused = [] if loosen else [finding for finding in comparison.worse() if finding.blocking]
        refused += [finding for key, finding in debts.items() if key not in new.known]
        if is_new := new.rendered() != old.text:
            save(self._workspace.root / LOCK_FILE, new.rendered().encode())
        result = self._result([*refused, *self._step_findings(steps)], steps=steps)
        return replace(result, written=(LOCK_FILE,) * is_new)

    @cached_property
    def _all_claims(self) -> dict[str, tuple[str, ...]]:
        """A claim that the change has dropped is still checked."""
        claims = dict(self._policy.claims)
        for entry, names in self._earlier.policy.claims.items() if self._earlier else ():
            dropped = [n for n in names if not any(n in kept for kept in claims.values())]
            claims |= {entry: (*claims.get(entry, ()), *dropped)} if dropped else {}
        return claims

    def _comparison(self, baseline: Baseline, allowed: tuple[str, ...]) -> Comparison:
        return Comparison(baseline, self.seen.declarations, allowed, is_whole=self.seen.is_whole)

    def _against_baselines(self) -> Iterator[GateFinding]:
        if (baseline := self._baseline) is None:
            text = f"there is no {LOCK_FILE}; run `sorryless ci init`, and commit it"
            yield GateFinding("baseline", LOCK_FILE, LOCK_FILE, 1, text)
            return
        comparison = self._comparison(baseline, self._workspace.settings.allow_axiom)
        yield from (*self.seen.broken_proofs(baseline), *comparison.worse(), *comparison.stale())
        known = baseline.known
        if earlier := self._earlier:
            yield from self._comparison(earlier.baseline, earlier.policy.allowed_axioms).worse()
            for name, change in loosenings(earlier.policy, self._policy):
                yield self._policy.finding("baseline", name, f"the change {change}")
            known = known & earlier.baseline.known
        debts = self.seen.debts()
        yield from (finding for finding in debts if (finding.check, finding.name) not in known)
        if self.seen.is_whole:
            for check, name in sorted(baseline.known - {(f.check, f.name) for f in debts}):
                yield baseline.finding(
                    "baseline", name, f"{name} is no {check} finding now; {ACCEPT}"
                )

    def _claims(self, *, plant: bool, mutate: bool) -> GateResult:
        workspace, policy = self._workspace, self._policy
        chosen = self.affected().claims if self._since and self._all_claims else None
        claims = {
            entry: wanted
            for entry, names in self._all_claims.items()
            if (wanted := [name for name in names if chosen is None or name in chosen])
        }
        claimed = check_claims(workspace, claims, workspace.settings.allow_axiom, plant=plant)
        findings = [
            self._about_claim("claim", result.name, f"FAIL {result.name}: {result.reason}")
            for result in claimed.results
            if not result.passed
        ]
        for name, outcome in claimed.unwired.items():
            text = f"{name}, planted false, does not go red as it should: {outcome}"
            findings.append(self._about_claim("perturb", name, text))
        result = GateResult(True, tuple(findings), claims=tuple(claimed.results))
        if not mutate or not claims:
            return result
        from sorryless.ci.mutants.perturbing import Perturbing

        passed = (r.name for r in claimed.results if r.passed and r.name in self.seen.by_name)
        perturbing = Perturbing(workspace, policy, [self.seen.by_name[name] for name in passed])
        mutants = tuple(perturbing.mutants())
        if not mutants:
            text = "no definition beneath the claims has a mutant, so nothing was checked"
            findings.append(policy.finding("perturb", "claims", text))
        return replace(result, findings=(*findings, *perturbing.findings), mutants=mutants)

    def _about_claim(self, check: Check, name: str, text: str) -> GateFinding:
        declared = self.seen.by_name.get(name)
        return (
            declared.finding(check, text) if declared else self._policy.finding(check, name, text)
        )

    def _run_steps(self, only: Collection[str] | None) -> list[StepResult]:
        env = self._workspace.project.toolchain.env
        return Runner(self._policy, self._plan, self._workspace.root, env).run(only)

    def _step_findings(self, results: Iterable[StepResult]) -> Iterator[GateFinding]:
        blocking = {step.id: step.blocking for step in self._policy.steps}
        for result in results:
            if result.status in ("failed", "not run"):
                text = f"the step {result.id} {result.status.replace('not', 'was not')}"
                yield self._policy.finding(
                    "step", result.id, f"{text}: {result.message}", blocking[result.id]
                )

    def _result(
        self,
        findings: Iterable[GateFinding],
        claimed: GateResult | None = None,
        steps: Iterable[StepResult] = (),
    ) -> GateResult:
        claimed, root = claimed or GateResult(True), self._workspace.root
        advice = set(self._policy.options.advice)
        advice &= set(self._earlier.policy.options.advice) if self._earlier else advice
        # Both baselines may say the same, though of lines that differ.
        unique: dict[GateFinding, GateFinding] = {}
        for finding in (*findings, *claimed.findings):
            unique.setdefault(
                replace(finding, line=0) if finding.file == LOCK_FILE else finding, finding
            )
        shown = ranked(
            replace(f, blocking=False) if f.check in advice else f for f in unique.values()
        )
        return replace(
            claimed,
            ok=not any(finding.blocking for finding in shown),
            findings=shown,
            declarations=len(self.seen.declarations) if "seen" in vars(self) else 0,
            steps=tuple(steps),
            prefix=git.prefix_of(root),
        )
