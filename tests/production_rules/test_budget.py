import json
import shlex
import sys
from pathlib import Path

import pytest
from production_rules.support import LIST, TEXT, choice, codes, record, tool

import schemaferry as sf

ROLE = {"$ref": "#/$defs/Role"}


def enum_values(value):
    """Counts the finished JSON, and shares nothing with the product's count."""
    if isinstance(value, dict):
        own = len(value["enum"]) if isinstance(value.get("enum"), list) else 0
        return own + sum(enum_values(each) for key, each in value.items() if key != "enum" or not own)
    return sum(map(enum_values, value)) if isinstance(value, list) else 0


def vocabulary(total, **directives):
    """145 codes in three places, and the rest in one list."""
    fields = {"role": ROLE, "previous": ROLE, "wanted": ROLE, "airport": {**choice(total - 435, "A"), **directives}}
    return {**record(**fields), "$defs": {"Role": choice(145, "L")}}


def nested(levels):
    return record(inner=nested(levels - 1)) if levels else TEXT


@pytest.mark.parametrize(
    ("total", "expected"),
    [
        (467, []),
        (610, []),
        (611, ["gemini/enum-budget-uncertain"]),
        (739, ["gemini/enum-budget-uncertain"]),
        (740, ["gemini/enum-budget-exceeded"]),
        (754, ["gemini/enum-budget-exceeded"]),
    ],
)
def test_the_totals_that_passed_and_failed_in_production(total, expected):
    found = sf.budget(vocabulary(total), "gemini")
    assert found.used["enum_values"] == total
    assert [each.code for each in found.diagnostics] == codes(vocabulary(total), "gemini/enum-budget") == expected
    assert found.ok == sf.compile(vocabulary(total), "gemini").ok == (total < 740)


def test_a_list_is_paid_for_at_each_use_only_where_it_is_inlined():
    first = sf.budget(vocabulary(740), "gemini").lists[0]
    assert (first.path, first.cost) == ("schema.$defs.Role.enum", 435)
    assert first.used_at == [f"schema.properties.{name}" for name in ("role", "previous", "wanted")]
    assert [each.cost for each in sf.budget(vocabulary(740), "openai").lists] == [305, 145]


def test_the_saving_is_what_moving_the_list_saves():
    before, after = sf.budget(vocabulary(740), "gemini"), sf.budget(vocabulary(740, **{"x-enum": "describe"}), "gemini")
    saves = before.lists[1].saves
    assert {measure: before.used[measure] - after.used[measure] for measure in saves} == saves
    assert (
        "A304"
        in sf.compile(vocabulary(740, **{"x-enum": "describe"}), "gemini").schema["properties"]["airport"][
            "description"
        ]
    )


def test_a_kept_list_stays_on_the_wire_though_it_costs_the_most():
    source = record(code={**choice(500), "x-enum": "keep"}, airport=choice(300))
    assert [each.is_kept for each in sf.budget(source, "gemini").lists] == [True, False]
    adapted = sf.budget(source, "gemini", adapt=True)
    assert (adapted.used["enum_values"], adapted.ok) == (500, True)
    assert [each.path for each in adapted.diagnostics] == ["schema.properties.airport.enum"]


@pytest.mark.parametrize("target", ["gemini", "gemini-json", "vertex", "openai", "anthropic-strict"])
def test_the_count_is_that_of_the_wire_with_its_nulls(target):
    source = record(["a"], a={"enum": ["x", "y", None]}, b=choice(3), c={"enum": ["x", "y"], "nullable": True})
    assert sf.budget(source, target).used["enum_values"] == enum_values(sf.compile(source, target).schema)


def test_the_count_is_that_of_the_wire_for_published_tools(shared):
    lines = (shared / "data" / "tools-mcp.jsonl").read_text(encoding="utf-8").splitlines()
    tools = [json.loads(line)["tool"] for line in lines if '"enum"' in line][::4]
    compared = 0
    for source in tools:
        for target in ("gemini", "openai"):
            try:
                wire = sf.adapt(source, target).schema
            except sf.SourceError:
                continue
            assert sf.budget(source, target, adapt=True).used["enum_values"] == enum_values(wire), source["name"]
            compared += 1
    assert compared > len(tools)


@pytest.mark.parametrize(
    ("source", "measure", "used", "code"),
    [
        (record(a=choice(240, "two w")), "enum_words", 480, "gemini/enum-values-long"),
        (
            record(a={**LIST, "maxItems": 500}, b={**LIST, "maxItems": 461}),
            "max_items",
            961,
            "gemini/max-items-budget-exceeded",
        ),
        (nested(6), "depth", 6, "gemini/nesting-too-deep"),
    ],
)
def test_the_other_budgets(source, measure, used, code):
    found = sf.budget(source, "gemini")
    assert found.used[measure] == used
    assert [each.code for each in found.diagnostics] == codes(source, code) == [code]


def test_tools_share_a_request_and_each_response_has_its_own():
    half = record(a=choice(400))
    tools = [tool(half, "first"), tool(record(a=choice(401)), "second")]
    assert (sf.budget(tools, "gemini").used["enum_values"], sf.budget(tools, "gemini").ok) == (801, False)
    assert sf.budget(tools, "openai").requests[0].gauges["enum_values"][1::2] == (401, "second")
    assert sf.budget([half, half], "gemini").used["enum_values"] == 400


def test_a_measured_limit_wins():
    assert sf.budget(vocabulary(754), sf.target("gemini", limits={"enum_values": 900})).diagnostics == []


def test_what_cannot_be_counted_is_said():
    [request] = sf.budget(record([], name=TEXT, child={"$ref": "#"}), "gemini").requests
    assert [each.code for each in request.uncounted] == ["gemini/unresolvable-schema-reference"]
    links = {f"{n}": record(a={"$ref": f"#/$defs/{n + 1}"}, b={"$ref": f"#/$defs/{n + 1}"}) for n in range(25)}
    assert not sf.budget({"$ref": "#/$defs/0", "$defs": links | {"25": TEXT}}, "gemini").ok


def test_the_command_draws_bars_and_names_the_costliest_list(cli, folder):
    done = cli("budget", folder("cv.json", vocabulary(740)), "--target", "gemini", "--top", "1")
    line = 1 + next(
        n for n, text in reversed(list(enumerate(Path("cv.json").read_text().splitlines()))) if "enum" in text
    )
    assert done.status == 1
    assert f"{'█' * 20}  " in done.out
    assert "740 of 739 (seen accepted up to 610)" in done.out
    assert "schema.$defs.Role.enum: 435 values (145 × 3 uses)" in done.out
    assert f"cv.json:{line}:7" in done.out
    assert "airport" not in done.out


def test_the_command_as_json(cli, folder):
    done = cli("budget", folder("cv.json", vocabulary(611)), "--format", "json")
    [request] = done.json["targets"]["gemini"]["requests"]
    assert (done.status, done.json["ok"], request["gauges"]["enum_values"]["status"]) == (0, True, "near")
    assert [(each["saves"]["enum_values"], each["file"]) for each in request["lists"]] == [
        (435, "cv.json"),
        (176, "cv.json"),
    ]


def test_a_running_server_is_a_source(cli):
    server = Path(__file__).parents[2] / "examples" / "mcp" / "server.py"
    done = cli(
        "budget", "--mcp", shlex.join([sys.executable, str(server)]), "--target", "gemini", "--format", "json", stdin=""
    )
    [request] = done.json["targets"]["gemini"]["requests"]
    assert request["gauges"]["tools"]["used"] == len(request["sources"]) > 0
