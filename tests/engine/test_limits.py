"""Our own limits: a clear refusal, and never a RecursionError or a wire without end."""

import json

import pytest
from engine.wires import TEXT, codes, list_of, nested, record, tool_with

import schemaferry as sf

KINDS_OF_TARGET = ("gemini", "gemini-json", "vertex", "openai", "anthropic", "anthropic-strict")


def chain(length, link):
    links = {f"{number}": link({"$ref": f"#/$defs/{number + 1}"}) for number in range(length)}
    return tool_with({"$ref": "#/$defs/0"}, **{"$defs": links | {f"{length}": TEXT}})


def repeated(times, wrap, innermost):
    for _ in range(times):
        innermost = wrap(innermost)
    return innermost


DOUBLING = chain(25, lambda next_one: record({"a": next_one, "b": next_one}, []))


@pytest.mark.parametrize("target", KINDS_OF_TARGET)
@pytest.mark.parametrize(
    ("wrap_schema", "wrap_value"),
    [
        (lambda inner: record({"inner": inner}), lambda inner: {"inner": inner}),
        (lambda inner: {"type": "object", "additionalProperties": inner}, lambda inner: {"key": inner}),
        (lambda inner: {"anyOf": [{"enum": [1]}, inner]}, lambda inner: inner),
    ],
    ids=["objects", "maps", "unions"],
)
def test_a_schema_of_128_levels_is_carried(target, wrap_schema, wrap_value):
    adapter = sf.adapt(repeated(127, wrap_schema, TEXT), target)
    value = repeated(127, wrap_value, "leaf")
    assert adapter.decode(adapter.encode(value)) == value


def test_a_schema_of_128_levels_compiles():
    assert sf.compile(nested(127), "gemini").ok


@pytest.mark.parametrize("levels", [128, 5000])
@pytest.mark.parametrize("call", [sf.compile, sf.adapt])
def test_a_deeper_one_is_refused(call, levels):
    with pytest.raises(sf.SourceError, match="128 levels"):
        call(nested(levels), "gemini")


def test_a_dict_that_holds_itself_is_refused():
    schema = record({})
    schema["properties"]["again"] = schema
    with pytest.raises(sf.SourceError, match="128 levels"):
        sf.adapt(schema, "openai")


def test_a_chain_that_doubles_is_refused_where_it_must_be_inlined():
    assert codes(sf.compile(DOUBLING, "gemini", allow_lossy=True)) == ["gemini/wire-too-large"]
    assert sf.compile(DOUBLING, "gemini-json").ok


@pytest.mark.parametrize("target", ["gemini", "bedrock"])
def test_adapt_cuts_that_chain_within_a_byte_budget(target):
    adapter = sf.adapt(DOUBLING, target)
    value = {"field": repeated(25, lambda inner: {"b": inner}, "leaf")}
    assert len(json.dumps(adapter.schema)) < 1_000_000
    assert adapter.decode(adapter.encode(value)) == value


def test_a_definition_that_is_merged_by_many_routes_is_merged_once():
    source = chain(30, lambda next_one: {"allOf": [next_one, next_one]})
    assert sf.compile(source, "gemini").schema["properties"]["field"] == {"type": "STRING"}


@pytest.mark.parametrize(
    ("link", "code"), [(lambda next_one: next_one, "reference-chain-too-long"), (list_of, "wire-too-deep")]
)
def test_a_long_chain_is_a_refusal_and_no_crash(link, code):
    assert f"gemini/{code}" in codes(sf.compile(chain(2000, link), "gemini", allow_lossy=True))


def test_a_wide_union_is_tagged_only_where_it_must_be():
    branches = [record({"kind": {"const": f"k{number}"}, "data": {"type": "object"}}) for number in range(300)]
    adapter = sf.adapt(tool_with({"anyOf": [*branches, branches[7] | {"description": "Again."}]}), "gemini")
    assert [step.path for step in adapter.transformations if step.code == "tagged-union-branch"] == [
        "inputSchema.properties.field.anyOf[300]"
    ]


def test_an_answer_may_have_256_levels():
    adapter = sf.adapt({}, "gemini-json")
    assert adapter.decode_json("[" * 256 + "]" * 256) == repeated(255, lambda inner: [inner], [])
    for levels in (257, 100_000):
        with pytest.raises(sf.AnswerError, match="256 levels"):
            adapter.decode_json("[" * levels + "]" * levels)
        with pytest.raises(sf.AnswerError, match="nested too deeply"):
            adapter.decode(repeated(levels - 1, lambda inner: [inner], []))


def test_a_recursive_answer_of_250_levels_decodes():
    adapter = sf.adapt(record({"inner": {"$ref": "#"}}, []), "openai")
    answer = repeated(250, lambda inner: {"inner": inner}, None)
    assert adapter.decode(answer) == repeated(249, lambda inner: {"inner": inner}, {})


@pytest.mark.parametrize("text", ["a" * 2**24, "é" * 2**23], ids=["ascii", "two bytes each"])
def test_an_answer_may_have_16_mib(text):
    with pytest.raises(sf.AnswerError, match="16 MiB"):
        sf.adapt(TEXT, "gemini").decode_json(f'"{text}"')


def test_a_url_is_never_fetched():
    with pytest.raises(sf.SourceError, match="never fetch"):
        sf.adapt({"$ref": "https://schemas.invalid/code.json"}, "gemini")
    assert sf.adapt({"$schema": "https://schemas.invalid/meta", **TEXT}, "gemini").decode("a") == "a"
