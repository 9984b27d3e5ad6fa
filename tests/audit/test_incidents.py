"""What went wrong in a pipeline that read CVs with Gemini, as far as it shows in the stored answers."""

import json
from datetime import datetime, timedelta

import pytest
from audit.support import TEXT, audit_of, brief, lines, list_of, one_of, shape

ROLE = one_of(*(f"L{level}-{area}" for level in range(1, 12) for area in ("TECH", "OPS", *"ABCDEFGHIJK")))
FIELDS = {
    "first_name": TEXT | {"maxLength": 30},
    "last_name": TEXT,
    "languages": list_of(TEXT, uniqueItems=True),
    "work_history": list_of(shape(title=ROLE, employer=TEXT)),
    "department": one_of("Technical", "Operations"),
    "role_code": ROLE | {"description": "The post applied for, or else the title of the newest work_history entry."},
}
V18 = shape(["first_name", "last_name", "role_code", "languages", "work_history", "department"], **FIELDS)
V19 = shape(**FIELDS)


def written(schema, **changes):
    jobs = [{"title": "L3-TECH", "employer": "A yard"}, {"title": "L1-TECH", "employer": "A garage"}]
    values = dict(zip(FIELDS, ("A", "B", ["pt"], jobs, "Technical", "L3-TECH"), strict=True)) | changes
    return json.dumps({name: values[name] for name in schema["required"]})


def as_jsonb(text):
    def by_length(pairs):
        return dict(sorted(pairs, key=lambda pair: (len(pair[0]), pair[0])))

    return json.loads(text, object_pairs_hook=by_length)


def test_a_role_written_before_its_evidence_contradicts_it_in_four_answers_of_nine():
    audit = audit_of(V18, *[written(V18)] * 5, *[written(V18, role_code="L3-OPS")] * 4)
    assert brief(audit) == [("contradicts-later-evidence", "$.role_code", 4)]
    assert audit.findings[0].values == {"L3-OPS": 4}
    assert "`work_history[0].title`" in audit.findings[0].message


def test_after_the_reorder_two_candidates_who_apply_for_a_higher_post_are_no_finding():
    assert audit_of(V19, *[written(V19)] * 7, *[written(V19, role_code="L4-TECH")] * 2).findings == []


def test_a_role_that_always_echoes_the_first_job_is_over_anchored():
    audit = audit_of(V19, *[written(V19)] * 9)
    assert brief(audit) == [("over-anchored", "$.role_code", 9)]
    assert "`work_history[0].title` in 9 of 9" in audit.findings[0].message


def test_five_days_without_constrained_decoding_let_75_values_through(cli, folder):
    times = [datetime(2026, 7, 1) + timedelta(minutes=48 * number) for number in range(600)]
    outage = [time for time in times if 6 <= time.day <= 10][::2]
    roles = [f"INVENTED-{outage.index(time)}" if time in outage else "L4-TECH" for time in times]
    records = ({"at": f"{time}Z", "raw": written(V19, role_code=role)} for time, role in zip(times, roles, strict=True))
    files = folder("cv.json", V19), folder("log.jsonl", lines(*records))
    done = cli("audit", *files, "--target", "gemini", "--field", "raw", "--time-field", "at", "--format", "json")
    [found] = done.json["findings"]
    assert done.status == 1
    assert (found["code"], found["path"]) == ("audit/out-of-vocabulary", "$.role_code")
    assert (found["count"], found["rate"], len(found["values"])) == (75, 0.125, 75)
    assert (found["first"], found["last"]) == ("2026-07-06T00:00:00Z", "2026-07-10T22:24:00Z")
    assert "constrained decoding was off from 2026-07-06T00:00:00Z to 2026-07-10T22:24:00Z." in found["message"]
    assert found["days"] == {f"2026-07-{day:02}": 15 for day in range(6, 11)}


def test_length_and_uniqueness_are_not_enforced():
    audit = audit_of(V19, written(V19, first_name="A" * 31), written(V19, languages=["pt", "pt"]))
    found = {each.keyword: each for each in audit.findings}
    assert {keyword: each.path for keyword, each in found.items()} == {
        "maxLength": "$.first_name",
        "uniqueItems": "$.languages",
    }
    assert "does not enforce it" in found["maxLength"].message
    assert "nothing enforces it" in found["uniqueItems"].message


def test_a_list_moved_into_the_description_is_still_checked_and_nobody_is_blamed():
    moved = shape(**FIELDS | {"role_code": ROLE | {"x-enum": "describe"}})
    [found] = audit_of(moved, written(moved, role_code="L3-TECHNICAL")).findings
    assert found.values == {"L3-TECHNICAL": 1}
    assert "not on the wire" in found.message


@pytest.mark.parametrize("sent", [V18, shape(sorted(FIELDS), **FIELDS)], ids=["old version", "sorted by a formatter"])
def test_another_required_order_in_production_shows_in_the_raw_text(sent):
    assert brief(audit_of(V19, written(sent))) == [("order-diverged", "$", 1)]


@pytest.mark.parametrize("stored", [as_jsonb, lambda text: json.dumps(as_jsonb(text))], ids=["parsed", "as text"])
def test_a_jsonb_column_loses_the_order_and_the_model_is_not_blamed(stored):
    audit = audit_of(V19, stored(written(V19)))
    assert brief(audit) == [("keys-resorted", "$", 1)]
    assert "jsonb" in audit.findings[0].message
    assert audit.faulty == 0
