import json

import pytest
from audit.support import GOOD, TEXT, TICKET, audit_of, brief, list_of, shape

BACKWARDS = json.dumps(dict(reversed(GOOD.items())))
PAIR = shape(quote=TEXT, label=TEXT)


def keys(*names):
    return json.dumps(dict.fromkeys(names, ""))


def test_a_divergence_names_the_keys_and_the_expected_order():
    [found] = audit_of(TICKET, json.dumps({"team": "sales"} | GOOD)).findings
    assert "summary, team, tags" in found.message
    assert found.examples[0].message == "`team` came before `summary`"


def test_missing_and_undeclared_keys_are_no_divergence():
    assert audit_of(shape([], c=TEXT, b=TEXT, a=TEXT), keys("x", "c", "a")).findings == []


def test_objects_in_lists_unions_and_recursion_are_compared():
    swapped = {"label": "", "quote": ""}
    source = shape([], rows=list_of(PAIR), either={"anyOf": [shape(other=TEXT), PAIR]}, again={"$ref": "#"})
    text = json.dumps({"rows": [swapped, swapped], "either": swapped, "again": {"rows": [swapped]}})
    paths = {each.path: each.count for each in audit_of(source, text, target="gemini-json").findings}
    assert paths == {"$.rows[*]": 1, "$.either": 1, "$.again.rows[*]": 1}


def test_the_expected_order_is_that_of_the_target():
    source = shape(["b"], a=TEXT, b=TEXT) | {"propertyOrdering": ["a", "b"]}
    assert audit_of(source, keys("a", "b"), target="gemini").findings == []
    assert audit_of(source, keys("b", "a"), target="llamacpp").findings == []
    assert brief(audit_of(source, keys("a", "b"), target="llamacpp")) == [("order-diverged", "$", 1)]


def test_a_schema_sent_as_written_is_audited_with_its_order_preserved():
    source = shape(["b", "a"], a=TEXT, b=TEXT)
    assert audit_of(source, keys("a", "b"), target="openai").faulty == 1
    assert audit_of(source, keys("a", "b"), target="openai", order="preserve").faulty == 0


def test_no_order_is_expected_of_a_target_whose_habit_is_unknown():
    assert audit_of({"name": "file", "inputSchema": TICKET}, BACKWARDS, target="mcp").findings == []


def test_alphabetical_keys_are_the_doing_of_storage_unless_they_are_in_raw_text():
    text = json.dumps(GOOD, sort_keys=True)
    assert brief(audit_of(TICKET, json.loads(text))) == [("keys-resorted", "$", 1)]
    assert brief(audit_of(TICKET, text)) == [("order-diverged", "$", 1)]


def test_storage_is_not_blamed_for_two_keys_or_for_one_sorted_object_among_others():
    assert brief(audit_of(PAIR, keys("label", "quote"))) == [("order-diverged", "$", 1)]
    answer = {"a": {"quote": "", "label": ""}, "bb": "", "ccc": ""}
    assert brief(audit_of(shape(ccc=TEXT, bb=TEXT, a=PAIR), answer)) == [("order-diverged", "$", 1)]


def verdicts(echoes, others):
    return [{"quotes": ["a", "b"], "best": best} for best in "a" * echoes + "b" * others]


def relying(**annotations):
    return shape(quotes=list_of(TEXT) | {"x-role": "evidence"}, best=TEXT | annotations)


DERIVED = relying(**{"x-role": "derived"})


@pytest.mark.parametrize("source", [DERIVED, relying(**{"x-depends-on": ["quotes"]})])
def test_roles_and_dependencies_say_what_the_evidence_is(source):
    assert brief(audit_of(source, *verdicts(19, 1))) == [("over-anchored", "$.best", 19)]


@pytest.mark.parametrize(("echoes", "others"), [(7, 0), (18, 2), (0, 20)])
def test_few_cases_or_many_exceptions_are_not_over_anchoring(echoes, others):
    assert audit_of(DERIVED, *verdicts(echoes, others)).findings == []


def test_a_field_that_relies_on_nothing_may_repeat_what_it_likes():
    assert audit_of(shape(quotes=list_of(TEXT), best=TEXT), *verdicts(20, 0)).findings == []


def test_answers_without_evidence_are_not_compared():
    audit = audit_of(DERIVED, *verdicts(10, 0), *[{"quotes": [], "best": "a"}] * 10)
    assert "10 of 10 cases" in audit.findings[0].message
    assert (audit.findings[0].rate, audit.faulty) == (0.5, 0)


def test_over_anchoring_is_found_inside_lists():
    audit = audit_of(shape(claims=list_of(DERIVED)), {"claims": verdicts(9, 0)})
    assert brief(audit) == [("over-anchored", "$.claims[*].best", 1)]
