"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Paths = Annotated[
    list[Path] | None,
    Argument(
        metavar="PATH",
        help="Lake projects, folders or .lean files. The default is the current project.",
        show_default=False,
    ),
]
Lean = Annotated[Path | None, Option(metavar="DIR", help="The root of the Lean toolchain to use.")]
Jobs = Annotated[
    int | None, Option(metavar="N", help="Workers at once. The default is one for each core.")
]
AllowAxiom = Annotated[
    list[str] | None,
    Option(metavar="GLOB", help="Allow these axioms besides Lean's three standard ones."),
]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on standard output.")]
Theorems = Annotated[
    list[str] | None, Option(metavar="NAME", help="Work on this declaration only.")
]
Time = Annotated[float | None, Option(metavar="S", help="Seconds for the whole run.")]
TheoremTime = Annotated[
    float | None, Option(metavar="S", help="CPU seconds for each target. The default is 30.")
]
Model = Annotated[
    str | None,
    Option(metavar="NAME", help="provider:name, agent:NAME, or a model of the --base-url server."),
]
BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="A Chat Completions server, such as one on localhost.")
]
ReviewerModel = Annotated[str | None, Option(metavar="NAME", help="The model to audit and advise.")]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Never spend more than this.")]
MaxCalls = Annotated[int | None, Option(metavar="N", help="Never make more calls to models.")]
MaxTokens = Annotated[int | None, Option(metavar="N", help="Never use more tokens, in and out.")]
