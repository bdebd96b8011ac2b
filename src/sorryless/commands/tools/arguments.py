"""The tools that only the MCP server has, and the arguments that say where a tool works."""

from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from sorryless.prover.model.action import Action
from sorryless.prover.model.actions import Submit


class ListHoles(BaseModel):
    """Lists the declarations that have a `sorry`, with the goal at each."""

    file: str = Field("", description="Only this file, relative to the project's root.")
    page: int = Field(1, ge=1)


class ReadPlan(BaseModel):
    """Shows what earlier runs have settled, the open questions, and the notes on the project."""


class RunSearch(BaseModel):
    """Runs the whole built-in search on a theorem, with lemma invention. It gives a proof, a
    counterexample or where it is stuck, and writes nothing."""

    theorem: str
    file: str = ""
    seconds: float = Field(10, gt=0, le=600, description="Of CPU time.")


def at_theorem(action: type[Action]) -> type[BaseModel]:
    theorem = (
        "The declaration with a hole that you are working on, or a lemma that you have stated."
    )
    fields: dict[str, Any] = {
        "theorem": (str, Field(description=theorem)),
        "file": (
            str,
            Field("", description="Its file, where two have a declaration of that name."),
        ),
    }
    if action is Submit:
        audit = "`file` checks this file alone, and is quick. `project` builds what imports it."
        fields["audit"] = (Literal["file", "project"], Field("project", description=audit))
    return create_model(action.__name__, __base__=action, __doc__=action.__doc__, **fields)


def in_file(action: type[Action]) -> type[BaseModel]:
    scope = "The scope is that just above it. The default is the end of the file."
    return create_model(
        action.__name__,
        __base__=action,
        __doc__=action.__doc__,
        file=(str, Field(description="Relative to the project's root.")),
        theorem=(str, Field("", description=scope)),
        line=(int, Field(0, ge=0, description="In place of `theorem`.")),
    )
