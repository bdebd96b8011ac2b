"""The loop with a model: it replies, its tools are run, and it is told what came of them."""

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)

from sorryless.keys import scrubbed
from sorryless.llm.assignment import Assignment, Caller, run_tool
from sorryless.llm.provider import Provider


class Chat:
    """A model as an assistant. Each assignment is a conversation of its own."""

    is_agent = False

    def __init__(self, provider: Provider, reply_tokens: int) -> None:
        self._provider = provider
        self._reply_tokens = reply_tokens

    def work(self, assignment: Assignment, caller: Caller) -> None:
        """History is only ever added to, so each request starts with the bytes of the last."""
        limit = min(assignment.reply_tokens or self._reply_tokens, self._reply_tokens)
        history: list[ModelMessage] = []
        if not self._provider.takes_tools:
            for shown, said in assignment.examples:
                history += [ModelRequest([UserPromptPart(shown)]), ModelResponse([TextPart(said)])]
        parts: list[ModelRequestPart] = [UserPromptPart(assignment.prompt)]
        for turn in range(assignment.turns):
            if turn and (remark := assignment.aside()):
                parts.append(UserPromptPart(remark))
            history.append(ModelRequest(parts, instructions=assignment.instructions))
            reply = self._provider.ask(history, assignment.tools, limit, caller)
            history.append(reply)
            parts = _answers(assignment, reply)
            if assignment.is_over():
                return


def _answers(assignment: Assignment, reply: ModelResponse) -> list[ModelRequestPart]:
    if not reply.tool_calls:
        return [UserPromptPart(assignment.on_text(scrubbed(reply.text or "")))]
    parts: list[ModelRequestPart] = []
    for call in reply.tool_calls:
        if not assignment.is_over():
            result = run_tool(assignment.tools, call.tool_name, call.args_as_dict())
            parts.append(ToolReturnPart(call.tool_name, result, call.tool_call_id))
    return parts
