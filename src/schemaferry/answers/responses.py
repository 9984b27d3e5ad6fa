"""Finds the text and the tool calls in a provider's response: a body as parsed JSON, or an SDK's object."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from ..findings.paths import Json

Ending = Literal["complete", "truncated", "refused", "malformed"]

_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"), "truncated"),
    **dict.fromkeys(("incomplete", "budget_exceeded"), "truncated"),
    **dict.fromkeys(("refusal", "content_filter", "content_filtered", "guardrail_intervened"), "refused"),
    **dict.fromkeys(("safety", "recitation", "blocklist", "prohibited_content", "spii", "image_safety"), "refused"),
    **dict.fromkeys(("language", "model_armor"), "refused"),
    **dict.fromkeys(("malformed_function_call", "malformed_response", "unexpected_tool_call"), "malformed"),
    **dict.fromkeys(("malformed_model_output", "malformed_tool_use", "schema_enforcement_failed"), "malformed"),
}


class RawCall(NamedTuple):
    id: str | None
    name: str
    arguments: Json
    """JSON text on some providers, and parsed on others."""


class Reply(NamedTuple):
    text: str
    calls: list[RawCall]
    ending: Ending
    reason: str
    """The provider's own word for how it ended, or the text of a refusal."""


def reply_of(response: Any) -> Reply | None:
    """None if it is no provider's response."""
    for marker, has_shape, read in _READERS:
        if has_shape(_get(response, *marker)):
            return read(response)
    return None


def _get(holder: Any, *names: str) -> Any:
    """Bodies are mappings in the wire's spelling; SDK objects have attributes in Python's."""
    for name in names:
        value = holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
        if value is not None:
            return value
    return None


def _each(holder: Any, *names: str) -> list[Any]:
    value = _get(holder, *names)
    return list(value) if isinstance(value, list | tuple) else []


def _of_type(items: list[Any], kind: str) -> Iterator[Any]:
    return (item for item in items if _get(item, "type") == kind)


def _text(parts: Any, field: str = "text") -> str:
    return "".join(text for part in parts if isinstance(text := _get(part, field), str))


def _call(holder: Any, call_id: Any, *argument_names: str) -> RawCall:
    arguments = _get(holder, *argument_names)
    return RawCall(call_id, str(_get(holder, "name")), {} if arguments is None else arguments)


def _reply(text: str, calls: list[RawCall], finish: Any, refusal: Any = None) -> Reply:
    if refusal:
        return Reply(text, calls, "refused", str(getattr(refusal, "value", refusal)))
    reason = str(getattr(finish, "value", finish) or "")
    return Reply(text, calls, _ENDINGS.get(reason.lower(), "complete"), reason)


def _generate_content(response: Any) -> Reply:
    candidate = next(iter(_each(response, "candidates")), None)
    parts = [part for part in _each(_get(candidate, "content"), "parts") if not _get(part, "thought")]
    calls = [
        _call(call, _get(call, "id"), "args") for part in parts if (call := _get(part, "functionCall", "function_call"))
    ]
    blocked = _get(_get(response, "promptFeedback", "prompt_feedback"), "blockReason", "block_reason")
    return _reply(_text(parts), calls, _get(candidate, "finishReason", "finish_reason"), blocked)


def _interaction(response: Any) -> Reply:
    steps = _each(response, "steps")
    parts = [part for step in _of_type(steps, "model_output") for part in _each(step, "content")]
    calls = [_call(step, _get(step, "id"), "arguments") for step in _of_type(steps, "function_call")]
    return _reply(_text(parts), calls, _get(response, "status"))


def _chat_completion(response: Any) -> Reply:
    choice = next(iter(_each(response, "choices")), None)
    message = _get(choice, "message")
    calls = [_call(_get(call, "function"), _get(call, "id"), "arguments") for call in _each(message, "tool_calls")]
    return _reply(_text([message], "content"), calls, _get(choice, "finish_reason"), _get(message, "refusal"))


def _openai_response(response: Any) -> Reply:
    items = _each(response, "output")
    parts = [
        part
        for item in _of_type(items, "message")
        if _get(item, "phase") != "commentary"
        for part in _each(item, "content")
    ]
    calls = [_call(item, _get(item, "call_id", "id"), "arguments") for item in _of_type(items, "function_call")]
    finish = _get(_get(response, "incomplete_details"), "reason") or _get(response, "status")
    return _reply(_text(parts), calls, finish, _text(parts, "refusal"))


def _anthropic_message(response: Any) -> Reply:
    blocks = _each(response, "content")
    calls = [_call(block, _get(block, "id"), "input") for block in _of_type(blocks, "tool_use")]
    return _reply(_text(_of_type(blocks, "text")), calls, _get(response, "stop_reason"))


def _converse(response: Any) -> Reply:
    blocks = _each(_get(_get(response, "output"), "message"), "content")
    calls = [_call(use, _get(use, "toolUseId"), "input") for block in blocks if (use := _get(block, "toolUse"))]
    return _reply(_text(blocks), calls, _get(response, "stopReason"))


def _is_list(value: Any) -> bool:
    return isinstance(value, list)


def _is_there(value: Any) -> bool:
    return value is not None


_READERS: list[tuple[tuple[str, ...], Callable[[Any], bool], Callable[[Any], Reply]]] = [
    (
        ("candidates", "promptFeedback", "prompt_feedback", "usageMetadata", "usage_metadata"),
        _is_there,
        _generate_content,
    ),
    (("choices",), _is_list, _chat_completion),
    (("steps",), _is_list, _interaction),
    (("output",), _is_list, _openai_response),
    (("output",), lambda output: _get(output, "message") is not None, _converse),
    (("stopReason",), _is_there, _converse),
    (("content",), _is_list, _anthropic_message),
]
