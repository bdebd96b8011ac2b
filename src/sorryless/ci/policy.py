"""The one model of the pipeline: `ci`, `[[step]]` and `[[claims]]` in `sorryless.toml`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from sorryless.ci.findings import Check, GateFinding
from sorryless.errors import InputError, in_sentence
from sorryless.lean.lake import is_lake_root
from sorryless.settings import SETTINGS_FILE, Count, Seconds, Words, parsed, read_text

DEFAULT_PINS = ("lean-toolchain", "lake-manifest.json")
DEFAULT_WORKFLOW = ".github/workflows/sorryless.yml"

Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$")]
Command = Annotated[tuple[Text, ...], Field(min_length=1)]


class _PolicyTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Condition(_PolicyTable):
    """The `when` of a step."""

    value: Text
    equals: Text | None = None
    differs: Text | None = None

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if (self.equals is None) == (self.differs is None):
            raise ValueError("give either `equals` or `differs`")
        return self

    @property
    def other(self) -> str:
        return self.equals if self.equals is not None else self.differs or ""


class UserStep(_PolicyTable):
    """A `[[step]]` table. If it leaves out `reads` or `writes`, that may be anything."""

    id: str = Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_-]*$")
    run: Command
    reads: tuple[Text, ...] | None = None
    writes: tuple[Text, ...] | None = None
    timeout: Seconds | None = None
    blocking: bool = True
    for_each: Annotated[tuple[Text, ...], Field(min_length=1)] | None = None
    when: Condition | None = None
    ceiling: int | None = Field(default=None, ge=0, strict=True)

    @property
    def items(self) -> Sequence[str | None]:
        """What `${item}` stands for in each iteration. A step that is no loop has one."""
        return self.for_each or [None]


class ClaimGroup(_PolicyTable):
    entry: Name
    names: tuple[Name, ...] = Field(min_length=1)


class GateOptions(_PolicyTable):
    """The `ci` table."""

    build: tuple[Name, ...] = ()
    """Lake's targets. With none, its default ones."""
    pins: tuple[Name, ...] = DEFAULT_PINS
    fetch: tuple[Command, ...] = ()
    timeout: Seconds = 7200
    step_ceiling: Seconds = 3600
    workflow: Text | None = None
    """The shim. With None it is checked if it is in its usual place, and with "" it is not."""
    install: Name | None = None
    advice: tuple[Check, ...] = ()
    strict: bool | None = None
    """Whether progress is red until it is accepted. With None, as the baseline has it."""
    blueprint: Name | None = None
    survivors: Literal["advice", "block"] = "advice"
    mutants: Count = 60
    mutant_time: Seconds = 10
    heartbeats: dict[str, Count] = {}


class Policy(_PolicyTable):
    """All that the gate reads in `sorryless.toml`. `text` is kept to find lines in."""

    model_config = ConfigDict(extra="ignore")

    options: GateOptions = Field(default_factory=GateOptions, alias="ci")
    steps: tuple[UserStep, ...] = Field((), alias="step")
    claim_groups: tuple[ClaimGroup, ...] = Field((), alias="claims")
    allowed_axioms: Words = Field((), alias="allow_axiom")
    text: str

    @cached_property
    def claims(self) -> dict[str, tuple[str, ...]]:
        """The names that are claimed, by their entry module."""
        claims: dict[str, tuple[str, ...]] = {}
        for group in self.claim_groups:
            names = (*claims.get(group.entry, ()), *group.names)
            claims[group.entry] = tuple(dict.fromkeys(names))
        return claims

    def finding(self, check: Check, name: str, message: str, blocking: bool = True) -> GateFinding:
        """A finding at the line of the file where `name` stands."""
        quoted = rf"""["']{re.escape(name)}["']"""
        patterns = rf"\bid\s*=\s*{quoted}", quoted, rf"(?m)^[^#\n]*\b{re.escape(name)}\b"
        found = next(filter(None, (re.search(p, self.text) for p in patterns)), None)
        line = self.text.count("\n", 0, found.end() if found else 0) + 1
        return GateFinding(check, name, SETTINGS_FILE, line, message, blocking)

    def seconds_for(self, step: UserStep) -> float:
        return min(step.timeout or self.options.step_ceiling, self.options.step_ceiling)


def root_around(path: Path, *, needs_lake: bool) -> Path:
    """The nearest folder with a lakefile or a `sorryless.toml`."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    place = path.resolve()
    for folder in (place, *place.parents):
        if is_lake_root(folder):
            return folder
        if (folder / SETTINGS_FILE).is_file():
            if needs_lake:
                raise InputError(f"{folder} has no lakefile, and the gate is for Lake projects")
            return folder
    raise InputError(f"no Lake project around {place}")


def load_policy(root: Path) -> Policy:
    return policy_from(read_text(root / SETTINGS_FILE), str(root / SETTINGS_FILE))


def policy_from(text: str, origin: str) -> Policy:
    table = {key.replace("-", "_"): value for key, value in parsed(text, origin).items()}
    try:
        policy = Policy.model_validate(table | {"text": text})
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(p + 1 if isinstance(p, int) else p) for p in problem["loc"])
        is_unknown = problem["type"] == "extra_forbidden"
        cause = "no such key" if is_unknown else in_sentence(problem["msg"])
        if place.endswith(".run"):
            cause += "; it is a list of arguments, and no shell reads it"
        raise InputError(f"{origin}: {place}: {cause}") from None
    for name, count in Counter(step.id.lower() for step in policy.steps).items():
        if count > 1:
            raise InputError(f"{origin}: two steps have the id {name}")
    return policy


def loosenings(old: Policy, new: Policy) -> Iterator[tuple[str, str]]:
    """Each way in which the new policy asks for less: what it is about, and what has changed."""
    was, now = old.options, new.options
    for glob in sorted(set(new.allowed_axioms) - set(old.allowed_axioms)):
        yield glob, f"allows the axioms {glob}"
    for check in sorted(set(now.advice) - set(was.advice)):
        yield check, f"makes the check {check} advice"
    claimed = {name for names in new.claims.values() for name in names}
    for name in (name for names in old.claims.values() for name in names if name not in claimed):
        yield name, f"drops the claim {name}"
    for name, most in was.heartbeats.items():
        if now.heartbeats.get(name, most + 1) > most:
            yield name, f"raises or drops the ceiling on the heartbeats of {name}"
    has_fewer_mutants = now.survivors != "block" or now.mutants < was.mutants
    for key, is_looser in {
        "step_ceiling": now.step_ceiling > was.step_ceiling,
        "survivors": was.survivors == "block" and has_fewer_mutants,
        "strict": now.strict != was.strict and (now.strict is False or bool(was.strict)),
        "workflow": bool(was.workflow) and not now.workflow,
        "blueprint": now.blueprint != was.blueprint and was.blueprint is not None,
    }.items():
        if is_looser:
            yield key, f"asks less of ci.{key}"
    steps = {step.id: step for step in new.steps}
    for step in old.steps:
        if change := step.blocking and _loosening(step, steps.get(step.id)):
            yield step.id, f"{change} the step {step.id}"


def _loosening(old: UserStep, new: UserStep | None) -> str | None:
    if new is None or not new.blocking:
        return "drops, or no longer blocks on,"
    if old.ceiling is not None and (new.ceiling is None or new.ceiling > old.ceiling):
        return "raises or drops the ceiling of"
    has_lost_items = not set(old.for_each or ()) <= set(new.for_each or ())
    if (new.run, new.when or old.when) != (old.run, old.when) or has_lost_items:
        return "changes what is run by"
    return None
