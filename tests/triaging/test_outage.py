"""The outage of the field report: a schema defect that reaches the operator as a lack of capacity."""

from pathlib import Path

import pytest

import schemaferry as sf

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/outage"
LOGS = (EXAMPLE / "api.log", EXAMPLE / "worker.log")
OPERATOR_SEES = """processing_error PROVIDER_EXHAUSTED: Provider capacity unavailable
error_reason_code PROVIDER_EXHAUSTED
model (empty)"""
REJECTION = "400 . Request contains an invalid argument."
EXHAUSTED = "ERROR PROVIDER_EXHAUSTED: Provider capacity unavailable model="


def log(*entries):
    return "".join(f"2026-08-17T{time}:00Z {text}\n" for time, text in entries)


@pytest.mark.parametrize("logs", [LOGS, LOGS[::-1]])
def test_the_first_cause_is_found_on_the_other_replica(cli, logs):
    found = cli("triage", *logs, "--schemas", EXAMPLE / "candidate.json", "--format", "json").json
    assert (found["cause"], found["retry"], found["certain"], found["location"]) == ("schema", False, False, None)
    assert (found["first"]["file"], found["first"]["line"]) == (str(EXAMPLE / "worker.log"), 3)
    assert [
        (each["family"], each["count"], each["first"]["time"], each["last"]["time"]) for each in found["groups"]
    ] == [
        ("overloaded", 1, "2026-08-17T09:02:11Z", "2026-08-17T09:02:11Z"),
        ("opaque-rejection", 3, "2026-08-17T09:14:02Z", "2026-08-17T09:20:06Z"),
        ("circuit-open", 2, "2026-08-17T09:14:11Z", "2026-08-17T09:20:06Z"),
        ("exhausted", 4, "2026-08-17T09:14:31Z", "2026-08-17T09:22:51Z"),
    ]
    suspect = found["suspects"][0]
    assert (suspect["code"], suspect["location"]["field"]) == ("gemini/enum-budget-exceeded", "home_airport")
    assert "740" in suspect["message"]


def test_what_the_operator_sees_is_not_capacity():
    found = sf.triage(OPERATOR_SEES)
    assert (found.cause, found.retry, found.certain) == ("unknown", False, False)
    assert all(words in found.next_step for words in ("invalid argument", "Circuit OPEN", "keys exhausted"))
    assert "empty model field" in found.notes[0]


@pytest.mark.parametrize(
    ("rejection", "cause"),
    [(REJECTION, "schema"), ("400 invalid argument", "schema"), ("HTTP 400 Bad Request", "other-request")],
)
def test_the_chain_without_times_or_levels(rejection, cause):
    found = sf.triage(f"429 Too Many Requests\n{rejection}\nCircuit OPEN for key 1\n{OPERATOR_SEES}")
    assert (found.cause, found.retry) == (cause, False)
    assert [group.family for group in found.groups][2:] == ["circuit-open", "exhausted"]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([("09:00", "INFO prompt cv updated to v15"), ("09:03", EXHAUSTED)], "schema"),
        ([("08:00", "WARN 503 overloaded"), ("09:00", "INFO deployed schema v15"), ("09:03", EXHAUSTED)], "schema"),
        ([("02:00", "INFO prompt cv updated to v15"), ("09:03", EXHAUSTED)], "unknown"),
        ([("08:55", EXHAUSTED), ("09:00", "INFO prompt cv updated to v15"), ("09:03", EXHAUSTED)], "unknown"),
        ([("09:00", "INFO prompt cv updated"), ("09:02", "WARN 503 overloaded"), ("09:03", EXHAUSTED)], "capacity"),
    ],
    ids=["right after", "after old noise", "long after", "began before", "real load"],
)
def test_exhaustion_and_a_prompt_change(entries, cause):
    found = sf.triage(log(*entries))
    assert (found.cause, found.certain) == (cause, cause == "capacity")


@pytest.mark.parametrize(
    ("one", "other", "note"),
    [
        ("tier=STANDARD", "tier=FLEX", "not a tier or quota problem"),
        ("model=gemini-3.5-flash", "model=gemini-3.6-flash", "constrained-decoding compiler"),
    ],
)
def test_the_same_failure_everywhere(one, other, note):
    def notes(second):
        return " ".join(
            sf.triage(log(("09:00", f"WARN {one} {REJECTION}"), ("09:01", f"WARN {second} {REJECTION}"))).notes
        )

    assert note in notes(other)
    assert note not in notes(one)


def test_a_bare_400_from_several_models_points_to_the_schema():
    entries = [("09:00", f"WARN model=gemini-{version}-flash status=400") for version in ("3.5", "3.6")]
    assert (sf.triage(log(*entries)).cause, sf.triage(log(entries[0])).cause) == ("schema", "other-request")


def test_a_value_outside_the_vocabulary_means_no_constrained_decoding():
    found = sf.triage("WARN valid JSON, but role_code 'L9-CHEF' is not one of the allowed values")
    assert (found.cause, found.retry) == ("schema", False)
    assert "constrained decoding was not applied" in found.explanation


def test_time_to_failure_changes_nothing():
    quick, slow = (sf.triage(f"failed after {seconds}s: {REJECTION}") for seconds in (30, 165))
    assert (quick.family, quick.certain, quick.notes) == (slow.family, slow.certain, slow.notes)
