"""measure against the Gemini stand-in, whose limits and habits it is never told."""

import json
import math
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from live.gemini import BAD_KEY, NO_CANDIDATES, OPAQUE, throttled, web_page
from live.loopback import CUT, HANG
from live.schemas import choice, record

import schemaferry as sf

FILE = Path("schemaferry.limits.json")
LIMITS = ("enum_values", "enum_words", "max_items", "depth")


def exactly(gemini, names=LIMITS):
    return {name: {"accepted": getattr(gemini, name), "rejected": getattr(gemini, name) + 1} for name in names}


def saved():
    [entry] = json.loads(FILE.read_text())["measurements"]
    return entry


def test_a_whole_run_finds_everything_within_the_calls_that_it_stated(at_gemini, gemini, server):
    outcome = at_gemini("measure", "--model", "gemini-x")
    assert outcome.status == 0
    assert json.loads(FILE.read_text())["version"] == 1
    assert saved() == {
        "target": "gemini",
        "model": "gemini-x",
        "date": datetime.now(UTC).date().isoformat(),
        "kind": "response",
        "mode": "auto",
        "limits": exactly(gemini),
        "key_order": "propertyOrdering",
        "unpinned_order": "required",
        "constraints": dict.fromkeys(("enum", "minItems", "maxItems"), "enforced")
        | dict.fromkeys(("pattern", "format", "minLength", "maxLength"), "not-enforced")
        | dict.fromkeys(("minimum", "maximum", "maximum (number)"), "not-enforced"),
    }
    stated = re.match(r"Gemini \(model: gemini-x\): at most (\d+) calls", outcome.out)
    assert len(server.requests) <= int(stated[1])
    assert f"Result: {len(server.requests)} calls" in outcome.out
    assert "Enum values: 683 accepted, 684 rejected" in outcome.out


@pytest.mark.parametrize(
    "hidden",
    [
        {"enum_values": 512, "enum_words": 2, "max_items": 1, "depth": 2},
        {"enum_values": 37, "enum_words": 147, "max_items": 511, "depth": 8},
        {"enum_values": 1025, "enum_words": 2999, "max_items": 4095, "depth": 47, "is_opaque": False},
        {"fails_open": True},
    ],
    ids=["low", "middling", "high", "failing open"],
)
def test_hidden_limits_are_found_exactly(measure, gemini, hidden):
    vars(gemini).update(hidden)
    assert measure(only="limits").limits == exactly(gemini)


def test_tools_are_measured_in_a_mode(measure, gemini, server):
    result = measure(kind="tool", mode="any", only=["enum_values", "key_order", "enum"])
    assert result.limits == exactly(gemini, ["enum_values"])
    assert (result.key_order, result.constraints) == ("propertyOrdering", {"enum": "enforced"})
    assert {each.body["toolConfig"]["functionCallingConfig"]["mode"] for each in server.requests} == {"ANY"}


def test_a_limit_that_is_not_reached_has_no_rejected_bound(measure, gemini):
    gemini.max_items = math.inf
    assert measure(only="max_items").limits == {"max_items": {"accepted": 4096, "rejected": None}}


def test_too_many_values_are_not_mistaken_for_too_many_words(measure, gemini):
    gemini.enum_values, gemini.enum_words = 100, math.inf
    assert measure(only="enum_words").limits["enum_words"] == {"accepted": 400, "rejected": None}


def test_words_wait_for_the_ceiling_on_values(measure, gemini, server):
    server.faults = {2: CUT}
    result = measure(only=["enum_words", "depth"])
    assert (result.pending, result.limits) == (("enum_values", "enum_words"), exactly(gemini, ["depth"]))


@pytest.mark.parametrize(
    ("knobs", "found"),
    [
        (("propertyOrdering",), {"key_order": "propertyOrdering", "unpinned_order": "alphabetical"}),
        (("required",), {"key_order": "required"}),
        ((), {"key_order": "alphabetical"}),
    ],
)
def test_the_knob_that_governs_key_order_is_found(measure, gemini, knobs, found):
    gemini.knobs = knobs
    entry = measure(only="key_order").entry
    assert {name: value for name, value in entry.items() if "order" in name} == found


def test_every_constraint_can_be_seen_enforced(measure, gemini):
    gemini.enforces += ("pattern", "format", "minLength", "maxLength", "minimum", "maximum")
    assert set(measure(only="constraints").constraints.values()) == {"enforced"}


def test_a_model_that_keeps_to_a_constraint_unasked_proves_nothing(measure, gemini):
    gemini.repeats, gemini.enforces = False, ()
    found = measure(only=["pattern", "maxLength", "maximum", "minItems", "maxItems"]).constraints
    assert set(found.values()) == {"inconclusive"}


@pytest.mark.parametrize("fault", [throttled(), HANG, CUT, web_page(502), web_page(400), BAD_KEY], ids=range(6))
def test_a_fault_is_no_result_and_the_next_run_goes_on(measure, gemini, server, folder, fault):
    server.faults = {5: fault}
    first = measure(limits=FILE, only="enum_values", retries=0, timeout=1)
    assert first.pending == ("enum_values",)
    bounds = saved()["limits"]["enum_values"]
    assert bounds["accepted"] <= gemini.enum_values < (bounds["rejected"] or math.inf)
    assert measure(limits=FILE, only="enum_values").limits == exactly(gemini, ["enum_values"])


def test_steady_throttling_is_sat_out(measure, gemini, server):
    server.faults = dict.fromkeys(range(1, 100, 2), throttled())
    result = measure(only="depth")
    assert (result.limits, result.calls) == (exactly(gemini, ["depth"]), len(server.requests))


def test_an_outage_that_answers_400_to_everything_is_not_saved_as_a_limit(measure, server, folder):
    server.faults = dict.fromkeys(range(3, 100), OPAQUE)
    result = measure(limits=FILE, only="enum_values")
    assert result.error_kind == "unknown"
    assert saved()["limits"] == result.limits == {"enum_values": {"accepted": 512, "rejected": None}}


@pytest.mark.parametrize("number", [2, 3, 5, 7])
def test_one_stray_400_is_not_saved_as_a_limit(measure, gemini, server, number):
    server.faults = {number: OPAQUE}
    assert measure(only="enum_values").limits == exactly(gemini, ["enum_values"])


def test_empty_candidates_leave_an_experiment_unfinished(measure, server):
    server.faults = {2: NO_CANDIDATES}
    result = measure(only=["enum", "pattern"])
    assert (result.pending, result.constraints) == (("enum",), {"pattern": "not-enforced"})


def test_a_bad_key_ends_the_run_at_the_first_request(at_gemini, server, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-wrong-key")
    outcome = at_gemini("measure")
    assert (outcome.status, len(server.requests), FILE.exists()) == (3, 1, False)
    assert "authentication" in outcome.out


def test_short_runs_stay_under_the_limit_and_add_up_to_a_whole_one(at_gemini, gemini, server):
    statuses = []
    while 0 not in statuses and len(statuses) < 20:
        server.requests.clear()
        statuses.append(at_gemini("measure", "--max-calls", 12).status)
        assert len(server.requests) <= 12
    assert statuses == [3] * (len(statuses) - 1) + [0]
    assert saved()["limits"] == exactly(gemini)
    server.requests.clear()
    assert (at_gemini("measure").status, server.requests) == (0, [])


def test_retries_count_against_the_limit(measure, server):
    server.always(throttled())
    assert measure(max_calls=2).calls == len(server.requests) == 2


def test_an_interrupt_loses_nothing_that_was_found(measure, gemini, folder):
    def interrupt(name):
        if name == "depth":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        measure(limits=FILE, only=["max_items", "depth"], progress=interrupt)
    assert saved()["limits"] == exactly(gemini, ["max_items"])


def test_fresh_measures_again_only_what_is_named(at_gemini, gemini):
    at_gemini("measure", "--only", "depth,max-items")
    before = exactly(gemini, ["max_items"])
    gemini.depth, gemini.max_items = 6, 9
    at_gemini("measure", "--only", "depth", "--fresh")
    assert saved()["limits"] == before | exactly(gemini, ["depth"])


def test_figures_of_another_kind_are_not_mixed_in(at_gemini):
    at_gemini("measure", "--only", "depth")
    outcome = at_gemini("measure", "--only", "max_items", "--kind", "tool")
    assert outcome.status == 2
    assert "--fresh" in outcome.err


def test_a_dry_run_states_the_calls_and_makes_none(at_gemini, server):
    [plan] = at_gemini("measure", "--dry-run", "--only", "depth,enum", "--format", "json").json["plans"]
    assert (plan["experiments"], server.requests, FILE.exists()) == (["depth", "enum"], [], False)
    assert at_gemini("measure", "--only", "depth,enum", "--format", "json").json["summary"]["calls"] <= plan["calls"]


def test_other_commands_take_each_models_figures(at_gemini, cli, folder, gemini):
    for model, gemini.enum_values in (("gemini-small", 100), ("gemini-large", 900)):
        at_gemini("measure", "--model", model, "--only", "enum_values")

    def status(command, model, count, *flags):
        path = folder("codes.json", record(code=choice(count)))
        run = at_gemini if command == "probe" else lambda *words: cli(*words, "--targets", "gemini")
        return run(command, path, "--limits", FILE, "--model", model, *flags).status

    assert [status("check", "gemini-small", count) for count in (100, 101)] == [0, 1]
    assert [status("compile", "gemini-large", count, "--out", "out") for count in (900, 901)] == [0, 1]
    assert status("probe", "gemini-large", 900) == 0


@pytest.mark.parametrize("name", LIMITS)
def test_adapt_keeps_a_schema_within_what_was_measured(measure, probe, gemini, name):
    deep = record(leaf=choice(2))
    for _ in range(gemini.depth):
        deep = record(inner=deep)
    gemini.enum_values, gemini.enum_words, gemini.max_items = 300, 200, 50
    source = {
        "enum_values": record(code=choice(301)),
        "enum_words": record(code=choice(101, "two w")),
        "max_items": record(codes={"type": "array", "items": choice(2), "maxItems": 51}),
        "depth": deep,
    }[name]
    assert probe(source, adapt=True).status == "rejected"
    assert probe(source, sf.target("gemini", limits=measure(only=name).limits), adapt=True).status == "accepted"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "needs --targets"),
        (["--targets", "mcp"], "no API"),
        (["--targets", "gemini", "--only", "colour"], "no experiment `colour`"),
        (["--targets", "gemini", "--mode", "any"], "kind `tool`"),
        (["--targets", "gemini", "--limits", "."], "directory"),
    ],
)
def test_a_bad_request_exits_2_before_anything_is_sent(cli, gemini, server, words, said):
    outcome = cli("measure", *words, "--base-url", server.origin)
    assert (outcome.status, server.requests) == (2, [])
    assert said in outcome.err
