"""compile for the other targets, under SchemaPort's codes wherever it has them."""

import json

import pytest
from engine.wires import (
    INTEGER,
    NULL,
    NUMBER,
    TARGETS,
    TEXT,
    changes,
    codes,
    enum_of,
    findings,
    list_of,
    nested,
    record,
    tool,
    tool_with,
)

import schemaferry as sf

MAP = {"type": "object", "additionalProperties": TEXT}
OPTIONAL = tool(record({"field": TEXT}, []))
OPEN = tool(record({"field": TEXT}, additionalProperties=True))
LEGACY = tool_with({"$ref": "#/definitions/Code"}, definitions={"Code": TEXT})
RECURSIVE = tool(record({"up": {"$ref": "#"}}, []))
EITHER = tool({"type": "object", "oneOf": [record({"a": TEXT}), record({"b": TEXT})]})


def wide(count, child=TEXT, required=None, name="p"):
    return tool(record({f"{name}{number}": child for number in range(count)}, required))


# What a finding means for compile: "fix", "lossy" or "refuse" for an error, else its severity.
CASES = {
    "openai": [
        (tool(record({}), "a.b"), "tool-name-invalid-characters", "refuse", None),
        (tool(record({}), "n" * 65), "tool-name-too-long", "refuse", None),
        (tool(record({}), description=" "), "missing-tool-description", "info", None),
        (tool(list_of(TEXT)), "root-schema-not-object", "refuse", None),
        (EITHER, "root-schema-anyof", "refuse", None),
        (wide(5001), "too-many-properties", "refuse", None),
        (tool(nested(11)), "schema-too-deep", "refuse", None),
        (wide(1300, name="p" * 95), "schema-too-large", "refuse", None),
        (tool_with(enum_of(1001)), "too-many-enum-values", "lossy", "moved-enum-to-description"),
        (tool_with(enum_of(251, "v" * 60)), "large-enum-too-long", "lossy", "moved-enum-to-description"),
        (tool(nested(9)), "schema-nesting-near-limit", "warning", None),
        (wide(4501), "property-count-near-limit", "warning", None),
        (tool_with(enum_of(901)), "enum-values-near-limit", "warning", None),
        (wide(1150, name="p" * 95), "schema-size-near-limit", "warning", None),
        (OPTIONAL, "strict-optional-property", "fix", "converted-optional-property-to-nullable"),
        (OPTIONAL, "nullable-instead-of-omitted", "warning", None),
        (OPTIONAL, "object-missing-additional-properties", "fix", "added-additional-properties-false"),
        (OPEN, "additional-properties-true", "fix", "closed-open-object"),
        (OPEN, "extra-properties-no-longer-accepted", "warning", None),
        (tool_with(MAP), "additional-properties-schema", "lossy", "dropped-additional-properties-schema"),
        (tool_with({"type": "object"}), "free-form-object", "lossy", "emptied-free-form-object"),
        (tool_with({**TEXT, "not": {"const": "a"}}), "unsupported-keyword", "lossy", "dropped-unsupported-keyword"),
        (
            tool_with({**TEXT, "minLength": 1}),
            "undocumented-constraint-keyword",
            "lossy",
            "dropped-undocumented-constraint-keyword",
        ),
        (tool_with({**TEXT, "shade": 1}), "unknown-keyword", "lossy", "dropped-unknown-keyword"),
        (tool_with({**TEXT, "format": "uri"}), "unsupported-string-format", "lossy", "dropped-unsupported-format"),
        (tool_with({"oneOf": [NUMBER, INTEGER]}), "one-of-converted-to-any-of", "lossy", "converted-one-of-to-any-of"),
        (LEGACY, "legacy-definitions-keyword", "warning", "renamed-definitions-to-defs"),
        (LEGACY, "legacy-definitions-keyword", "warning", "rewrote-definitions-reference"),
        (tool_with({**TEXT, "title": "T"}), "annotation-keyword-dropped", "info", "dropped-annotation-keyword"),
        (tool_with({**TEXT, "x-note": 1}), "annotation-keyword-dropped", "info", "dropped-annotation-keyword"),
        (tool_with({**TEXT, "default": "a"}), "default-keyword-dropped", "warning", "dropped-default-keyword"),
        (tool_with({"const": 1}), "const-converted-to-enum", "info", "converted-const-to-enum"),
        (
            tool_with({**TEXT, "nullable": True}),
            "nullable-keyword-converted",
            "warning",
            "converted-nullable-to-type-union",
        ),
        (tool_with({}), "any-value", "refuse", None),
        (tool_with({**TEXT, "pattern": "^(?!a)"}), "unsupported-keyword", "lossy", "dropped-unsupported-keyword"),
        (tool_with({**TEXT, "pattern": r"^\p{L}$"}), "unsupported-keyword", "lossy", "dropped-unsupported-keyword"),
        (tool_with({"enum": ["a\nb"]}), "unspellable-enum", "lossy", "dropped-unspellable-enum"),
    ],
    "anthropic": [
        (tool(record({}), "a.b"), "invalid-tool-name", "refuse", None),
        (tool(list_of(TEXT)), "input-schema-not-object", "refuse", None),
        (tool({"properties": {"a": TEXT}}), "missing-input-schema-type", "fix", "added-input-schema-type"),
        (tool(record({}), description=None), "missing-tool-description", "info", None),
        (tool_with({**TEXT, "format": "iri"}), "undocumented-string-format", "warning", None),
        (tool_with({"enum": [[1]]}), "enum-non-primitive-value", "warning", None),
        (OPTIONAL, "schema-not-enforced", "warning", "renamed-input-schema-field"),
        (tool_with({**NUMBER, "minimum": 0}), "constraint-not-enforced", "warning", None),
        (tool_with({**TEXT, "pattern": "^a"}), "keyword-not-documented", "warning", None),
        (EITHER, "root-union", "lossy", "merged-union-branches"),
        (tool(record({"page[size]": TEXT})), "invalid-property-key", "refuse", None),
    ],
    "anthropic-strict": [
        (tool_with({**NUMBER, "minimum": 0}), "strict-drops-numeric-constraint", "lossy", "dropped-numeric-constraint"),
        (tool_with({**TEXT, "maxLength": 3}), "strict-drops-string-constraint", "lossy", "dropped-string-constraint"),
        (tool_with(list_of(TEXT, minItems=2)), "strict-drops-array-constraint", "lossy", "dropped-array-constraint"),
        (tool_with(MAP), "strict-drops-additional-properties", "lossy", "dropped-additional-properties-schema"),
        (OPEN, "strict-drops-additional-properties", "fix", "closed-open-object"),
        (OPEN, "strict-closed-open-object", "warning", "enabled-strict-mode"),
        (
            tool_with({**TEXT, "not": {"const": "a"}}),
            "strict-keyword-undocumented",
            "lossy",
            "dropped-unsupported-keyword",
        ),
        (RECURSIVE, "strict-local-ref", "refuse", None),
        (wide(25, required=[]), "too-many-optional-properties", "refuse", None),
        (wide(17, {"type": ["string", "null"]}), "too-many-union-properties", "refuse", None),
    ],
    "mcp": [
        (tool(record({}), "a/b"), "tool-name-characters", "warning", None),
        (tool(record({}), "n" * 129), "tool-name-length", "warning", None),
        (tool({"properties": {}}), "input-schema-missing-type", "fix", "added-input-schema-type-object"),
        (
            tool({"type": ["object"]}),
            "input-schema-type-not-literal-object",
            "fix",
            "normalized-input-schema-type-to-object",
        ),
        (
            tool({"type": ["object", "null"]}),
            "input-schema-type-union",
            "warning",
            "narrowed-input-schema-type-to-object",
        ),
        (tool(TEXT), "input-schema-not-object", "refuse", None),
        (
            tool(record({}, **{"$schema": "http://json-schema.org/draft-07/schema#"})),
            "non-default-schema-dialect",
            "warning",
            None,
        ),
        (tool_with({**TEXT, "x-mcp-header": "a b"}), "x-mcp-header-invalid", "refuse", None),
        (wide(2, {**TEXT, "x-mcp-header": "Id"}), "x-mcp-header-duplicate", "refuse", None),
        (tool_with({**NUMBER, "x-mcp-header": "Id"}), "x-mcp-header-unsupported-type", "refuse", None),
        (tool_with({**TEXT, "nullable": True}), "nullable-keyword-ignored", "info", None),
        (tool(record({}), annotations=1), "metadata-annotations-invalid", "refuse", None),
        (tool(record({}), outputSchema={}), "metadata-output-schema-empty", "warning", "attached-tool-metadata"),
    ],
    "vertex": [
        (tool_with({}), "any-value", "refuse", None),
        (RECURSIVE, "recursion-limited", "warning", None),
        (tool(nested(33)), "schema-too-deep", "refuse", None),
    ],
    "llamacpp": [
        (tool_with({**TEXT, "maxLength": 2000}), "unsupported-keyword", "lossy", "dropped-unsupported-keyword"),
        (tool_with({**TEXT, "pattern": "a"}), "unsupported-keyword", "lossy", "dropped-unsupported-keyword"),
    ],
}


@pytest.mark.parametrize(
    ("target", "source", "code", "kind", "change"),
    [pytest.param(target, *case, id=f"{target}/{case[1]}") for target, cases in CASES.items() for case in cases],
)
def test_codes(target, source, code, kind, change):
    found = findings(source, target)[f"{target.partition('-')[0]}/{code}"]
    assert found.severity == (kind if kind in ("warning", "info") else "error")
    assert sf.compile(source, target).ok == (kind not in ("lossy", "refuse"))
    allowed = sf.compile(source, target, allow_lossy=True)
    assert allowed.ok == (kind != "refuse")
    if change:
        assert {step.lossy for step in allowed.transformations if step.code == change} == {kind == "lossy"}


def test_the_published_counts(shared):
    severities = [found.severity for found in sf.check(sf.load(shared / "examples/refund-order/v1")).diagnostics]
    assert [severities.count(each) for each in ("error", "warning", "info")] == [10, 14, 0]
    (lossy,) = sf.load(shared / "examples/lossy")
    assert changes(sf.compile(lossy, "openai")) == [
        "renamed-input-schema-to-parameters",
        "enabled-strict-mode",
        "dropped-additional-properties-schema",
        "added-additional-properties-false",
    ]


@pytest.mark.parametrize(
    ("field", "wire"),
    [
        (TEXT, {"type": ["string", "null"]}),
        ({"enum": ["a"]}, {"type": ["string", "null"], "enum": ["a", None]}),
        ({"const": 1}, {"type": ["integer", "null"], "enum": [1, None]}),
        ({"anyOf": [TEXT, INTEGER]}, {"anyOf": [TEXT, INTEGER, NULL]}),
        ({"$ref": "#/$defs/Code"}, {"anyOf": [{"$ref": "#/$defs/Code"}, NULL]}),
        ({"$ref": "#/$defs/Code", "description": "d"}, {"type": ["string", "null"], "description": "d"}),
        ({"anyOf": [TEXT, INTEGER], "oneOf": [TEXT, {"type": "boolean"}]}, {"type": ["string", "null"]}),
    ],
)
def test_openai_can_always_be_told_that_a_property_is_absent(field, wire):
    schema = sf.compile(tool(record({"field": field}, [], **{"$defs": {"Code": TEXT}})), "openai").schema
    assert (schema["properties"]["field"], schema["required"]) == (wire, ["field"])


def test_anthropic_strict_keeps_optional_properties_and_no_enum_beside_a_type_list():
    schema = sf.compile(tool(record({"a": {"enum": ["x", None]}}, [])), "anthropic-strict").schema
    assert (schema["properties"]["a"], schema["required"]) == ({"anyOf": [{**TEXT, "enum": ["x"]}, NULL]}, [])


def test_vertex_gives_any_of_no_sibling_and_spells_references_its_own_way():
    properties = {"a": {"description": "d", "anyOf": [TEXT, INTEGER]}, "b": {"$ref": "#/$defs/Code"}}
    schema = sf.compile(tool(record(properties, **{"$defs": {"Code": TEXT}})), "vertex").schema
    assert schema["properties"] == {
        "a": {"anyOf": [{"type": "STRING", "description": "d"}, {"type": "INTEGER"}]},
        "b": {"ref": "#/defs/Code"},
    }
    assert schema["defs"] == {"Code": {"type": "STRING"}}


def test_bedrock_gets_no_definitions():
    assert sf.compile(LEGACY, "bedrock").schema == record({"field": TEXT}, additionalProperties=False)


@pytest.mark.parametrize("target", ["anthropic", "mcp"])
def test_a_target_that_takes_any_schema_gets_it_as_written(target):
    source = tool_with({"not": {"const": 1}, "x-note": 1, "shade": "red", "type": "integer"}, title="T")
    assert json.dumps(sf.compile(source, target).schema) == json.dumps(source["inputSchema"])


def test_a_reference_to_the_root_keeps_its_meaning_when_the_root_gets_a_type():
    adapter = sf.adapt(tool({"properties": {"up": {"$ref": "#"}}}), "mcp")
    assert adapter.schema["type"] == "object"
    assert "type" not in adapter.schema["$defs"]["Root"]


def test_mcp_metadata_survives():
    metadata = {"title": "T", "outputSchema": record({"n": INTEGER}), "annotations": {"readOnlyHint": True}}
    assert sf.compile(tool(record({}), **metadata), "mcp").output == tool(record({}), **metadata)
    assert "dropped-tool-metadata" in changes(sf.compile(tool(record({}), **metadata), "openai"))


@pytest.mark.parametrize(
    ("target", "sources", "code"),
    [
        ("anthropic-strict", [wide(1)] * 21, "anthropic/too-many-strict-tools"),
        ("anthropic-strict", [wide(13, required=[])] * 2, "anthropic/too-many-optional-properties"),
        ("anthropic-strict", [wide(9, {"type": ["string", "null"]})] * 2, "anthropic/too-many-union-properties"),
        ("openai", [wide(1)] * 129, "openai/too-many-tools"),
        ("gemini", [wide(1)] * 513, "gemini/too-many-tools"),
        ("gemini", [tool_with(enum_of(370))] * 2, "gemini/enum-budget-exceeded"),
        ("gemini", [tool_with(list_of(TEXT, maxItems=481))] * 2, "gemini/max-items-budget-exceeded"),
    ],
)
def test_limits_that_span_a_request(target, sources, code):
    named = [{**source, "name": f"t{number}"} for number, source in enumerate(sources)]
    assert findings(named, target)[code].tool is None
    assert code not in findings(named[1:], target)


@pytest.mark.parametrize("target", TARGETS)
def test_x_enum_describe_moves_a_list_by_choice_and_no_directive_is_sent(target):
    source = tool_with({**enum_of(2), "x-enum": "describe"})
    result = sf.compile(source, target)
    field = result.schema["properties"]["field"]
    assert "x-enum" not in field
    assert target in ("anthropic", "mcp") or ("enum" not in field and '"v0", "v1"' in field["description"])
    with pytest.raises(sf.AnswerError):
        sf.adapt(source, target).decode({"field": "v2"})


def test_x_enum_keep_pins_a_list():
    source = tool(record({"big": {**enum_of(600), "x-enum": "keep"}, "small": enum_of(200)}))
    result = sf.compile(source, "gemini", allow_lossy=True)
    assert [name for name, field in result.schema["properties"].items() if "enum" in field] == ["big"]
    assert "gemini/enum-moved-to-description" in codes(result)


@pytest.mark.parametrize(
    ("bounds", "sent"),
    [
        ({"minimum": 1.5}, {"minimum": 2}),
        ({"minimum": -5, "exclusiveMinimum": 0}, {"minimum": 1}),
        ({"exclusiveMaximum": 2.5}, {"maximum": 2}),
    ],
)
def test_an_engine_of_integer_bounds_gets_one_whole_bound_a_side(bounds, sent):
    assert sf.compile(INTEGER | bounds, "llamacpp").schema == INTEGER | sent


def test_null_as_a_branch_stands_once_in_one_union():
    schema = {"anyOf": [{"type": ["string", "null"]}, INTEGER, NULL]}
    assert sf.compile(schema, "llamacpp").schema == {"anyOf": [TEXT, INTEGER, NULL]}


def test_a_closed_tool_without_arguments_is_not_opened_silently():
    source = tool(record({}, additionalProperties=False))
    assert sf.compile(source, "vertex").schema == {"type": "OBJECT", "additionalProperties": False}
    adapter = sf.adapt(source, "vertex")
    assert adapter.schema is None
    assert "widened" in [step.effect for step in adapter.transformations]
