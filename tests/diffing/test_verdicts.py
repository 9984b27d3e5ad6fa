"""Each edit of one field, judged for a tool and for a response schema."""

import pytest
from diffing.shapes import CLOSED, INTEGER, NULL, NUMBER, STRING, any_of, array, codes, one_of, record, tagged

import schemaferry as sf
from schemaferry.diffing.codes import CODES

CAT, DOG, FISH = tagged("cat", lives=INTEGER), tagged("dog", bark=STRING), tagged("fish")
MAP, PAIR = {"type": "object"}, record(a=STRING, b=STRING)
A_NEEDS_B = {"if": {"required": ["a"]}, "then": {"required": ["b"]}}
DRAFT_7, DRAFT_2020 = "http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"

# Narrow, wide, the code going to wide, the code going back, and the path.
WIDENINGS = [
    (INTEGER, NUMBER, "type-widened", "type-narrowed", "type"),
    (STRING, {}, "type-widened", "type-narrowed", "type"),
    (STRING, {"type": ["string", "null"]}, "type-widened", "type-narrowed", "type"),
    (any_of(INTEGER, NULL), any_of(NUMBER, NULL), "type-widened", "type-narrowed", "type"),
    (STRING, STRING | {"nullable": True}, "nullable-added", "nullable-removed", "nullable"),
    (STRING, any_of(STRING, NULL), "nullable-added", "nullable-removed", "anyOf"),
    (STRING | {"enum": ["a"]}, STRING, "enum-removed", "enum-added", "enum"),
    ({"enum": ["a"]}, {"enum": ["b", "a"]}, "enum-expanded", "enum-narrowed", "enum"),
    ({"enum": [1]}, {"enum": [1, True]}, "enum-expanded", "enum-narrowed", "enum"),
    ({"const": "a"}, {"enum": ["a", "b"]}, "enum-expanded", "enum-narrowed", "enum"),
    (STRING | {"enum": ["a"]}, one_of({"const": "a"}, {"const": "b"}), "enum-expanded", "enum-narrowed", "enum"),
    (STRING | {"const": "a"}, STRING, "const-removed", "const-added", "const"),
    (NUMBER | {"minimum": 0}, NUMBER, "constraint-removed", "constraint-added", "minimum"),
    ({"maxLength": 2}, {"maxLength": 3}, "constraint-relaxed", "constraint-narrowed", "maxLength"),
    ({"multipleOf": 4}, {"multipleOf": 2}, "constraint-relaxed", "constraint-narrowed", "multipleOf"),
    ({"multipleOf": 0.3}, {"multipleOf": 0.1}, "constraint-relaxed", "constraint-narrowed", "multipleOf"),
    (array(uniqueItems=True), array(), "constraint-removed", "constraint-added", "uniqueItems"),
    (PAIR | {"dependentRequired": {"a": ["b"]}}, PAIR, "constraint-removed", "constraint-added", "dependentRequired"),
    ({"allOf": [STRING, {"minLength": 2}]}, STRING, "constraint-removed", "constraint-added", "minLength"),
    (STRING | {"pattern": "^a"}, STRING, "pattern-removed", "pattern-added", "pattern"),
    (array(items=STRING), array(), "array-items-removed", "array-items-added", "items"),
    (array(items=[INTEGER]), array(prefixItems=[NUMBER]), "type-widened", "type-narrowed", "prefixItems[0].type"),
    (
        *(array(prefixItems=[STRING] * length, items=False) for length in (1, 2)),
        *("tuple-item-added", "tuple-item-removed", "prefixItems[1]"),
    ),
    (array(contains=STRING), array(), "contains-removed", "contains-added", "contains"),
    (array(contains=INTEGER), array(contains=NUMBER), "contains-widened", "contains-narrowed", "contains"),
    (record("a", a=STRING), record(a=STRING), "property-made-optional", "property-made-required", "required"),
    (PAIR | CLOSED, PAIR, "additional-properties-relaxed", "additional-properties-restricted", "additionalProperties"),
    (
        *(MAP | {"additionalProperties": each} for each in (INTEGER, NUMBER)),
        *("type-widened", "type-narrowed", "additionalProperties.type"),
    ),
    (
        *(MAP | {"patternProperties": {"x": each}} for each in (INTEGER, NUMBER)),
        *("type-widened", "type-narrowed", "patternProperties.x.type"),
    ),
    (
        *(MAP | {"patternProperties": {"x": INTEGER}}, MAP),
        *("pattern-properties-removed", "pattern-properties-added", "patternProperties.x"),
    ),
    ({"propertyNames": {"pattern": "a"}}, {}, "pattern-removed", "pattern-added", "propertyNames.pattern"),
    (STRING, any_of(STRING, INTEGER), "composition-widened", "composition-narrowed", "anyOf"),
    (one_of(CAT, DOG), one_of(FISH, DOG, CAT), "composition-widened", "composition-narrowed", "oneOf"),
    (STRING | any_of({"minLength": 3}, {"pattern": "a"}), STRING, "composition-removed", "composition-added", "anyOf"),
    (one_of(INTEGER, NUMBER), any_of(INTEGER, NUMBER), "one-of-overlap-changed", "one-of-overlap-changed", "oneOf"),
    (STRING | {"not": {"const": "a"}}, STRING, "negation-removed", "negation-added", "not"),
    ({"not": NUMBER}, {"not": INTEGER}, "negation-widened", "negation-narrowed", "not"),
    (PAIR | A_NEEDS_B, PAIR, "conditional-removed", "conditional-added", "if"),
    (
        *({"if": test, "then": {"minimum": 1}} for test in (NUMBER, INTEGER)),
        *("conditional-widened", "conditional-narrowed", "if"),
    ),
    (
        *(PAIR | A_NEEDS_B, PAIR | A_NEEDS_B | {"then": {}}),
        *("property-made-optional", "property-made-required", "then.required"),
    ),
    ({"$ref": DRAFT_7}, {}, "ref-removed", "ref-added", "$ref"),
    ({"unit": "kg"}, {}, "unknown-keyword-changed", "unknown-keyword-changed", "unit"),
]
BOTH_WAYS = [
    (STRING, INTEGER, "type-changed"),
    (STRING | {"maxLength": 3}, array(items=STRING), "type-changed"),
    ({"const": 1}, {"const": True}, "const-changed"),
    ({"pattern": "^a"}, {"pattern": "^b"}, "pattern-changed"),
    (any_of(STRING, INTEGER), any_of(STRING, {"type": "boolean"}), "composition-changed"),
    ({"not": STRING}, {"not": INTEGER}, "negation-changed"),
    (array(contains=STRING), array(contains=INTEGER), "contains-changed"),
    (PAIR | A_NEEDS_B, PAIR | {"if": {"required": ["b"]}, "then": {"required": ["a"]}}, "conditional-changed"),
    ({"$ref": DRAFT_7}, {"$ref": DRAFT_2020}, "ref-changed"),
]
RESPELLINGS = [
    (any_of(STRING, INTEGER, NULL), any_of(NULL, INTEGER, STRING)),
    (one_of(CAT, DOG), any_of(DOG, CAT)),
    (any_of(STRING, NULL), {"type": ["null", "string"]}),
    (STRING | {"nullable": True}, any_of(STRING, NULL)),
    (INTEGER | {"exclusiveMinimum": 0}, INTEGER | {"minimum": 1}),
    (STRING, STRING | {"minLength": 0}),
    (array(), array(uniqueItems=False, items={})),
    ({"enum": ["a", "b"]}, STRING | {"enum": ["b", "a"]}),
    ({"const": 1}, {"enum": [1.0]}),
    (PAIR, {"allOf": [record(a=STRING), record(b=STRING)]}),
    (PAIR, PAIR | {"additionalProperties": True}),
    (PAIR | CLOSED, PAIR | {"unevaluatedProperties": False}),
    (STRING, {"type": "STRING"}),
]
ANNOTATIONS = {
    **{keyword: f"{keyword}-changed" for keyword in ("description", "title", "default", "examples", "format")},
    **dict.fromkeys(("deprecated", "x-unit"), "annotation-changed"),
}
PLACES = [
    lambda node: node,
    lambda node: any_of(node, NULL),
    lambda node: one_of(INTEGER, node),
    lambda node: {"allOf": [node]},
    lambda node: {"not": node},
    lambda node: array(contains=node),
    lambda node: {"if": node, "then": {"minLength": 1}},
]


def judged(old, new, kind="tool"):
    return sf.diff(record("v", v=old), record("v", v=new), kind=kind)


@pytest.mark.parametrize(("narrow", "wide", "widened", "narrowed", "path"), WIDENINGS)
def test_narrowing_breaks_callers_and_widening_breaks_readers(narrow, wide, widened, narrowed, path):
    assert codes(judged(narrow, wide)) == [("non-breaking", widened)]
    assert codes(judged(wide, narrow)) == [("breaking", narrowed)]
    assert codes(judged(narrow, wide, "response")) == [("breaking", widened)]
    assert codes(judged(wide, narrow, "response")) == [("non-breaking", narrowed)]
    assert judged(wide, narrow).changes[0].path == f"inputSchema.properties.v.{path}"


@pytest.mark.parametrize("kind", ["tool", "response"])
@pytest.mark.parametrize(("old", "new", "code"), BOTH_WAYS)
def test_other_values_break_both(old, new, code, kind):
    assert codes(judged(old, new, kind)) == codes(judged(new, old, kind)) == [("breaking", code)]


@pytest.mark.parametrize("kind", ["tool", "response"])
@pytest.mark.parametrize(("old", "new"), RESPELLINGS)
def test_another_spelling_is_no_change(old, new, kind):
    assert judged(old, new, kind).changes == judged(new, old, kind).changes == []


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("keyword", "code"), ANNOTATIONS.items())
def test_an_annotation_is_informational_wherever_it_is(keyword, code, place):
    result = judged(*(place(STRING | {keyword: text}) for text in ("old", "new")))
    assert codes(result) == [("informational", code)]
    assert (result.changes[0].before, result.changes[0].after) == ("old", "new")


@pytest.mark.parametrize(
    ("old", "new", "code", "breaks"),
    [
        (record(a=STRING), PAIR, "optional-property-added", set()),
        (record(a=STRING) | CLOSED, PAIR | CLOSED, "optional-property-added", {"response"}),
        (record(), record("a", a=STRING), "required-property-added", {"tool"}),
        (PAIR, record(a=STRING), "property-removed", {"tool"}),
        (record("a", a=STRING), record(), "property-removed", {"tool", "response"}),
        (one_of(CAT, FISH), one_of(CAT, tagged("fish", lives=STRING)), "optional-property-added", set()),
        (
            *({"properties": each, "additionalProperties": INTEGER} for each in ({}, {"a": STRING})),
            *("optional-property-added", {"tool", "response"}),
        ),
        (
            *({"properties": each, "patternProperties": {"a": {}}} for each in ({"a": STRING}, {})),
            *("property-removed", {"tool", "response"}),
        ),
    ],
)
def test_properties_that_come_and_go(old, new, code, breaks):
    for kind in ("tool", "response"):
        assert codes(judged(old, new, kind)) == [("breaking" if kind in breaks else "non-breaking", code)]


def test_what_cannot_be_decided_says_so_and_breaks():
    (change,) = judged(*(STRING | {"pattern": each} for each in ("^[a-z]+$", "^[a-z0-9]+$"))).breaking
    assert change.undecided and "undecided" in change.message and change.to_json()["undecided"] is True


def test_a_value_settles_what_no_proof_does():
    (change,) = judged(*(STRING | {"pattern": each} for each in ("^[a-z0-9]+$", "^[a-z]+$"))).breaking
    assert not change.undecided and change.example == "1" and '"1" was valid' in change.message


def test_an_example_shows_its_own_change_and_not_one_beside_it():
    result = judged(STRING | {"pattern": "^a+$"}, STRING | {"pattern": "^a*$", "minLength": 2})
    assert {change.code: change.undecided for change in result.breaking} == {
        "constraint-added": False,
        "pattern-changed": True,
    }


def test_a_new_branch_can_break_one_of():
    old = [record("a", a=STRING), record("b", b=STRING)]
    result = judged(one_of(*old), one_of(*old, record("c", c=STRING)))
    assert codes(result) == [("breaking", "one-of-overlap-changed"), ("non-breaking", "composition-widened")]
    assert sorted(result.changes[0].example) == ["a", "c"]


def test_unevaluated_properties_beside_a_choice():
    choice = any_of(record("a", a=STRING), record("b", b=STRING))
    assert codes(judged(choice, choice | {"unevaluatedProperties": False})) == [("breaking", "unevaluated-changed")]


def test_a_branch_is_named_by_its_tag():
    assert '`kind` is "dog"' in judged(any_of(CAT, DOG), any_of(CAT)).changes[0].message


@pytest.mark.parametrize(
    ("old", "new", "values"),
    [
        (record(), record(a=STRING | {"nullable": True}), {"after": STRING | {"nullable": True}}),
        (record(a=STRING), record(), {"before": STRING}),
        (record(a=STRING), record("a", a=STRING), {"before": False, "after": True}),
        (MAP, MAP | CLOSED, {"after": False}),
        (MAP | CLOSED, MAP | {"additionalProperties": STRING}, {"before": False, "after": STRING}),
        (array(), array(items=STRING), {"after": STRING}),
        (any_of(CAT, NULL), any_of(CAT, DOG, NULL), {"before": [CAT, NULL], "after": [CAT, DOG, NULL]}),
        ({"enum": ["a"]}, {"enum": ["a", "b"]}, {"before": ["a"], "after": ["a", "b"]}),
        ({"default": None}, {}, {"before": None}),
    ],
)
def test_before_and_after_are_as_written(old, new, values):
    (change,) = judged(old, new).changes
    assert {key: value for key, value in change.to_json().items() if key in ("before", "after")} == values


def test_every_code_of_these_tables_is_explained():
    used = {code for row in WIDENINGS for code in row[2:4]} | {row[2] for row in BOTH_WAYS} | {*ANNOTATIONS.values()}
    assert used <= CODES.keys()
