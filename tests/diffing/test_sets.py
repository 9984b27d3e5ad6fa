"""Pairing, order, totals, targets and references."""

import copy

import pytest
from diffing.shapes import INTEGER, NULL, NUMBER, STRING, any_of, array, codes, one_of, record, tagged, tool
from pydantic import BaseModel

import schemaferry as sf

FIELDS = {"name": STRING, "history": STRING, "code": STRING}


def test_tools_are_matched_by_name_and_then_by_schema():
    old = [tool("kept"), tool("gone", record(a=STRING)), tool("moved", record(b=STRING))]
    new = [tool("came", record(c=STRING)), tool("renamed", record(b=STRING), description="Other."), tool("kept")]
    assert [(each.tool, each.code, each.path, each.before, each.after) for each in sf.diff(old, new).changes] == [
        ("came", "tool-added", "name", None, "came"),
        ("gone", "tool-removed", "name", "gone", None),
        ("moved", "tool-renamed", "name", "moved", "renamed"),
        ("moved", "tool-description-changed", "description", "A tool.", "Other."),
    ]


def test_two_lone_response_schemas_are_paired_whatever_their_names():
    old, new = ({"title": title, "enum": members} for title, members in (("v18", ["a"]), ("v19", ["a", "b"])))
    result = sf.diff(old, new, ignore_descriptions=True)
    assert codes(result) == [("breaking", "enum-expanded")] and not result.ok


def test_two_lone_tools_are_not():
    result = sf.diff(tool("a", record(a=STRING)), tool("b"))
    assert codes(result) == [("breaking", "tool-removed"), ("non-breaking", "tool-added")]


def test_a_tool_that_became_a_response_schema():
    assert codes(sf.diff(tool("a"), record() | {"title": "a"})) == [("breaking", "kind-changed")]


@pytest.mark.parametrize("bad", [[tool("a"), tool("a")], tool("a", record(a={"type": "text"}))])
def test_an_illegal_version_raises(bad):
    with pytest.raises(sf.SourceError):
        sf.diff([], bad)


def test_an_output_schema_is_judged_for_its_readers():
    narrow, wide = (tool("a", outputSchema=record(n=each)) for each in (INTEGER, NUMBER))
    assert codes(sf.diff(wide, narrow)) == [("non-breaking", "type-narrowed")]
    assert [each.path for each in sf.diff(narrow, wide).breaking] == ["outputSchema.properties.n.type"]
    assert codes(sf.diff(narrow, tool("a"))) == [("breaking", "output-schema-removed")]
    assert codes(sf.diff(tool("a"), narrow)) == [("non-breaking", "output-schema-added")]
    assert codes(sf.diff(narrow, tool("a", outputSchema={"type": "text"}))) == [("breaking", "not-compared")]


def test_mcp_annotations_are_informational():
    result = sf.diff(tool("a"), tool("a", annotations={"destructiveHint": True}))
    assert codes(result) == [("informational", "tool-metadata-changed")]


def test_a_sorted_required_list_breaks_a_response_schema_but_not_a_tool():
    old, new = record(*FIELDS, **FIELDS), record(*sorted(FIELDS), **FIELDS)
    (change,) = sf.diff(old, new).breaking
    assert (change.code, change.path) == ("emission-order-changed", "schema.required")
    assert (change.before, change.after) == (list(FIELDS), sorted(FIELDS))
    assert codes(sf.diff(old, new, kind="tool")) == [("informational", "emission-order-changed")]


def test_a_list_that_does_not_govern_the_order_may_be_sorted():
    required, pinned = record(*FIELDS, **FIELDS), {"propertyOrdering": list(FIELDS)}
    assert sf.diff(required, record(*FIELDS, **dict(sorted(FIELDS.items())))).changes == []
    assert sf.diff(required, record(*sorted(FIELDS), **FIELDS) | pinned).changes == []


def test_a_new_field_does_not_reorder_the_others():
    result = sf.diff(record(*FIELDS, **FIELDS), record("id", *FIELDS, id=STRING, **FIELDS))
    assert codes(result) == [("non-breaking", "required-property-added")]


def test_the_order_is_seen_in_items_and_branches():
    old, new = (array(items=any_of(record(*order, **FIELDS), STRING)) for order in (FIELDS, sorted(FIELDS)))
    assert [each.path for each in sf.diff(old, new).breaking] == ["schema.items.anyOf[0].required"]


@pytest.mark.parametrize("keyword", ["if", "not", "contains"])
def test_the_order_in_a_condition_means_nothing(keyword):
    old, new = ({keyword: record(inner=record(*order, **FIELDS))} for order in (FIELDS, sorted(FIELDS)))
    assert sf.diff(old, new).changes == []


def test_a_python_type_has_the_order_of_its_fields():
    class Before(BaseModel):
        reasoning: str = ""
        verdict: bool

    class After(BaseModel):
        verdict: bool
        reasoning: str = ""

    assert [each.code for each in sf.diff(Before, After).breaking] == ["emission-order-changed"]


def test_a_shared_list_counts_at_each_use_and_changes_once():
    old, new = (
        record(a={"$ref": "#/$defs/E"}, b={"$ref": "#/$defs/E"}) | {"$defs": {"E": {"enum": list(members)}}}
        for members in ("xy", "xyz")
    )
    result = sf.diff(old, new)
    assert result.enum_total == (4, 6)
    assert [(each.code, each.path) for each in result.changes] == [("enum-expanded", "schema.properties.a.enum")]


def test_moving_a_schema_into_a_definition_is_no_change():
    moved = record(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": record(**FIELDS), "Unused": STRING}}
    assert sf.diff(record(a=record(**FIELDS)), moved).changes == []


def test_recursion_is_compared_by_what_it_admits():
    tree = record(n=INTEGER, next={"$ref": "#"})
    assert sf.diff(tree, record(n=INTEGER, next=tree)).changes == []
    (change,) = sf.diff(tree, record(n=INTEGER, next=record(n=NUMBER, next={"$ref": "#"}))).changes
    assert (change.code, change.path) == ("type-widened", "schema.properties.next.properties.n.type")


def chain(link, leaf, length):
    links = {f"D{index}": link({"$ref": f"#/$defs/D{index + 1}"}) for index in range(length)}
    return record(v={"$ref": "#/$defs/D0"}) | {"$defs": {**links, f"D{length}": leaf}}


@pytest.mark.parametrize(
    "link",
    [
        lambda next: record(a=next, b=next),
        lambda next: {"allOf": [next, next]},
        lambda next: any_of(next, next),
        lambda next: record(a=any_of(next, NULL), b=array(items=next)),
        lambda next: record(a=next, b=next) | any_of(record(a=next), record(b=next)),
    ],
)
def test_a_chain_that_doubles_is_not_unfolded(link):
    assert codes(sf.diff(chain(link, INTEGER, 40), chain(link, NUMBER, 40))) == [("breaking", "type-widened")]


@pytest.mark.parametrize(("link", "length"), [(lambda next: next, 3000), (lambda n: one_of(n, n | {"minimum": 0}), 40)])
def test_what_is_too_much_to_compare_is_undecided(link, length):
    result = sf.diff(chain(link, INTEGER, length), chain(link, NUMBER, length))
    assert any(change.undecided for change in result.breaking)


def test_a_value_that_the_validator_cannot_take_is_undecided():
    result = sf.diff({"enum": ["\ud800", "a"], "maxLength": 3}, {"enum": ["a"], "maxLength": 3})
    assert codes(result) == [("breaking", "not-compared")]


def test_a_large_tagged_union_is_matched_by_its_tags():
    old, new = (one_of(*(tagged(tag, n=n) for tag in range(first, 210))) for first, n in ((0, NUMBER), (1, INTEGER)))
    assert set(codes(sf.diff(old, new))) == {
        ("non-breaking", "composition-narrowed"),
        ("non-breaking", "type-narrowed"),
    }


def test_a_safe_change_can_still_cost_a_target():
    old = tool("a", record("n", n=STRING))
    new = tool("a", record("n", n=STRING, tags={"type": "object", "additionalProperties": STRING}))
    result = sf.diff(old, new, targets=["openai", "mcp"])
    assert (result.breaking, result.regressions, result.ok) == ([], 1, False)
    (regressed,), unaffected = (each.to_json()["tools"] for each in result.targets)
    cause = {
        "code": "dropped-additional-properties-schema",
        "path": "inputSchema.properties.tags.additionalProperties",
    }
    assert (regressed["verdict"], regressed["refusedBy"], unaffected) == ("regressed", [cause], [])
    assert sf.diff(new, old, targets="openai").targets[0].to_json()["fixed"] == 1


def test_results_share_nothing_with_the_sources():
    old, new = record(), record(a={"enum": ["x"]})
    kept = copy.deepcopy(new)
    sf.diff(old, new).changes[0].after["enum"].clear()
    assert new == kept
