"""Each option, declared once for both the keywords of the API and the flags of the command."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Annotated, Any, TypedDict, TypeVar, cast, get_args, get_type_hints

from sorryless.results import Listener

F = TypeVar("F", bound=Callable[..., object])

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
Names = str | Iterable[str]


@dataclass(frozen=True)
class Flag:
    """How an option is given. `name` is the flag's, and the setting's, if that is not its own."""

    kind: Any
    metavar: str | None
    help: str
    name: str | None = None
    setting: str | None = None
    """Where the flag's name is another setting's."""


def _many(name: str, metavar: str, text: str) -> Flag:
    return Flag(list[str], metavar, text, name)


def _switch(text: str) -> Flag:
    return Flag(bool, None, text)


class Basics(TypedDict, total=False):
    """What every function that starts Lean takes."""

    lean: Annotated[PathLike | None, Flag(Path, "DIR", "The root of the Lean toolchain to use.")]
    ignore_pin: Annotated[bool | None, _switch("Go on where the Lean found is not the pinned one.")]
    progress: Listener | None


class Surveying(Basics, total=False):
    jobs: Annotated[
        int | None, Flag(int, "N", "Workers at once. The default is one for each core.")
    ]


class Limits(Surveying, total=False):
    theorems: Annotated[Names, _many("theorem", "NAME", "Work on this declaration only.")]
    time: Annotated[float | None, Flag(float, "S", "Seconds for the whole run.")]
    theorem_time: Annotated[
        float | None, Flag(float, "S", "CPU seconds for each target. The default is 30.")
    ]


class Axioms(Basics, total=False):
    allow_axioms: Annotated[
        Names,
        _many("allow_axiom", "GLOB", "Allow these axioms besides Lean's three standard ones."),
    ]


class Judging(Axioms, total=False):
    timeout: Annotated[
        float | None, Flag(float, "S", "Seconds for each candidate. The default is 30.")
    ]


class Models(Basics, total=False):
    """The model to use, and the caps on it."""

    model: Annotated[
        str | None,
        Flag(str, "NAME", "provider:name, agent:NAME, or a model of the --base-url server."),
    ]
    base_url: Annotated[
        str | None, Flag(str, "URL", "A Chat Completions server, such as one on localhost.")
    ]
    effort: Annotated[
        str | None,
        Flag(str, "LEVEL", "How hard models think: minimal, low, medium, high, xhigh, max."),
    ]
    reviewer_model: Annotated[str | None, Flag(str, "NAME", "The model to audit and advise.")]
    max_cost: Annotated[float | None, Flag(float, "USD", "Never spend more than this.")]
    max_calls: Annotated[int | None, Flag(int, "N", "Never make more calls to models.")]
    max_tokens: Annotated[int | None, Flag(int, "N", "Never use more tokens, in and out.")]


class Reading(Models, total=False):
    sources: Annotated[
        Names, _many("source", "PLACE", "A file, PDF, https page or repository for models to read.")
    ]


class Auditing(Limits, Reading, total=False):
    """Those of `audit`."""


class Options(Limits, Axioms, Reading, total=False):
    """Those of `prove`, `repair` and `golf`."""

    strategies: Annotated[
        Names,
        _many(
            "strategy", "NAME", "Only automation, library, invention, refutation, model or planner."
        ),
    ]
    unconditional: Annotated[
        bool | None, _switch("Write no proof that rests on an open declaration.")
    ]
    keep_sketches: Annotated[
        bool | None, _switch("Write an unfinished proof with its open lemmas.")
    ]
    research: Annotated[
        bool | None, _switch("Search four times as long. With a model, plan again until a cap.")
    ]
    errors_first: Annotated[
        bool | None, _switch("Repair the proofs that fail, and then fill the holes.")
    ]
    audit: Annotated[
        str | None,
        Flag(
            str,
            "file|project",
            "What to check after writing. The default is file for FILE:LINE, and else project.",
            setting="audit_scope",
        ),
    ]
    dry_run: Annotated[bool, _switch("Edit nothing, and print a diff.")]
    theorem_cost: Annotated[
        float | None, Flag(float, "USD", "Never spend more than this on one target.")
    ]
    theorem_calls: Annotated[
        int | None, Flag(int, "N", "Calls to models for one target. The default is 200.")
    ]
    light_model: Annotated[str | None, Flag(str, "NAME", "The model for helper lemmas.")]
    strong_model: Annotated[
        str | None, Flag(str, "NAME", "The model for what the main one struggles with.")
    ]
    planner_model: Annotated[str | None, Flag(str, "NAME", "The model to plan.")]
    web_search: Annotated[
        bool | None, _switch("Let the planner search the web, through its provider.")
    ]
    cluster: Annotated[str | None, Flag(str, "ADDRESS", "Search on this Dask scheduler's workers.")]


@cache
def flags_of(options: type) -> dict[str, Flag]:
    """By keyword."""
    hints = get_type_hints(options, include_extras=True)
    return {
        keyword: hint.__metadata__[0] for keyword, hint in hints.items() if keyword != "progress"
    }


FLAGS = flags_of(Options) | flags_of(Judging)


def with_keywords(function: F) -> F:
    """For a function of `**options`: shows each in its signature, and refuses any other."""
    *own, rest = (signature := inspect.signature(function)).parameters.values()
    hints = get_type_hints(get_args(rest.annotation)[0])
    keywords = [
        rest.replace(name=name, kind=rest.KEYWORD_ONLY, default=None, annotation=hint)
        for name, hint in hints.items()
    ]
    signature = signature.replace(parameters=[*own, *keywords])

    @wraps(function)
    def checked(*args: object, **given: object) -> object:
        signature.bind(*args, **given)
        return function(*args, **given)

    vars(checked)["__signature__"] = signature
    return cast(F, checked)


def settings_in(options: Mapping[str, Any]) -> dict[str, object]:
    """The options that are settings, under the settings' names. One that was not given is None."""
    found: dict[str, Any] = {}
    for keyword in options.keys() & FLAGS.keys() - {"theorems", "dry_run"}:
        flag, value = FLAGS[keyword], options[keyword]
        found[flag.setting or flag.name or keyword] = (
            as_names(value) or None if flag.name else value
        )
    if sources := found.get("source"):
        found["source"] = [s if "://" in s else str(Path(s).absolute()) for s in sources]
    return found


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def as_names(names: Names | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())
