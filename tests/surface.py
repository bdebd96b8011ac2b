"""What programs can rely on: names, keywords, fields, flags, settings and tools, as plain data.

`python tests/surface.py` prints it, which is how a release's `surface.json` is made.
"""

import dataclasses
import inspect
import json
import tempfile
import typing

import typer.main

import sorryless
from sorryless.cli.main import app
from sorryless.settings import AgentEntry, ModelEntry, Settings


def function(value):
    """Its positional parameters in order, and every keyword with its default."""
    positional, keywords = [], {}
    for name, parameter in inspect.signature(value).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = typing.get_args(parameter.annotation)
            keywords |= dict.fromkeys(typing.get_type_hints(options), "optional")
            continue
        if parameter.kind is not parameter.KEYWORD_ONLY:
            positional.append(name)
        keywords[name] = "required" if parameter.default is parameter.empty else "optional"
    return {"positional": positional, "keywords": keywords}


def record(value):
    """The fields of a result are those of the JSON too."""
    fields = [f.name for f in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    members = {name: "there" for name in vars(value) if not name.startswith("_")}
    return {"positional": fields, "members": members, "bases": value.__bases__[0].__name__}


def command(value):
    flags = {}
    for parameter in (p for p in value.params if p.param_type_name == "option"):
        shape = "switch" if parameter.is_flag else "many" if parameter.multiple else "one"
        hint = typing.get_type_hints(value.callback).get(parameter.name)
        is_choice = typing.get_origin(hint) is typing.Literal
        choices = dict.fromkeys(typing.get_args(hint), "there") if is_choice else {}
        flags |= {flag: {"shape": shape, "choices": choices} for flag in parameter.opts}
    return {
        "positional": [p.name for p in value.params if p.param_type_name == "argument"],
        "flags": flags,
        "commands": {
            name: command(inner) for name, inner in getattr(value, "commands", {}).items()
        },
    }


def tool(value):
    arguments = value.schema["properties"]
    required = value.schema.get("required", ())
    keywords = {name: "required" if name in required else "optional" for name in arguments}
    types = {name: argument.get("type") for name, argument in arguments.items()}
    return {"description": value.description, "keywords": keywords, "types": types}


def surface():
    public = {name: getattr(sorryless, name) for name in sorryless.__all__}
    with tempfile.TemporaryDirectory() as folder, sorryless.tools(folder) as tools:
        served = {value.name: tool(value) for value in tools}
    return {
        "functions": {n: function(v) for n, v in public.items() if not inspect.isclass(v)},
        "types": {n: record(v) for n, v in public.items() if inspect.isclass(v)},
        "command": command(typer.main.get_command(app)),
        "settings": {
            model.__name__: {
                name: repr(field.default) for name, field in model.model_fields.items()
            }
            for model in (Settings, ModelEntry, AgentEntry)
        },
        "tools": served,
    }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
