"""A stand-in for Gemini's generateContent. It shares no code with the product.

Google's protobuf definitions parse each request, so a wrong field fails and `properties` loses its order. The other
rules are those that users report. Its limits and habits are settings that the product is never told.
"""

import json
import math
import re
from dataclasses import dataclass

from google.ai import generativelanguage_v1beta as glm
from google.protobuf import json_format
from live.loopback import Response

KEY = "stand-in/key+0123456789"
Type = glm.Type


def error(code, status, message, *details, headers=()):
    return Response(code, {"error": {"code": code, "message": message, "status": status, "details": details}}, headers)


def candidate(part, finish="STOP"):
    return Response(200, {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": finish}]})


def throttled(*details, headers=()):
    return error(429, "RESOURCE_EXHAUSTED", "Resource has been exhausted.", *details, headers=headers)


def web_page(status):
    return Response(status, f"<html><body><h1>Error {status}</h1></body></html>", [("Content-Type", "text/html")])


OPAQUE = error(400, "INVALID_ARGUMENT", "Request contains an invalid argument.")
BAD_KEY = error(
    400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", {"reason": "API_KEY_INVALID"}
)
OVERLOADED = error(503, "UNAVAILABLE", "This model is currently experiencing high demand.")
NO_CANDIDATES = Response(200, {"candidates": [], "usageMetadata": {"promptTokenCount": 9}})
_TOO_MANY_STATES = "The specified schema produces a constraint that has too many states for serving."


class Invalid(Exception):
    pass


@dataclass
class Gemini:
    enum_values: float = 683
    enum_words: float = 421
    max_items: float = 911
    depth: float = 11
    output_tokens: int = 8192
    is_opaque: bool = True
    """Whether every fault of a schema gets the same bare 400."""
    fails_open: bool = False
    """Whether a schema over a limit is taken and ignored."""
    knobs: tuple = ("propertyOrdering", "required")
    """What orders the keys. The rest come alphabetically."""
    enforces: tuple = ("enum", "minItems", "maxItems")
    repeats: bool = True
    """Whether the model writes what a prompt dictates."""

    def __call__(self, request):
        route = re.fullmatch(r"/v1(?:beta)?/models/([^/]+):generateContent", request.path)
        if request.headers["x-goog-api-key"] != KEY:
            return BAD_KEY
        if not route or not route[1].startswith("gemini-"):
            return error(404, "NOT_FOUND", f"{request.path} is not found for API version v1.")
        try:
            return self._generate(_parsed(request.body))
        except Invalid as fault:
            return OPAQUE if self.is_opaque else error(400, "INVALID_ARGUMENT", str(fault))

    def _generate(self, request):
        config, prompt = request.generation_config, request.contents[0].parts[0].text
        declarations = [each for tool in request.tools for each in tool.function_declarations]
        roots = {"generation_config.response_schema": config.response_schema} if not declarations else {}
        for index, each in enumerate(declarations):
            if not re.fullmatch(r"[A-Za-z_][\w.:-]{0,127}", each.name):
                raise Invalid(f"* GenerateContentRequest.tools[0].function_declarations[{index}].name: Invalid name.")
            if each.HasField("parameters"):
                roots[f"tools[0].function_declarations[{index}].parameters"] = each.parameters
        if config.max_output_tokens > self.output_tokens:
            return OPAQUE
        if not self._is_within_limits([node for path, root in roots.items() for node in _checked(root, path, 1)]):
            if self.fails_open:
                return candidate({"text": "Hello! How can I help?"})
            raise Invalid(_TOO_MANY_STATES)
        dictated = re.search(r"\{.*\}", prompt) if self.repeats else None
        wish = json.loads(dictated[0]) if dictated else None
        if not declarations:
            return candidate({"text": json.dumps(self._written(config.response_schema, wish))})
        called = next(each for each in declarations if each.name in prompt.split())
        arguments = self._written(called.parameters, wish) if called.HasField("parameters") else {}
        return candidate({"functionCall": {"name": called.name, "args": arguments}})

    def _is_within_limits(self, nodes):
        phrases = [value.split() for node, _ in nodes for value in node.enum if " " in value]
        return (
            sum(len(node.enum) for node, _ in nodes) <= self.enum_values
            and sum(map(len, phrases)) <= self.enum_words
            and sum(node.max_items for node, _ in nodes) <= self.max_items
            and all(depth <= self.depth for node, depth in nodes if node.type_ in (Type.OBJECT, Type.ARRAY))
        )

    def _written(self, schema, wish):
        """What the model wishes to write, unless an enforced constraint stops it."""
        if schema.any_of:
            return self._written(schema.any_of[0], wish)
        if schema.type_ == Type.OBJECT:
            lists = {"propertyOrdering": schema.property_ordering, "required": schema.required}
            names = dict.fromkeys([*(name for knob in self.knobs for name in lists[knob]), *sorted(schema.properties)])
            return {name: self._written(schema.properties[name], (wish or {}).get(name)) for name in names}
        if wish is not None and set(self.enforces).isdisjoint(_broken(schema, wish)):
            return wish
        if schema.type_ == Type.ARRAY:
            return [self._written(schema.items, None)] * max(schema.min_items, 1)
        if schema.type_ == Type.STRING:
            text = "2026-01-31" if schema.format_ == "date" else "123".ljust(schema.min_length, "0")
            return next(iter(schema.enum), text)
        return {Type.BOOLEAN: True, Type.NULL: None}.get(schema.type_, math.ceil(schema.minimum))


def _parsed(body):
    try:
        return json_format.ParseDict(_upper_case(body), glm.GenerateContentRequest.pb()(), max_recursion_depth=200)
    except json_format.ParseError as fault:
        raise Invalid(f"Invalid JSON payload received. {str(fault).splitlines()[0]}") from None


def _upper_case(value):
    """The service takes type names in either case, and the Python parser in one."""
    if isinstance(value, dict):
        return {k: v.upper() if k == "type" and isinstance(v, str) else _upper_case(v) for k, v in value.items()}
    return [_upper_case(each) for each in value] if isinstance(value, list) else value


def _checked(schema, path, depth):
    """Every node, with its depth."""
    faults = {
        "type: must be specified": not schema.type_ and not schema.any_of,
        "items: missing field.": schema.type_ == Type.ARRAY and not schema.HasField("items"),
        "properties: should be non-empty for OBJECT type": schema.type_ == Type.OBJECT and not schema.properties,
        "enum[0]: cannot be empty": "" in schema.enum,
        "required[0]: property is not defined": not set(schema.required) <= set(schema.properties),
        "property_ordering[0]: property is not defined": not set(schema.property_ordering) <= set(schema.properties),
    }
    if found := [text for text, holds in faults.items() if holds]:
        raise Invalid(f"* GenerateContentRequest.{path}.{found[0]}")
    yield schema, depth
    for name, child in schema.properties.items():
        yield from _checked(child, f"{path}.properties[{name}]", depth + 1)
    if schema.HasField("items"):
        yield from _checked(schema.items, f"{path}.items", depth + 1)
    for index, branch in enumerate(schema.any_of):
        yield from _checked(branch, f"{path}.any_of[{index}]", depth)


def _broken(schema, value):
    holds = {
        "enum": schema.enum and value not in schema.enum,
        "pattern": schema.pattern and not re.search(schema.pattern, value),
        "format": schema.format_ == "date" and not re.fullmatch(r"\d{4}-\d\d-\d\d", value),
        "minLength": schema.min_length and len(value) < schema.min_length,
        "maxLength": schema.max_length and len(value) > schema.max_length,
        "minItems": schema.min_items and len(value) < schema.min_items,
        "maxItems": schema.max_items and len(value) > schema.max_items,
        "minimum": schema.HasField("minimum") and value < schema.minimum,
        "maximum": schema.HasField("maximum") and value > schema.maximum,
    }
    return [keyword for keyword, is_broken in holds.items() if is_broken]
