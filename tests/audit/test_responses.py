import json

import pytest
from audit.support import BAD, CUT_OFF, GOOD, TEXT, TICKET, audit_of, brief, gemini_response, list_of, one_of, shape
from openai.types.chat import ChatCompletion

TOOL = {"name": "file_ticket", "description": "Files it.", "inputSchema": TICKET}


def chat(finish="stop", **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", **message}}
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


def call(arguments, name="file_ticket"):
    return {"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}


RESPONSES = {
    "gemini": gemini_response,
    "openai-chat": lambda text: chat(content=text),
    "openai": lambda text: {"output": [{"type": "message", "content": [{"type": "output_text", "text": text}]}]},
    "anthropic": lambda text: {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"},
    "bedrock": lambda text: {"output": {"message": {"content": [{"text": text}]}}, "stopReason": "end_turn"},
}


@pytest.mark.parametrize("target", RESPONSES)
def test_whole_responses_are_read_parsed_or_as_text(target):
    good, bad = (RESPONSES[target](json.dumps(answer)) for answer in (GOOD, BAD))
    audit = audit_of(TICKET, good, json.dumps(good), bad, json.dumps(bad), target=target)
    assert brief(audit) == [("out-of-vocabulary", "$.team", 2)]


def test_an_object_of_an_sdk_is_read():
    response = ChatCompletion.model_validate(chat(content=json.dumps(BAD)))
    assert brief(audit_of(TICKET, response, target="openai-chat")) == [("out-of-vocabulary", "$.team", 1)]


@pytest.mark.parametrize(
    ("response", "found"),
    [
        (gemini_response(CUT_OFF, "MAX_TOKENS"), [("truncated", "$.summary", 1)]),
        (gemini_response("", "MAX_TOKENS"), [("truncated", "$", 1)]),
        (gemini_response(json.dumps(GOOD), "MAX_TOKENS"), []),
        (gemini_response(CUT_OFF + "\\n" * 200, "MAX_TOKENS"), [("repetition-loop", "$.summary", 1)]),
        (gemini_response("", "SAFETY"), [("refused", "$", 1)]),
        (chat(refusal="No."), [("refused", "$", 1)]),
        ({"error": {"code": 400, "message": "Request contains an invalid argument."}}, [("unparsable", "$", 1)]),
    ],
)
def test_how_a_response_ended_counts(response, found):
    assert brief(audit_of(TICKET, response)) == found


def test_each_call_of_the_tool_is_an_answer_and_other_turns_are_passed_over():
    calls = [call(json.dumps(BAD)), call("{}", "other_tool"), call(json.dumps(GOOD)), call(CUT_OFF)]
    audit = audit_of(TOOL, chat("length", tool_calls=calls), chat(content="Hello."), target="openai-chat")
    assert (audit.answers, audit.passed_over) == (3, 1)
    assert brief(audit) == [("out-of-vocabulary", "$.team", 1), ("truncated", "$.summary", 1)]


def test_the_order_of_arguments_that_the_provider_parsed_is_not_judged():
    part = {"functionCall": {"name": "file_ticket", "args": dict(reversed(GOOD.items()))}}
    audit = audit_of(TOOL, {"candidates": [{"content": {"parts": [part]}}]})
    assert (audit.answers, audit.findings) == (1, [])


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        (shape(status=one_of("done", "failed")), {"status": "failed", "took": 3}),
        (shape(content=list_of(shape(text=TEXT))), {"content": [{"text": "Hello"}], "page": 1}),
        (shape(candidates=list_of(TEXT)), {"candidates": ["A"], "page": 1}),
        ({"type": "object", "additionalProperties": TEXT}, {"status": "failed"}),
    ],
)
def test_an_answer_with_a_field_of_a_response_is_still_an_answer(source, answer):
    audit = audit_of(source, answer)
    assert (audit.answers, audit.findings) == (1, [])


def test_a_response_with_a_field_of_the_answer_is_still_a_response():
    audit = audit_of(shape(candidates=list_of(one_of("A"))), gemini_response('{"candidates": ["B"]}'))
    assert brief(audit) == [("out-of-vocabulary", "$.candidates[*]", 1)]
