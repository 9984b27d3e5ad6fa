"""triage: what an error, or a log of them, comes down to."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..targets.registry import TargetLike, as_target
from ..targets.target import Target
from . import families
from .exceptions import handled_before, said_by, wrapped
from .families import Family
from .given import sources_from
from .locating import Sources, located
from .log_files import Log
from .mentions import mentions_in
from .messages import Message, read_message
from .redaction import redacted
from .results import Group, Occurrence, Triage
from .suspects import suspects_among, target_named_by
from .symptoms import concluded
from .timeline import Event, Strand, Timeline
from .vocabulary import family_of

__all__ = ["Triage", "of_timeline", "triage", "with_places"]

_NO_TARGET = "The error does not say which provider sent it. Name the target to have the suspects ranked."


def triage(
    error: object, sources: Any = None, *, status: int | None = None, target: TargetLike | None = None
) -> Triage:
    """The cause of an error: an SDK's exception, a response or its body, or text, which may be a whole log.

    `sources` are the request's tools in its order, its response schema, or a path that holds them. With them, the
    provider's path becomes a tool, a field and a line, and an error that names no field gets ranked suspects.
    `status` is the HTTP status, where the text is only the body. `target` is needed if the error does not show it.
    """
    chosen = None if target is None else as_target(target)
    if status is None and isinstance(error, str | bytes | bytearray):
        text = said_by(error).text
        found = of_timeline(Timeline([Log(None, io.StringIO(text, newline=None))]))
        found = found if found.groups else _verdict(families.UNRECOGNISED, read_message(text))
    else:
        found = _of_object(error, status)
    # A retry loop passes its sources with every error, and most errors are not about them.
    is_needed = families.BY_NAME[found.family].blames_schema or found.family == families.BARE_400.name
    return with_places(found, sources_from(sources) if is_needed else Sources(), chosen, as_target)


def of_timeline(timeline: Timeline) -> Triage:
    family, strand, notes = concluded(timeline)
    found = _verdict(family, strand.message if strand else read_message(""))
    first = _occurrence(strand.first) if strand else None
    return replace(found, groups=tuple(map(_group, timeline.strands)), first=first, notes=tuple(notes))


def with_places(found: Triage, sources: Sources, target: Target | None, look_up: Callable[[str], Target]) -> Triage:
    """Adds the locations and the suspects. Without a `target`, `look_up` gets the id of the one that the text shows."""
    family = families.BY_NAME[found.family]
    if family is families.NOT_ENFORCED or not (family.blames_schema or family is families.BARE_400):
        return found
    locations = tuple(dict.fromkeys(located(each, sources) for each in mentions_in(found.message)))
    found = replace(found, locations=locations)
    if not sources.definitions or any(each.field or each.path == "name" for each in locations):
        return found
    if not (target := target or ((name := target_named_by(found.message)) and look_up(name)) or None):
        return replace(found, notes=(*found.notes, _NO_TARGET))
    named = {each.tool for each in locations if each.certain}
    definitions = [each for each in sources.definitions if not named or each.name in named]
    suspects = tuple(suspects_among(definitions, target, family, found.message))
    notes = () if suspects or named else (f"Our checks for {target.id} find nothing in these schemas to explain it.",)
    return replace(found, suspects=suspects, notes=(*found.notes, *notes))


def _of_object(error: object, status: int | None) -> Triage:
    """An error that was merely being handled counts only if this one explains nothing: it may be another call's."""
    readings: list[tuple[Family, Message]] = []
    for each in handled_before(error):
        messages = (read_message(text, own or status, wait) for text, own, wait in map(said_by, wrapped(each)))
        readings += ((family_of(message.words), message) for message in messages)
        if any(family.cause != "unknown" for family, _ in readings):
            break
    return _verdict(*min(readings, key=lambda reading: reading[0].rank))


def _verdict(family: Family, message: Message) -> Triage:
    said = (redacted(message.text), message.status, message.retry_after if family.retry else None)
    return Triage(family.cause, family.retry, family.certain, family.name, family.explanation, family.next_step, *said)


def _group(strand: Strand) -> Group:
    family, first, last = strand.family, _occurrence(strand.first), _occurrence(strand.last)
    return Group(family.name, family.cause, family.retry, strand.count, first, last, redacted(strand.message.text))


def _occurrence(event: Event) -> Occurrence:
    replica = redacted(event.replica) if event.replica else None
    return Occurrence(event.moment.shown if event.moment else None, event.file, event.line, replica)
