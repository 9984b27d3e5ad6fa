import copy
import json
import pickle
import random
from datetime import UTC, date, datetime, timedelta, timezone
from functools import reduce

import pytest
from audit.support import BAD, CUT_OFF, GOOD, TEXT, TICKET, audit_of, shape

import schemaferry as sf

NOON = datetime(2026, 7, 1, 12, tzinfo=UTC)


def stream(count):
    chance = random.Random(5)
    for number in range(count):
        invented = GOOD | {"team": f"team {chance.randrange(count)}"}
        answer = chance.choice([GOOD, invented, invented, CUT_OFF, GOOD | {"summary": f"{number:>50}"}])
        yield answer, NOON + timedelta(hours=chance.randrange(900)), ("log", number + 1)


def audited(entries):
    audit = sf.Audit(TICKET, "gemini")
    for answer, time, place in entries:
        audit.add(answer, time, place=place)
    return audit


def state(audit):
    return audit.answers, audit.faulty, audit.days, [each.to_json() for each in audit.findings]


@pytest.mark.parametrize("parts", [2, 7])
def test_any_split_merges_to_the_same_result_even_past_the_limit_on_values(parts):
    entries = list(stream(3_000))
    whole = audited(entries)
    random.Random(parts).shuffle(entries)
    shards = [pickle.loads(pickle.dumps(audited(entries[start::parts]))) for start in range(parts)]
    assert state(reduce(sf.Audit.merge, shards)) == state(whole)
    found = whole.findings[0]
    assert found.unlisted_values > 0
    assert sum(found.values.values()) + found.unlisted_values == found.count


def test_merging_leaves_the_other_audit_alone():
    ours, theirs = audit_of(TICKET), audited(stream(50))
    before = state(theirs)
    ours.merge(theirs).add(BAD, NOON)
    assert (state(theirs), ours.answers) == (before, 51)


@pytest.mark.parametrize(
    "other",
    [audit_of(shape(a=TEXT)), audit_of(TICKET, target="openai"), audit_of(TICKET, adapt=True), "an audit"],
    ids=["source", "target", "options", "no audit"],
)
def test_audits_of_different_things_do_not_merge(other):
    with pytest.raises(sf.UsageError, match="same source, target and options"):
        audit_of(TICKET).merge(other)


def test_an_unpickled_audit_of_a_file_goes_on(folder):
    [source] = sf.load(folder("ticket.json", TICKET))
    audit = pickle.loads(pickle.dumps(audit_of(source, BAD)))
    audit.add(BAD)
    assert audit.findings[0].count == 2


def test_what_is_kept_does_not_grow_with_the_answers():
    small, large = (len(pickle.dumps(audited(stream(count)))) for count in (2_500, 12_500))
    assert large < 1.5 * small


def test_the_answer_is_not_changed():
    answer = {"a": "", "b": None}
    before = copy.deepcopy(answer)
    assert audit_of(shape(["a"], a=TEXT, b=TEXT), answer, target="openai").faulty == 0
    assert answer == before


@pytest.mark.parametrize(
    "time",
    [
        *("2026-07-01T12:00:00Z", "2026-07-01t12:00:00z", "2026-07-01 14:00:00+02", "2026-07-01 12:00:00 UTC"),
        *("2026-07-01T12:00:00.000000000Z", " 2026-07-01 12:00 ", "1782907200", 1782907200, 1782907200_000),
        *(1782907200 * 10**9, datetime(2026, 7, 1, 12), NOON.astimezone(timezone(timedelta(hours=-13)))),
    ],
)
def test_times_are_read_in_every_usual_form(time):
    audit = audited([(BAD, time, ("log", 1))])
    assert (audit.findings[0].first, audit.days[0].date) == (NOON, date(2026, 7, 1))


@pytest.mark.parametrize("time", ["01/02/2026", "yesterday", True, float("nan"), float("inf"), -1, []])
def test_an_ambiguous_or_senseless_time_is_refused(time):
    with pytest.raises(sf.UsageError, match="is no time"):
        audit_of(TICKET).add(GOOD, time)


def test_without_times_first_and_last_are_unknown():
    found = json.loads(json.dumps(audit_of(TICKET, BAD).findings[0].to_json()))
    assert (found["first"], found["last"], found["days"]) == (None, None, {})
