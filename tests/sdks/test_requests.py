"""What arrives at the provider when `.output` goes through the official SDK."""

import json

import pytest
from pydantic.alias_generators import to_camel
from sdks.sources import SET_STOCK, Order, list_shelves
from sdks.surfaces import SURFACES, surface

import schemaferry as sf

# google-genai takes these targets' schemas apart and builds them again.
REBUILT = ("gemini", "vertex")
_COUNTS = {f"{end}{what}" for end in ("min", "max") for what in ("Items", "Length", "Properties")}


def as_google_reads(schema):
    """To protobuf a field has two spellings, a count may be quoted, a bound is a double and a null is no field."""
    read = {to_camel(key) if "_" in key else key: value for key, value in schema.items() if value is not None}
    for key, value in read.items():
        if key in ("properties", "defs"):
            read[key] = [(name, as_google_reads(child)) for name, child in value.items()]
        elif key == "anyOf":
            read[key] = [as_google_reads(branch) for branch in value]
        elif key in _COUNTS:
            read[key] = int(value)
        elif key in ("minimum", "maximum"):
            read[key] = float(value)
        elif key in ("items", "additionalProperties", "parameters", "responseSchema") and isinstance(value, dict):
            read[key] = as_google_reads(value)
        elif key.endswith("JsonSchema"):
            read[key] = json.dumps(value)
    return read


def assert_same(target, arrived, output):
    if target in (*REBUILT, "gemini-json"):
        assert as_google_reads(arrived) == as_google_reads(output)
    else:
        assert {key: arrived[key] for key in output} == output


def arriving(provider, target, adapter):
    api = surface(target, provider.origin)
    provider.replies.append(api.body("{}"))
    if adapter.definition.kind == "tool":
        api.offer([adapter.output])
        return api.tool_list(provider.requests[-1].body)[0]
    api.ask(adapter.output)
    return api.response_fields(provider.requests[-1].body)


@pytest.mark.parametrize("target", SURFACES)
def test_a_response_schema_arrives_unchanged(provider, target):
    adapter = sf.adapt(Order, target)
    arrived = arriving(provider, target, adapter)
    assert [request.path for request in provider.requests] == [SURFACES[target].path]
    assert_same(target, arrived, adapter.output)


@pytest.mark.parametrize("target", [target for target in SURFACES if target not in REBUILT])
def test_a_response_schema_arrives_with_its_keys_in_order(provider, target):
    adapter = sf.adapt(Order, target)
    text = json.dumps(adapter.schema, ensure_ascii=False)
    as_sent = json.dumps(text, ensure_ascii=False) if target == "bedrock" else text
    assert as_sent in json.dumps(arriving(provider, target, adapter), ensure_ascii=False)


@pytest.mark.parametrize("target", SURFACES)
def test_tools_arrive_unchanged_and_in_order(provider, target):
    tools = sf.adapt_tools([SET_STOCK, list_shelves, Order], target)
    api = surface(target, provider.origin)
    provider.replies.append(api.body(""))
    api.offer(tools.output)
    arrived = api.tool_list(provider.requests[0].body)
    assert len(arrived) == 3
    for tool, output in zip(arrived, tools.output, strict=True):
        assert_same(target, tool, output)


@pytest.mark.parametrize("target", SURFACES)
def test_the_schemas_of_bug_reports_arrive_unchanged(provider, shared, target):
    for line in (shared / "data" / "reports.jsonl").read_text(encoding="utf-8").splitlines():
        if not (report := json.loads(line)).get("malformed"):
            adapter = sf.adapt(report["input"], target)
            assert_same(target, arriving(provider, target, adapter), adapter.output)


@pytest.mark.parametrize("target", REBUILT)
def test_google_genai_cannot_change_an_adapter(provider, target):
    adapter = sf.adapt(Order, target)
    before = json.dumps(adapter.output)
    arriving(provider, target, adapter)
    assert json.dumps(adapter.output) == before


def test_google_genai_alone_loses_a_recursive_field(provider):
    """The comparison above would notice a schema that the SDK mangles."""
    tree = {"type": "object", "properties": {"next": {"$ref": "#/$defs/tree"}}}
    schema = {**tree, "$defs": {"tree": tree}}
    api = surface("gemini", provider.origin)
    provider.replies.append(api.body("{}"))
    api.ask({"responseSchema": json.loads(json.dumps(schema))})
    arrived = api.response_fields(provider.requests[0].body)
    assert arrived["responseSchema"]["properties"]["next"]["properties"]["next"] == {}
    with pytest.raises(AssertionError):
        assert_same("gemini", arrived, {"responseSchema": schema})


def test_cache_control_arrives_on_the_last_tool(provider):
    api = surface("anthropic", provider.origin)
    provider.replies.append(api.body(""))
    api.offer(sf.adapt_tools([SET_STOCK, list_shelves], "anthropic", cache_control="1h").output)
    marks = [tool.get("cache_control") for tool in provider.requests[0].body["tools"]]
    assert marks == [None, {"type": "ephemeral", "ttl": "1h"}]


def test_bedrock_gets_no_more_strict_tools_than_claude_takes(provider):
    api = surface("bedrock", provider.origin)
    provider.replies.append(api.body(""))
    closed = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
    api.offer(sf.adapt_tools([{"name": f"t{n}", "inputSchema": closed} for n in range(22)], "bedrock").output)
    arrived = api.tool_list(provider.requests[0].body)
    assert [tool["toolSpec"].get("strict") for tool in arrived] == [True] * 20 + [None] * 2
