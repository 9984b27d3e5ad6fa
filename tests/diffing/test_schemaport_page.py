"""The verdicts of compile that docs/schemaport.md states. Those of diff are in the other files here."""

from pathlib import Path

import pytest
from diffing.shapes import INTEGER, NULL, STRING, any_of, array, one_of, record, tool

import schemaferry as sf

PAGE = (Path(__file__).parents[2] / "docs" / "schemaport.md").read_text(encoding="utf-8")
BOTH = ("openai", "gemini")
ROOT_UNION = tool("a", {"type": "object", **one_of(record("a", a=STRING), record("b", b=STRING))})


def with_field(field, **root):
    return tool("a", record("f", f=field) | root)


def wire_of(source, target):
    return sf.compile(source, target).schema["properties"]["f"]


@pytest.mark.parametrize(
    ("source", "targets", "code"),
    [
        (with_field({"allOf": [STRING, {"enum": ["a"]}]}), BOTH, "merged-all-of"),
        (with_field(one_of(STRING, INTEGER)), BOTH, "converted-disjoint-one-of"),
        (with_field(INTEGER | {"exclusiveMinimum": 1900}), ["gemini"], "converted-exclusive-bound"),
        (with_field(array(items=STRING, uniqueItems=False)), BOTH, "dropped-idle-keyword"),
        (with_field(STRING | {"x-unit": "kg"}), BOTH, "dropped-annotation-keyword"),
        (with_field(STRING, additionalProperties={}), ["gemini"], "dropped-open-additional-properties"),
        (with_field({"type": ["string", "null"], "enum": ["a", None]}), ["gemini"], "normalized-enum"),
        (tool("a", record(f=STRING, g={"$ref": "#/properties/f"})), ["gemini"], "inlined-schema-reference"),
        (
            with_field({"$ref": "#/definitions/A"}, **{"definitions": {"A": STRING}, "$defs": {"B": STRING}}),
            *(["openai"], "renamed-definitions-to-defs"),
        ),
    ],
)
def test_refused_there_and_compiled_here(source, targets, code):
    assert f"`{code}`" in PAGE
    for result in (sf.compile(source, target) for target in targets):
        assert result.ok and code in {each.code for each in result.transformations}


@pytest.mark.parametrize(
    ("source", "targets", "code"),
    [
        (with_field({"type": "object"}), BOTH, "free-form-object"),
        (with_field({}), ["openai"], "any-value"),
        (with_field(array()), ["openai"], "any-value"),
        (with_field(array(items=[STRING, INTEGER])), ["gemini"], "unsupported-prefix-items"),
        (with_field({"enum": [f"v{n}" for n in range(740)]}), ["gemini"], "enum-budget-exceeded"),
        (tool("1a"), ["gemini"], "function-name-leading-character"),
        (tool("a", record(**{"a[b]": STRING})), ["anthropic"], "invalid-property-key"),
        (ROOT_UNION, ["anthropic"], "root-union"),
        (ROOT_UNION, ["openai"], "root-schema-anyof"),
    ],
)
def test_compiled_there_and_refused_here(source, targets, code):
    assert f"`{code}`" in PAGE
    for target in targets:
        assert not sf.compile(source, target).ok
        assert f"{target}/{code}" in {each.code for each in sf.check(source, [target]).diagnostics}
        assert sf.adapt(source, target).output


def test_both_constraints_reach_gemini():
    beside_reference = with_field({"$ref": "#/$defs/A", "minLength": 3}, **{"$defs": {"A": STRING | {"minLength": 5}}})
    beside_union = with_field(any_of(STRING | {"minLength": 3}, NULL) | {"minLength": 5})
    assert [wire_of(each, "gemini")["minLength"] for each in (beside_reference, beside_union)] == ["5", "5"]
    assert wire_of(with_field({"type": ["string", "integer"], **any_of(STRING, NULL)}), "gemini") == {"type": "STRING"}


def test_an_optional_enum_can_be_left_out():
    source = tool("a", record(f=STRING | {"enum": ["a"]}))
    assert wire_of(source, "openai")["enum"] == ["a", None]
    assert not sf.compile(source, "anthropic-strict").schema.get("required")


def test_the_length_of_an_anthropic_name():
    assert [sf.compile(tool("a" * length), "anthropic").ok for length in (128, 129)] == [True, False]
