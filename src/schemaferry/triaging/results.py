"""What triage gives back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from .families import Cause
from .locating import Location
from .suspects import Suspect


class Occurrence(NamedTuple):
    time: str | None
    """In UTC, or as written where the line gives no whole date."""
    file: str | None
    line: int
    replica: str | None


@dataclass(frozen=True)
class Group:
    """The failures of one family in a log."""

    family: str
    cause: Cause
    retry: bool
    count: int
    first: Occurrence
    last: Occurrence
    message: str
    """Of the first."""


@dataclass(frozen=True)
class Triage:
    cause: Cause
    retry: bool
    """Whether trying again can help."""
    certain: bool
    """False where the text alone cannot tell."""
    family: str
    explanation: str
    next_step: str
    message: str
    """What was said, without credentials and without what it repeats of the request."""
    status: int | None
    retry_after: float | None
    """The seconds that the provider asked to wait, where a retry can help."""
    locations: tuple[Location, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    groups: tuple[Group, ...] = ()
    """In the order in which they began."""
    first: Occurrence | None = None
    """Where the cause first shows."""
    notes: tuple[str, ...] = ()

    @property
    def location(self) -> Location | None:
        """The first place that the error names."""
        return self.locations[0] if self.locations else None
