"""The time of a log line, in the spellings that loggers use."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# CST and IST each name several zones, so they count as none.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3}
_ZONES |= {"SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3}
_ZONES |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_MONTH = "|".join(_MONTHS)
STAMP = re.compile(
    rf"""(?<![\w:.+/-])
        (?: (?P<year>\d{{4}}) [-/.] (?P<month>\d\d) [-/.] (?P<day>\d\d) (?: [T_] | \ -\  | ,?\ {{1,2}} )
          | (?P<day_first>\d\d?) [/\ -] (?P<name_second>{_MONTH}) [/\ -] (?P<year_third>\d{{4}}) [:\ ]
          | (?P<name>{_MONTH}) \ {{1,2}} (?P<day_second>\d\d?) ,?\  (?: (?P<year_inside>\d{{4}}) ,?\ (?:@\ )? )?
          | [IWEF] (?P<glog_month>[01]\d) (?P<glog_day>[0-3]\d) [ ]
          | \d\d? [-/.] \d\d? (?: [-/.] \d{{2,4}} )? ,?[ ]
        )?
        (?P<hour>\d\d?) : (?P<minute>\d\d) : (?P<second>\d\d) (?: [.,] (?P<fraction>\d{{1,9}}) )?
        (?: \ (?P<half>[AP]M)\b )?
        (?: \ ? (?:UTC|GMT)? (?P<offset> [+-][01]\d (?: :?[0-5]\d )? ) (?!\d) | \ ? (?P<zone>{"|".join(_ZONES)})\b )?
        (?(name) (?: \ (?P<year_last>20\d\d)\b )? )
      | (?<![^\s\[=]) (?P<epoch> [12]\d{{9}} (?: \.\d{{1,9}} | (?:\d{{3}}){{0,3}} ) ) (?![^\s\]:,])
    """,
    re.VERBOSE,
)
_SECONDS_DIGITS = 10


class Moment(NamedTuple):
    instant: datetime
    shown: str
    """In UTC, or as written where the line gives no whole date."""
    has_zone: bool
    has_date: bool


class Clock:
    """Reads one log's times. A missing year or date is the one that puts the time nearest to the one before."""

    def __init__(self, start: datetime, zone: tzinfo) -> None:
        self._last = start
        self._zone = zone

    def read(self, stamp: re.Match[str]) -> Moment | None:
        try:
            moment = self._from_epoch(stamp["epoch"]) if stamp["epoch"] else self._from_parts(stamp)
        except (ValueError, OverflowError):
            return None
        self._last = moment.instant
        return moment

    def _from_epoch(self, digits: str) -> Moment:
        seconds = f"{digits[:_SECONDS_DIGITS]}.{digits[_SECONDS_DIGITS:].lstrip('.')}"
        instant = datetime.fromtimestamp(float(seconds), UTC)
        return Moment(instant, _shown(instant), has_zone=True, has_date=True)

    def _from_parts(self, stamp: re.Match[str]) -> Moment:
        hour = int(stamp["hour"]) % 12 + 12 * (stamp["half"] == "PM") if stamp["half"] else int(stamp["hour"])
        microsecond = int((stamp["fraction"] or "").ljust(6, "0")[:6])
        zone = _zone_of(stamp)
        of_day = time(hour, int(stamp["minute"]), int(stamp["second"]), microsecond, zone or self._zone)
        year = stamp["year"] or stamp["year_third"] or stamp["year_inside"] or stamp["year_last"]
        instants = (datetime.combine(day, of_day).astimezone(UTC) for day in self._days(stamp, year))
        instant = min(instants, key=lambda each: abs(each - self._last))
        return Moment(instant, _shown(instant) if year else stamp[0], zone is not None, year is not None)

    def _days(self, stamp: re.Match[str], year: str | None) -> list[date]:
        day = stamp["day"] or stamp["day_first"] or stamp["day_second"] or stamp["glog_day"]
        # 01/02/2026 is two dates, so it counts as none.
        if not day:
            return [self._last.date() + timedelta(days) for days in (-1, 0, 1)]
        name = stamp["name"] or stamp["name_second"]
        month = _MONTHS.index(name) + 1 if name else int(stamp["month"] or stamp["glog_month"])
        days = []
        for each in [int(year)] if year else range(self._last.year - 1, self._last.year + 2):
            with suppress(ValueError):
                days.append(date(each, month, int(day)))
        return days


def offset_of(text: str) -> tzinfo:
    """From `+02`, `+0200` or `+02:00`."""
    digits = text[1:].replace(":", "")
    span = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    return timezone(-span if text[0] == "-" else span)


def _zone_of(stamp: re.Match[str]) -> tzinfo | None:
    if stamp["offset"]:
        return offset_of(stamp["offset"])
    return timezone(timedelta(hours=_ZONES[stamp["zone"]])) if stamp["zone"] else None


def _shown(instant: datetime) -> str:
    return instant.isoformat(timespec="milliseconds" if instant.microsecond else "seconds").replace("+00:00", "Z")
