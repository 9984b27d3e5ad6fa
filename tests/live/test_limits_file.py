"""The limits file is a stored format: people commit it, and edit it."""

import json
from pathlib import Path

import pytest
from live.schemas import choice, record

import schemaferry as sf

ENTRY = {"target": "gemini", "model": "gemini-x", "limits": {"enum_values": {"accepted": 100, "rejected": 120}}}


def file_of(*entries):
    return {"version": 1, "measurements": list(entries)}


def with_limits(**limits):
    return file_of(ENTRY | {"limits": limits})


def severities(count, path, model=None):
    found = sf.check(record(code=choice(count)), [sf.target("gemini", model, path)]).diagnostics
    return [each.severity for each in found if "enum-budget" in each.code]


def test_between_the_bounds_is_a_warning_and_from_the_rejected_one_an_error(folder):
    path = folder("limits.json", file_of(ENTRY))
    assert [severities(count, path) for count in (100, 101, 119, 120)] == [[], ["warning"], ["warning"], ["error"]]


@pytest.mark.parametrize(("accepted", "count", "found"), [(512, 610, []), (512, 740, ["error"]), (900, 900, [])])
def test_an_accepted_bound_alone_can_only_raise_the_built_in_figures(folder, accepted, count, found):
    assert severities(count, folder("limits.json", with_limits(enum_values={"accepted": accepted}))) == found


def test_a_measured_key_order_replaces_the_built_in_one(folder):
    path = folder("limits.json", file_of(ENTRY | {"key_order": "properties", "required_first": True}))
    assert sf.target("gemini", limits=path).response_dialect.features.key_order == "required-first"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(folder, encoding):
    text = json.dumps(file_of(ENTRY | {"target": "Gemini"}), indent=2).replace("\n", "\r\n")
    Path("limits.json").write_bytes(text.encode(encoding))
    assert severities(120, "limits.json", "GEMINI-X") == ["error"]


@pytest.mark.parametrize(("model", "said"), [(None, "name one"), ("gemini-z", "only for gemini-x, gemini-y")])
def test_the_model_is_never_guessed(folder, model, said):
    path = folder("limits.json", file_of(ENTRY, ENTRY | {"model": "gemini-y"}))
    with pytest.raises(sf.UsageError, match=said):
        sf.target("gemini", model, path)


def test_the_model_of_one_target_leaves_another_its_built_in_figures(folder):
    path = folder("limits.json", file_of(ENTRY, ENTRY | {"target": "openai", "model": "gpt-x"}))
    assert severities(120, path, "gpt-x") == []


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{\n  "version": 1,,\n}', "limits.json:2:16"),
        (file_of(ENTRY) | {"version": 2}, "upgrade"),
        ([], "holds `measurements`"),
        (file_of({"target": "gemini"}), "measurements[0]"),
        (file_of(ENTRY, ENTRY), "two entries"),
        (with_limits(colours=3), "no limit `colours`"),
        (with_limits(depth="5"), "whole number"),
        (with_limits(depth={"acepted": 5}), "`accepted`"),
        (with_limits(depth={"accepted": 5, "rejected": 5}), "below"),
        (with_limits(depth={"rejected": 0}), "below"),
    ],
)
def test_a_bad_file_is_named_and_left_as_it_is(at_gemini, folder, server, content, said):
    path = Path(folder("limits.json", content))
    before = path.read_bytes()
    outcome = at_gemini("measure", "--limits", path)
    assert (outcome.status, server.requests, path.read_bytes()) == (2, [], before)
    assert "limits.json" in outcome.err
    assert said in outcome.err


def test_saving_keeps_what_others_wrote(measure, folder):
    other = ENTRY | {"model": "gemini-y", "comment": "Measured in the EU."}
    path = folder("limits.json", file_of(ENTRY | {"comment": "Ours."}, other) | {"owner": "search"})
    measure("gemini-x", limits=path, only="depth")
    document = json.loads(Path(path).read_text())
    ours, theirs = document["measurements"]
    assert (document["owner"], theirs, ours["comment"]) == ("search", other, "Ours.")
    assert list(ours["limits"]) == ["enum_values", "depth"]
    assert [each.name for each in Path().iterdir()] == [path]
