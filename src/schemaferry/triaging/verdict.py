"""triage: what one error means."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..targets.registry import TargetLike
from .exceptions import said_by, wrapped
from .families import Cause
from .messages import read_message
from .redaction import redacted
from .vocabulary import family_of


class Triage(NamedTuple):
    cause: Cause
    retry: bool
    certain: bool
    location: Any
    explanation: str
    next_step: str
    family: str
    message: str
    status: int | None


def triage(
    error: object, sources: Any = None, *, status: int | None = None, target: TargetLike | None = None
) -> Triage:
    """The cause of an error, given as text, bytes, a parsed body or an SDK's exception."""
    messages = [read_message(said.text, said.status or status) for said in map(said_by, wrapped(error))]
    family, message = min(((family_of(each.words), each) for each in messages), key=lambda pair: pair[0].rank)
    return Triage(
        family.cause,
        family.retry,
        family.certain,
        None,
        family.explanation,
        family.next_step,
        family.name,
        redacted(message.text),
        message.status,
    )
