"""Whenever diff finds nothing breaking, no value that uses only declared properties shows otherwise."""

import json
from collections import Counter
from random import Random

import pytest
from diffing import generated

import schemaferry as sf
from schemaferry.diffing.codes import CODES
from schemaferry.schema.export import export
from schemaferry.schema.reader import read

_random = Random(0)
VALUES = [{"v": each} for each in (*generated.SCALARS, *(generated.value(_random) for _ in range(1000)))]


def assert_sound(first, second, values, tally):
    """The writer is the old version of a tool, and the new version of a response schema."""
    judges = generated.Judge(first), generated.Judge(second)
    for writer, reader in (judges, judges[::-1]):
        lost = (value for value in values if not reader.accepts(value) and writer.could_write(value))
        value = next(lost, ...)
        for kind, old, new in (("tool", writer.root, reader.root), ("response", reader.root, writer.root)):
            if kind == "tool" and not old.get("type") == new.get("type") == "object":
                continue
            result = sf.diff(old, new, kind=kind)
            is_safe = all(change.code == "emission-order-changed" for change in result.breaking)
            assert value is ... or not is_safe, json.dumps({"kind": kind, "old": old, "new": new, "value": value})
            assert {change.code for change in result.changes} <= CODES.keys()
            tally.update(runs=1, safe=is_safe, shown=value is not ...)


def assert_both_verdicts_were_met(tally):
    assert tally["safe"] > tally["runs"] / 4 and tally["shown"] > tally["runs"] / 10


@pytest.mark.parametrize(("make", "count"), [(generated.document, 500), (generated.composed_document, 150)])
def test_edits_of_generated_schemas(make, count):
    tally = Counter()
    for random in map(Random, range(count)):
        schema = make(random)
        assert_sound(schema, generated.edited(random, schema, random.choice([1, 1, 2, 3])), VALUES, tally)
    assert_both_verdicts_were_met(tally)


def reversed_lists(node):
    for each in generated.subschemas(node):
        for keyword in each.keys() & {"anyOf", "oneOf", "allOf", "enum"}:
            each[keyword].reverse()
        each["description"] = "Edited."
    return node


@pytest.mark.parametrize("make", [generated.document, generated.composed_document])
def test_reordered_branches_and_new_descriptions_break_nothing(make):
    for seed in range(300):
        old, new = make(Random(seed)), reversed_lists(make(Random(seed)))
        for versions in ((old, new), (new, old)):
            result = sf.diff(*versions, kind="tool")
            assert result.changes == result.informational, json.dumps(old)


@pytest.fixture
def public(shared):
    """Every tenth public schema, with its instances and its spelling in draft 2020-12."""
    rows = map(json.loads, (shared / "data" / "schemas.jsonl").read_bytes().splitlines()[::10])
    return [(row["schema"], export(read(row["schema"]).root), [test["data"] for test in row["tests"]]) for row in rows]


def test_a_public_schema_differs_from_itself_in_nothing_but_the_edit(public):
    for schema, _, _ in public:
        result = sf.diff(schema, {**schema, "x-edit": 1}, kind="response")
        assert [change.path for change in result.changes] == ['schema["x-edit"]']


def test_edits_of_public_schemas(public):
    tally = Counter()
    for seed, (_, schema, values) in enumerate(public):
        assert_sound(schema, generated.edited(Random(seed), schema), values, tally)
    assert_both_verdicts_were_met(tally)
