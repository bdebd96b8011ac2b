"""What a tool is. Its class's docstring and fields are what a model reads."""

from abc import abstractmethod

from pydantic import BaseModel

from sorryless.errors import InputError, first_line
from sorryless.keys import scrubbed
from sorryless.lean.connection import WorkerFault
from sorryless.llm.assignment import Failure
from sorryless.prover.model.missing_imports import missing_imports
from sorryless.prover.model.workbench import ToolContext, Unusable, Workbench


class Action(BaseModel):
    @abstractmethod
    def perform(self, bench: Workbench) -> str: ...


class LeanAction(Action):
    def perform(self, bench: Workbench) -> str:
        return bench.run(self.run)

    @abstractmethod
    def run(self, context: ToolContext) -> str: ...


def perform(bench: Workbench, action: Action) -> str:
    """What goes wrong with the model's own text is its answer, and no fault of the job."""
    try:
        result = action.perform(bench)
    except (Unusable, InputError) as refusal:
        result = Failure(refusal)
    except WorkerFault as fault:
        result = Failure(f"Lean says: {fault}")
    given = scrubbed(action.model_dump_json(exclude_defaults=True))
    bench.log("tool", f"{type(action).__name__}: {first_line(result)}", arguments=given)
    if hints := [*missing_imports(bench, given.replace("\\n", " "), result)]:
        return type(result)("\n".join([result, *hints]))
    return result
