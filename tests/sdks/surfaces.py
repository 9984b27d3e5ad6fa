"""Each provider API: the SDK call that docs/sdks.md gives for it, and the bodies that it answers with."""

import json
from functools import cache

import anthropic
import boto3
import openai
from google import genai
from google.oauth2.credentials import Credentials

MODEL = "a-model"
PROMPT = "Go on."
MESSAGES = [{"role": "user", "content": PROMPT}]


class Surface:
    """`ask` sends a response schema's `.output`, and `offer` a tool list. A call is `(id, name, arguments)`."""

    def __init__(self, origin):
        self.client = self.connect(origin)

    def response_fields(self, body):
        return body

    def tool_list(self, body):
        return body["tools"]


class GenerateContent(Surface):
    path = f"/v1/models/{MODEL}:generateContent"
    done, cut, refused = "STOP", "MAX_TOKENS", "SAFETY"

    def connect(self, origin):
        return genai.Client(api_key="unused", http_options={"base_url": origin})

    def ask(self, output):
        return self.client.models.generate_content(model=MODEL, contents=PROMPT, config=output)

    def offer(self, tools):
        return self.ask({"tools": [{"function_declarations": tools}]})

    def response_fields(self, body):
        return body["generationConfig"]

    def tool_list(self, body):
        return body["tools"][0]["functionDeclarations"]

    def body(self, text, calls=(), ending=done):
        parts = [{"text": "Let me think.", "thought": True}, {"text": text[:3]}, {"text": text[3:]}]
        parts += [{"functionCall": {"id": id, "name": name, "args": arguments}} for id, name, arguments in calls]
        return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": ending}]}


class Vertex(GenerateContent):
    path = f"/v1beta1/projects/p/locations/us-central1/publishers/google/models/{MODEL}:generateContent"

    def connect(self, origin):
        account = {"project": "p", "location": "us-central1", "credentials": Credentials("unused")}
        return genai.Client(vertexai=True, http_options={"base_url": origin}, **account)


class Interactions(Surface):
    path = "/v1/interactions"
    done, cut, refused = "completed", "incomplete", None
    connect = GenerateContent.connect

    def ask(self, output):
        return self.client.interactions.create(model=MODEL, input=PROMPT, **output)

    def offer(self, tools):
        return self.ask({"tools": tools})

    def body(self, text, calls=(), ending=done):
        steps = [{"type": "thought"}, {"type": "model_output", "content": [{"type": "text", "text": text}]}]
        steps += [{"type": "function_call", "id": id, "name": name, "arguments": given} for id, name, given in calls]
        return {"id": "i1", "status": ending, "steps": steps}


class Responses(Surface):
    path = "/v1/responses"
    done, cut, refused = None, "max_output_tokens", "content_filter"

    def connect(self, origin):
        return openai.OpenAI(base_url=f"{origin}/v1", api_key="unused", max_retries=0)

    def ask(self, output):
        return self.client.responses.create(model=MODEL, input=PROMPT, **output)

    def offer(self, tools):
        return self.ask({"tools": tools})

    def body(self, text, calls=(), ending=done):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        items = [{"type": "reasoning", "id": "r1", "summary": []}]
        items += [{"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": content}]
        items += [
            {"type": "function_call", "id": f"item-{id}", "call_id": id, "name": name, "arguments": json.dumps(given)}
            for id, name, given in calls
        ]
        state = {"status": "incomplete", "incomplete_details": {"reason": ending}} if ending else {}
        return {"id": "resp1", "object": "response", "status": "completed", "output": items} | state


class ChatCompletions(Responses):
    path = "/v1/chat/completions"
    done, cut, refused = "stop", "length", "content_filter"

    def ask(self, output):
        return self.client.chat.completions.create(model=MODEL, messages=MESSAGES, **output)

    def body(self, text, calls=(), ending=done):
        tool_calls = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for id, name, arguments in calls
        ]
        message = {"role": "assistant", "content": text or None, "tool_calls": tool_calls or None}
        return {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": ending}]}


class Messages(Surface):
    path = "/v1/messages"
    done, cut, refused = "end_turn", "max_tokens", "refusal"

    def connect(self, origin):
        return anthropic.Anthropic(base_url=origin, api_key="unused", max_retries=0)

    def ask(self, output):
        return self.client.messages.create(model=MODEL, max_tokens=1024, messages=MESSAGES, **output)

    def offer(self, tools):
        return self.ask({"tools": tools})

    def body(self, text, calls=(), ending=done):
        blocks = [{"type": "thinking", "thinking": "Let me think.", "signature": "s"}, {"type": "text", "text": text}]
        blocks += [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
        return {"id": "m1", "type": "message", "role": "assistant", "content": blocks, "stop_reason": ending}


class Converse(Surface):
    path = f"/model/{MODEL}/converse"
    done, cut, refused = "end_turn", "max_tokens", "guardrail_intervened"

    def connect(self, origin):
        session = boto3.Session(aws_access_key_id="unused", aws_secret_access_key="unused", region_name="us-east-1")
        return session.client("bedrock-runtime", endpoint_url=origin)

    def ask(self, output):
        return self.client.converse(modelId=MODEL, messages=[{"role": "user", "content": [{"text": PROMPT}]}], **output)

    def offer(self, tools):
        return self.ask({"toolConfig": {"tools": tools}})

    def tool_list(self, body):
        return body["toolConfig"]["tools"]

    def body(self, text, calls=(), ending=done):
        blocks = [{"reasoningContent": {"reasoningText": {"text": "Let me think."}}}, {"text": text}]
        blocks += [{"toolUse": {"toolUseId": id, "name": name, "input": arguments}} for id, name, arguments in calls]
        return {"output": {"message": {"role": "assistant", "content": blocks}}, "stopReason": ending}


SURFACES = {
    "gemini": GenerateContent,
    "gemini-json": GenerateContent,
    "gemini-interactions": Interactions,
    "vertex": Vertex,
    "openai": Responses,
    "openai-chat": ChatCompletions,
    "anthropic": Messages,
    "anthropic-strict": Messages,
    "bedrock": Converse,
    "llamacpp": ChatCompletions,
}


@cache
def surface(target, origin):
    return SURFACES[target](origin)
