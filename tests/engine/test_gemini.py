"""The `gemini` target: SchemaPort's Gemini page, and the rules that users have met on the server."""

import json

import pytest
from engine.wires import (
    INTEGER,
    NULL,
    NUMBER,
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

FIELD = "inputSchema.properties.field"
STRING = {"type": "STRING"}
CODE = {"$defs": {"Code": {**TEXT, "minLength": 5}}}


def wire_of(field, **root):
    return sf.compile(tool_with(field, **root), "gemini").schema["properties"]["field"]


def test_the_refund_order_example(shared):
    (source,) = sf.load(shared / "examples/refund-order/v1/refund-order.json")
    result = sf.compile(source, "gemini")
    assert list(result.output) == ["name", "description", "parameters"]
    assert json.dumps(result.schema["properties"]["refundMethod"]) == json.dumps(
        {
            "type": "STRING",
            "format": "enum",
            "description": "How to return the funds",
            "enum": ["original_payment", "store_credit", "bank_transfer"],
        }
    )
    assert result.schema["properties"]["amount"]["minimum"] == 0
    assert result.schema["required"] == ["orderId"]
    assert [(step.code, step.path, step.lossy) for step in result.transformations] == [
        ("added-enum-format", "inputSchema.properties.refundMethod.format", False),
        ("renamed-input-schema-to-parameters", "inputSchema", False),
        ("normalized-type-case", "inputSchema", False),
    ]
    assert [(found.code, found.path) for found in result.diagnostics] == [
        ("gemini/constraint-not-enforced", "inputSchema.properties.amount")
    ]


def test_the_lossy_example_is_refused(shared):
    (source,) = sf.load(shared / "examples/lossy")
    result = sf.compile(source, "gemini")
    assert (result.ok, result.output, result.schema) == (False, None, None)
    assert changes(result) == [
        "dropped-additional-properties",
        "renamed-input-schema-to-parameters",
        "normalized-type-case",
    ]
    refusal = result.diagnostics[0]
    assert (refusal.code, refusal.path) == ("core/lossy-transformation-refused", "inputSchema")
    assert "`dropped-additional-properties` at inputSchema.properties.tags.additionalProperties" in refusal.message


def test_fields_have_a_fixed_order_and_counts_are_strings():
    field = {"pattern": "^a", "maxLength": 9, "minLength": 1, "example": "a", "default": "a", "description": "d"}
    field |= {"title": "t", "format": "uri", "type": ["string", "null"]}
    wire = wire_of(field)
    assert " ".join(wire) == "type format title description nullable default example minLength maxLength pattern"
    assert (wire["minLength"], wire["maxLength"]) == ("1", "9")
    assert json.dumps(wire_of(dict(reversed(field.items())))) == json.dumps(wire)


@pytest.mark.parametrize(
    ("field", "code", "change", "keyword"),
    [
        (
            record({"a": TEXT}, additionalProperties=False),
            "unsupported-additional-properties",
            "dropped-additional-properties",
            "additionalProperties",
        ),
        (
            record({"a": TEXT}, additionalProperties=TEXT),
            "unsupported-additional-properties",
            "dropped-additional-properties",
            "additionalProperties",
        ),
        ({"oneOf": [NUMBER, INTEGER]}, "unsupported-one-of", "converted-one-of-to-any-of", "oneOf"),
        ({**TEXT, "allOf": [{"pattern": "^a"}, {"pattern": "z$"}]}, "unsupported-all-of", "dropped-all-of", "allOf"),
        ({**TEXT, "not": {"const": "a"}}, "unsupported-not", "dropped-not", "not"),
        ({**NUMBER, "multipleOf": 5}, "unsupported-multiple-of", "dropped-multiple-of", "multipleOf"),
        (
            {**NUMBER, "exclusiveMinimum": 0},
            "unsupported-exclusive-minimum",
            "dropped-exclusive-minimum",
            "exclusiveMinimum",
        ),
        (
            {**NUMBER, "exclusiveMaximum": 1},
            "unsupported-exclusive-maximum",
            "dropped-exclusive-maximum",
            "exclusiveMaximum",
        ),
        (list_of(TEXT, uniqueItems=True), "unsupported-unique-items", "dropped-unique-items", "uniqueItems"),
        (list_of(TEXT, prefixItems=[INTEGER]), "unsupported-prefix-items", "dropped-prefix-items", "prefixItems"),
        (list_of([TEXT, INTEGER]), "unsupported-prefix-items", "dropped-prefix-items", "items"),
        ({**INTEGER, "enum": [1, 2]}, "non-string-enum-values", "dropped-non-string-enum", "enum"),
        ({"enum": ["", "a"]}, "empty-enum-value", "dropped-unspellable-enum", "enum"),
        ({"const": 1}, "unsupported-const", "dropped-const", "const"),
        ({"type": "date"}, "unsupported-type", "dropped-unknown-type", "type"),
        (record({"a": TEXT, "b": False}, []), "boolean-subschema", "widened-false-subschema", "properties.b"),
        ({**TEXT, "shade": "red"}, "unsupported-keyword", "dropped-unsupported-keyword", "shade"),
        (list_of(TEXT, contains={"const": "a"}), "unsupported-keyword", "dropped-unsupported-keyword", "contains"),
    ],
)
def test_a_loss_is_reported_and_refused_unless_allowed(field, code, change, keyword):
    source = tool_with(field)
    found = findings(source, "gemini")[f"gemini/{code}"]
    assert (found.severity, found.path, found.lossy, found.supported) == ("error", f"{FIELD}.{keyword}", True, True)
    assert found.docs_url.startswith("https://")
    assert not sf.compile(source, "gemini").ok
    assert not sf.compile(source, "gemini", allow=["dropped-something-else"]).ok
    assert sf.compile(source, "gemini", allow=[change]).ok
    assert sf.compile(source, "gemini", allow=[f"gemini/{code}"]).ok
    result = sf.compile(source, "gemini", allow_lossy=True)
    assert [(step.code, step.effect) for step in result.transformations if step.lossy] == [(change, "widened")]


def test_a_union_beside_the_type_of_the_root_is_a_loss():
    source = tool(record({"a": TEXT, "b": TEXT}, [], anyOf=[{"required": ["a"]}, {"required": ["b"]}]))
    assert findings(source, "gemini")["gemini/type-with-any-of"].lossy
    assert sf.compile(source, "gemini", allow_lossy=True).schema == {
        "type": "OBJECT",
        "properties": {"a": STRING, "b": STRING},
    }


@pytest.mark.parametrize(
    ("field", "wire", "change"),
    [
        ({"anyOf": [TEXT, NULL]}, {**STRING, "nullable": True}, "collapsed-nullable-any-of"),
        ({"type": ["string", "null"]}, {**STRING, "nullable": True}, "converted-null-type-to-nullable"),
        ({"type": ["string", "integer"]}, {"anyOf": [STRING, {"type": "INTEGER"}]}, "converted-type-array-to-any-of"),
        ({"const": "a"}, {**STRING, "format": "enum", "enum": ["a"]}, "converted-const-to-enum"),
        ({"enum": ["a", None]}, {**STRING, "format": "enum", "nullable": True, "enum": ["a"]}, "normalized-enum"),
        ({"$ref": "#/$defs/Code"}, {**STRING, "minLength": "5"}, "inlined-schema-reference"),
        ({"$ref": "#/$defs/Code"}, {**STRING, "minLength": "5"}, "dropped-schema-definitions"),
        ({**TEXT, "maxLength": 20}, {**STRING, "maxLength": "20"}, "int64-constraint-as-string"),
        ({**TEXT, "examples": ["a"], "x-note": 1, "$comment": "c"}, STRING, "dropped-annotation-keyword"),
        (
            record({"a": TEXT}, [], additionalProperties=True),
            {"type": "OBJECT", "properties": {"a": STRING}},
            "dropped-open-additional-properties",
        ),
        (
            record({"a": TEXT}, [], additionalProperties={}),
            {"type": "OBJECT", "properties": {"a": STRING}},
            "dropped-open-additional-properties",
        ),
        (True, {}, "converted-true-subschema"),
        (NULL, {"type": "NULL"}, "normalized-type-case"),
        ({**INTEGER, "exclusiveMinimum": 1900}, {"type": "INTEGER", "minimum": 1901}, "converted-exclusive-bound"),
        (
            {**INTEGER, "exclusiveMaximum": 2.5, "maximum": 9},
            {"type": "INTEGER", "maximum": 2},
            "converted-exclusive-bound",
        ),
        ({"allOf": [TEXT, {"maxLength": 3}]}, {**STRING, "maxLength": "3"}, "merged-all-of"),
        ({"oneOf": [TEXT, INTEGER]}, {"anyOf": [STRING, {"type": "INTEGER"}]}, "converted-disjoint-one-of"),
        (list_of(TEXT, uniqueItems=False), {"type": "ARRAY", "items": STRING}, "dropped-idle-keyword"),
        ({"type": "array"}, {"type": "ARRAY", "items": {}}, "added-items"),
        (
            {"type": "object", "required": ["a"]},
            {"type": "OBJECT", "properties": {"a": {}}, "required": ["a"]},
            "declared-required-property",
        ),
        ({"properties": {"a": TEXT}}, {"type": "OBJECT", "properties": {"a": STRING}}, "inferred-type"),
        (
            {"items": TEXT, "anyOf": [{"type": "array"}, NULL]},
            {"type": "ARRAY", "nullable": True, "items": STRING},
            "pushed-keywords-into-branches",
        ),
    ],
)
def test_a_safe_change_needs_no_consent(field, wire, change):
    result = sf.compile(tool_with(field, **CODE), "gemini")
    assert result.schema["properties"]["field"] == wire
    assert change in changes(result)
    assert all(found.severity != "error" for found in result.diagnostics)


@pytest.mark.parametrize(
    ("source", "code", "severity", "path"),
    [
        (tool(record({"a": TEXT}), "get weather"), "invalid-function-name", "error", "name"),
        (tool(record({"a": TEXT}), "n" * 129), "invalid-function-name", "error", "name"),
        (tool(record({"a": TEXT}), "3d"), "function-name-leading-character", "error", "name"),
        (
            tool(record({"up": {"$ref": "#"}}, [])),
            "unresolvable-schema-reference",
            "error",
            "inputSchema.properties.up.$ref",
        ),
        (tool_with({**TEXT, "maxLength": 3, "pattern": "^a"}), "constraint-not-enforced", "warning", FIELD),
        (tool_with({**TEXT, "format": "uri"}), "format-not-enforced", "warning", f"{FIELD}.format"),
        (tool_with({**TEXT, "default": "a"}), "default-not-enforced", "warning", f"{FIELD}.default"),
        (tool(record({"a": TEXT}), description=None), "missing-function-description", "warning", "description"),
        (tool(record({"a-b": TEXT})), "parameter-name-charset", "warning", 'inputSchema.properties["a-b"]'),
        (tool_with({"type": ["string", "integer"]}), "multi-type-union", "warning", f"{FIELD}.type"),
        (tool(record({})), "empty-parameters-omitted", "info", "inputSchema"),
        (tool_with({**TEXT, "examples": ["a"]}), "dropped-annotation-keyword", "info", f"{FIELD}.examples"),
        (tool_with(enum_of(611)), "enum-budget-uncertain", "warning", "inputSchema"),
        (tool_with(enum_of(240, "two w")), "enum-values-long", "warning", "inputSchema"),
        (tool_with(enum_of(120, "in all four w")), "enum-values-long", "warning", "inputSchema"),
        (tool(nested(6)), "nesting-too-deep", "warning", "inputSchema" + ".properties.inner" * 5),
        (record({"a": {"type": "object"}}), "empty-object", "error", "schema.properties.a"),
    ],
)
def test_findings_that_compiling_leaves(source, code, severity, path):
    result = sf.compile(source, "gemini", allow_lossy=True)
    assert [(found.code, found.severity, found.path) for found in result.diagnostics] == [
        (f"gemini/{code}", severity, path)
    ]
    assert result.ok == (severity != "error")


def test_a_definition_is_reported_where_each_use_lands_and_not_at_all_if_unused():
    definitions = {"Step": {**NUMBER, "multipleOf": 5}, "Unused": {**TEXT, "not": {"const": "a"}}}
    source = tool(record({"a": {"$ref": "#/$defs/Step"}, "b": {"$ref": "#/$defs/Step"}}, **{"$defs": definitions}))
    assert [(found.code, found.path) for found in sf.check(source, ["gemini"]).diagnostics] == [
        ("gemini/unsupported-schema-reference", "inputSchema.properties.a.$ref"),
        ("gemini/unsupported-multiple-of", "inputSchema.properties.a.multipleOf"),
        ("gemini/unsupported-schema-reference", "inputSchema.properties.b.$ref"),
        ("gemini/unsupported-multiple-of", "inputSchema.properties.b.multipleOf"),
    ]


def test_a_tool_without_arguments_has_no_parameters():
    result = sf.compile(tool({"type": "object", "properties": {}}), "gemini")
    assert result.output == {"name": "example", "description": "An example."}
    assert changes(result) == ["omitted-empty-parameters"]


def test_siblings_are_intersected_and_never_overwrite():
    assert wire_of({"$ref": "#/$defs/Code", "minLength": 3}, **CODE)["minLength"] == "5"
    assert wire_of({"maxLength": 2, "anyOf": [{**TEXT, "maxLength": 9}, NULL]})["maxLength"] == "2"
    assert wire_of({"type": ["string", "integer"], "anyOf": [TEXT, {"type": "boolean"}]}) == STRING


@pytest.mark.parametrize(
    ("count", "expected"), [(610, []), (611, ["uncertain"]), (739, ["uncertain"]), (740, ["exceeded"])]
)
def test_the_enum_budget(count, expected):
    found = [code for code in findings(tool_with(enum_of(count)), "gemini") if "enum-budget" in code]
    assert found == [f"gemini/enum-budget-{name}" for name in expected]


def test_a_shared_enum_costs_once_for_each_use_and_the_costliest_moves():
    uses = {name: {"$ref": "#/$defs/Role"} for name in "abc"}
    source = tool(record({**uses, "big": enum_of(310)}, **{"$defs": {"Role": enum_of(145)}}))
    assert not sf.compile(source, "gemini").ok
    wire = sf.compile(source, "gemini", allow_lossy=True).schema["properties"]
    assert [name for name in wire if "enum" in wire[name]] == ["a", "b", "c"]
    assert '"v309"' in wire["big"]["description"]


def test_max_items_share_a_budget():
    def lists(*counts):
        return tool(record({f"l{count}": list_of(TEXT, maxItems=count) for count in counts}))

    assert sf.compile(lists(460, 500), "gemini").ok
    assert "gemini/max-items-budget-exceeded" in findings(lists(461, 500), "gemini")
    wire = sf.compile(lists(461, 500), "gemini", allow_lossy=True).schema["properties"]
    assert (wire["l461"]["maxItems"], "maxItems" in wire["l500"]) == ("461", False)


def test_a_users_own_limit_wins():
    assert codes(sf.compile(tool_with(enum_of(900)), sf.target("gemini", limits={"enum_values": 900}))) == []
    assert not sf.compile(tool_with(enum_of(101)), sf.target("gemini", limits={"enum_values": 100})).ok


def test_a_response_schema_has_its_order_pinned():
    schema = record({"role": TEXT, "note": TEXT, "name": TEXT}, ["name", "role"])
    result = sf.compile(schema, "gemini")
    assert result.output == {"responseMimeType": "application/json", "responseSchema": result.schema}
    assert list(result.schema["properties"]) == result.schema["propertyOrdering"] == ["name", "role", "note"]
    assert result.schema["required"] == ["name", "role"]
    assert sf.compile(schema, "gemini", order="declaration").schema["propertyOrdering"] == ["role", "note", "name"]
    assert "propertyOrdering" not in sf.compile(tool(schema), "gemini").schema


def test_a_response_schema_is_checked_as_written_and_compile_fixes_it():
    schema = record(
        {"email": {"type": ["string", "null"], "x-note": 1}, "n": {**TEXT, "maxLength": 3}}, **{"$id": "urn:a"}
    )

    def rejected(source, **options):
        found = sf.check(source, ["gemini"], **options).diagnostics
        return sorted(each.path.partition(".")[2] for each in found if each.code == "gemini/rejected-as-written")

    assert rejected(schema) == ["$id", "properties.email.type", 'properties.email["x-note"]']
    assert rejected(tool(schema)) == []
    assert rejected(tool(schema), as_written=True) == rejected(schema)
    assert rejected(sf.compile(schema, "gemini").schema) == []
