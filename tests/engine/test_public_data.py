"""Public schemas and bug reports, judged by the scoreboard, which shares no code with the product."""

import importlib
import json
import re

import pytest
from engine.generators import is_valid
from engine.wires import TARGETS, as_json_schema, canonical, changes, codes, findings

import schemaferry as sf

JUDGED = ("gemini", "gemini-json", "vertex", "openai", "anthropic-strict")
FLOORS = {
    "tools-mcp": (25, {"accepted": 99.8, "kept": 99.5, "described": 98, "carried": 99.5}),
    "tools-bfcl": (12, {"accepted": 99.8, "kept": 99.5, "described": 98, "carried": 99.5}),
    "suite": (1, {"accepted": 99.5, "kept": 98, "carried": 88}),
    "reports": (1, {"accepted": 100, "carried": 100}),
}


@pytest.fixture
def scoreboard(shared, monkeypatch):
    pytest.importorskip("google.ai.generativelanguage_v1beta")
    monkeypatch.syspath_prepend(shared / "tools")
    return importlib.import_module("scoreboard")


@pytest.fixture
def reports(shared):
    return {
        report["id"]: report for report in map(json.loads, (shared / "data/reports.jsonl").read_bytes().splitlines())
    }


@pytest.mark.parametrize("target", JUDGED)
@pytest.mark.parametrize("name", FLOORS)
def test_the_scoreboard(scoreboard, shared, tmp_path, name, target):
    step, floors = FLOORS[name]
    sample = tmp_path / "sample.jsonl"
    sample.write_bytes(b"\n".join((shared / "data" / f"{name}.jsonl").read_bytes().splitlines()[::step]))
    adapted = scoreboard.run("adapt", target, sample)
    assert [miss for miss in adapted.misses if miss[0] != "carried"] == []
    assert {metric: adapted.percent(metric) for metric in floors if adapted.percent(metric) < floors[metric]} == {}
    assert scoreboard.run("compile", target, sample).misses == []


@pytest.mark.parametrize("target", TARGETS)
def test_each_report_is_carried_and_its_invalid_values_are_turned_away(reports, target):
    for report in reports.values():
        if report.get("malformed"):
            continue
        adapter = sf.adapt(report["input"], target)
        fits = is_valid(as_json_schema(adapter.schema, target))
        for value in report["valid"]:
            assert fits(adapter.encode(value)), report["id"]
            assert canonical(adapter.decode(adapter.encode(value))) == canonical(value), report["id"]
        for value in report["invalid"]:
            with pytest.raises(sf.EncodeError):
                adapter.encode(value)


@pytest.mark.parametrize(
    ("name", "kept", "gone"),
    [
        ("closed-object-rejected", ['"litres"'], ["additionalProperties"]),
        ("type-list-rejected", ['"nullable": true', "anyOf"], ['"type": [']),
        ("vendor-key-400-shown-as-429", ["x-tray"], ["x-ui-labels"]),
        ("empty-string-enum-member", ['"(empty)", "amber"'], ['["",']),
        ("null-enum-member-stringified", ['"nullable": true', '["aisle", "window"]'], []),
        ("empty-object-in-response", ['"enum": ["{}"]'], []),
        ("free-form-dict-comes-back-empty", ['"key"', '"INTEGER"'], []),
        ("items-on-parent-not-on-branch", ['"items": {"type": "STRING"}, "minItems": "2"'], []),
        ("required-name-not-declared", ['"barcode": {'], []),
        ("object-without-type", ['"patch": {"type": "OBJECT"'], []),
        ("property-named-title-stripped", ['"title": {'], []),
        ("properties-named-type-default-const", ['"type": {', '"default": {', '"const": {'], []),
        ("nullable-lost", ['"nullable": true', '"required": ["matched_order"]'], []),
        ("union-cut-to-one-branch", ["cash", "card", "voucher"], []),
        ("mutual-recursion-overflows", ["submenu", "JSON text"], ['"$ref":']),
        ("ref-loop-through-required", ["tint", "JSON text"], ['"$ref":']),
        ("reused-def-mistaken-for-cycle", ['"away": {"type": "OBJECT"'], ["JSON text"]),
        ("nesting-too-deep", ["desks"], ["JSON text", '"value"']),
        ("boolean-subschema-crashes", ["Any JSON value", '"legacy": {"type": "NULL"'], []),
        ("tool-name-starts-with-digit", ['"_3d_preview'], []),
        ("no-argument-tool-loses-type", [], ["parameters"]),
        ("exclusive-minimum-fails-in-sdk", ['"minimum": 1', "Greater than 0."], ["exclusiveMinimum"]),
        ("ref-with-description-rejected", ["Where the trip starts.", "town"], ["$ref"]),
        ("discriminated-oneof-rejected", ["anyOf"], ["oneOf", "discriminator", "exactly one"]),
        ("top-level-union-response", ['"value": {"anyOf"'], []),
        ("top-level-array-response", ['"value": {"type": "array"'], []),
        ("array-without-items", ["Any JSON value"], []),
        ("pattern-lookaround", ["(?!admin)"], ['"pattern"']),
        ("pattern-unicode-property", ["p{L}"], ['"pattern"']),
        ("format-uri-rejected", ["Format: uri.", '"format": "date-time"'], ['"format": "uri"']),
        ("tool-name-with-dot", ["weather_get_tides"], []),
        ("property-key-with-brackets", ['"floors_"', '"page_size__2"'], ["[]", "[size]"]),
        ("draft4-boolean-exclusive-minimum", ["Greater than 0."], ["exclusiveMinimum"]),
        ("too-many-optional-properties", ["Null to leave it out."], []),
        ("min-items-above-one", ["Minimum number of items: 3.", "Minimum length: 2."], ["minItems", "minLength"]),
        ("enum-and-const-demoted-to-prose", ['"const": 2', '"enum": ["fast", "slow"]'], []),
        ("empty-input-schema", ['"type": "object", "properties": {}'], []),
        ("ref-siblings-lost-on-inline", ["Unit the number is in.", "Unit wanted.", '"default": "kg"'], ["$defs"]),
        ("untyped-argument-arrives-as-string", ['"content": {"type": ["string", "number"'], []),
        ("large-max-length-breaks-grammar", ["Maximum length: 5000."], ["maxLength"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_the_wire_for_a_report(reports, name, kept, gone):
    report = reports[name]
    target = "anthropic-strict" if report["provider"] == "anthropic" else report["provider"]
    output = json.dumps(sf.adapt(report["input"], target).output)
    assert [text for text in kept if text not in output] == []
    assert [text for text in gone if text in output] == []


@pytest.mark.parametrize(
    ("name", "target", "code"),
    [
        ("max-items-sum-over-budget", "gemini", "gemini/max-items-moved-to-description"),
        ("large-enum-classifier", "gemini", "gemini/enum-values-long"),
        ("nesting-too-deep", "gemini", "gemini/nesting-too-deep"),
        ("mutual-recursion-overflows", "gemini", "gemini/cut-to-json-text"),
        ("untyped-argument-arrives-as-string", "mcp", "mcp/untyped-parameter"),
    ],
)
def test_the_warning_for_a_report(reports, name, target, code):
    assert code in codes(sf.adapt(reports[name]["input"], target))


def test_a_required_loop_is_named_and_opened(reports):
    source = reports["ref-loop-through-required"]["input"]
    assert re.search("`(Paint|Blend)`", findings(source, "gemini-json")["gemini/required-reference-loop"].message)
    adapter = sf.adapt(source, "gemini-json")
    assert "made-reference-nullable" in changes(adapter)
    with pytest.raises(sf.AnswerError):
        adapter.decode({"paint": {"base": None, "tint": "red"}})


def test_a_truncated_answer_is_no_invalid_one(reports):
    report = reports["truncated-answer-retried"]
    with pytest.raises(sf.AnswerError) as raised:
        sf.adapt(report["input"], "gemini").decode_json(report["answer_text"])
    assert (raised.value.kind, raised.value.violations[0].path) == ("truncated", "$.findings[1].remark")


def test_only_meaningless_nulls_are_removed(reports):
    adapter = sf.adapt(reports["null-for-optional-argument"]["input"], "mcp")
    assert adapter.decode({"visit": "a", "minutes": None, "remark": None}) == {"visit": "a", "remark": None}


def test_a_misplaced_keyword_costs_only_its_tool(reports):
    tools = sf.adapt_tools(
        [reports[name]["input"] for name in ("keyword-misplaced-in-properties", "pattern-lookaround")], "openai"
    )
    assert len(tools.output) == 1
    assert "inputSchema.properties.type" in tools.set_aside[0].reason
