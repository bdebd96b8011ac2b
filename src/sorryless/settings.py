"""Settings, from flags, then `SORRYLESS_*` variables, then `sorryless.toml`."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from sorryless.errors import InputError, in_sentence
from sorryless.keys import scrubbed

SETTINGS_FILE = "sorryless.toml"

# Tables of the settings file that describe the CI pipeline, and are no settings of a run.
_PIPELINE_TABLES = ("ci", "step", "claims")


def _split_words(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


Seconds = Annotated[float, BeforeValidator(_no_boolean), Field(gt=0, allow_inf_nan=False)]
Count = Annotated[int, BeforeValidator(_no_boolean), Field(gt=0)]
Dollars = Annotated[float, BeforeValidator(_no_boolean), Field(ge=0, allow_inf_nan=False)]
Words = Annotated[tuple[str, ...], BeforeValidator(_split_words)]
Url = Annotated[str, Field(pattern=r"^https?://\S+$")]


class ModelEntry(BaseModel):
    """What `[models."NAME"]` says of one model. Prices are for a million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    base_url: Url | None = None
    input_price: Dollars | None = None
    output_price: Dollars | None = None
    tools: bool = True
    stream: bool | None = None


class AgentEntry(BaseModel):
    """`[agents.NAME]`: the command for `--model agent:NAME`, and the keys that it may see."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    command: tuple[str, ...] = ()
    pass_env: Words = ()


class Settings(BaseModel):
    """Each field is a flag, a variable (`SORRYLESS_THEOREM_TIME`) and a key of the file."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    lean: Path | None = None
    ignore_pin: bool = False
    fetch_cache: bool = True
    time: Seconds | None = None
    theorem_time: Seconds = 30
    timeout: Seconds = 30
    jobs: Count | None = None
    max_memory: Count | None = None
    job_memory: Count = 2048
    strategy: Words = ()
    allow_axiom: Words = ()
    unconditional: bool = False
    keep_sketches: bool = False
    audit_scope: Literal["file", "project"] | None = None
    research: bool = False
    errors_first: bool = False
    confine: bool = True
    learn: bool = True
    stop_on_bug: bool = False
    log_tries: bool = False
    cluster: str | None = None

    model: str | None = None
    base_url: Url | None = None
    light_model: str | None = None
    strong_model: str | None = None
    planner_model: str | None = None
    reviewer_model: str | None = None
    max_cost: Dollars | None = None
    max_calls: Count | None = None
    max_tokens: Count | None = None
    theorem_cost: Dollars | None = None
    theorem_calls: Count = 200
    model_jobs: Count | None = None
    effort: Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    reply_tokens: Count = 8192
    max_reply_tokens: Count | None = None
    patience: Seconds = 900
    turns: Count = 16
    agent_time: Seconds = 900
    source: Words = ()
    web_search: bool = False
    audit: bool = True
    nudge: Literal["off", "log", "live"] = "live"
    route_advice: bool = False
    models: dict[str, ModelEntry] = {}
    agents: dict[str, AgentEntry] = {}

    def without_models(self) -> "Settings":
        unnamed = dict.fromkeys(
            ("model", "base_url", "light_model", "strong_model", "planner_model", "reviewer_model")
        )
        free = tuple(name for name in self.strategy if name not in ("model", "planner"))
        return self.model_copy(update={**unnamed, "strategy": free})


_TABLES: dict[str, type[BaseModel]] = {"models": ModelEntry, "agents": AgentEntry}


def load_settings(root: Path, flags: Mapping[str, object]) -> Settings:
    """The settings for the project at `root`. A flag that is None was not given."""
    variables = {name: f"SORRYLESS_{name.upper()}" for name in Settings.model_fields}
    given = [(key, value, f"{root / SETTINGS_FILE}: {key}") for key, value in _read(root).items()]
    given += [(key, os.environ[var], var) for key, var in variables.items() if os.environ.get(var)]
    given += [
        (key, value, "--" + key.removesuffix("_scope").replace("_", "-"))
        for key, value in flags.items()
        if value is not None
    ]
    try:
        return Settings.model_validate({key: value for key, value, _ in given})
    except ValidationError as error:
        problem = error.errors()[0]
        key, *inner = map(str, problem["loc"])
        origin = ".".join([{key: origin for key, _, origin in given}[key], *inner])
        if problem["type"] == "extra_forbidden":
            known = ", ".join(_TABLES.get(key, Settings).model_fields)
            raise InputError(f"{origin}: no such setting; there are {known}") from None
        value = scrubbed(repr(problem["input"]))
        raise InputError(f"{origin}: {in_sentence(problem['msg'])}, not {value}") from None


def read_text(path: Path, *, is_needed: bool = False) -> str:
    """A text file of the user's. One that is not there is empty, unless it is needed."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8; save it as UTF-8") from None
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not is_needed:
            return ""
        raise InputError(f"{path}: {error.strerror}") from None


def parsed(text: str, origin: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{origin}: {error}") from None


def first_fault(error: ValidationError) -> str:
    """Where the data is first wrong, and how."""
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    return f"{place}: {in_sentence(problem['msg'])}".removeprefix(": ")


def _read(root: Path) -> dict[str, object]:
    path = root / SETTINGS_FILE
    table = parsed(read_text(path), str(path))
    values = {key.replace("-", "_"): table[key] for key in table if key not in _PIPELINE_TABLES}
    if isinstance(values.get("lean"), str):
        values["lean"] = root / Path(values["lean"]).expanduser()
    return values


def cache_folder() -> Path:
    """Where built workers and the premise index are kept. All of it can be made again."""
    chosen = os.environ.get("SORRYLESS_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("sorryless")
