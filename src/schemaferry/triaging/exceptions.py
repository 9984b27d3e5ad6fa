"""What an exception or a response says, read by the attributes that SDKs share. No SDK is imported."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

_MAX_LINKS = 50


class Said(NamedTuple):
    text: str
    status: int | None


def said_by(error: object) -> Said:
    if isinstance(error, str | bytes | bytearray | memoryview | Mapping | list | tuple):
        return Said(_as_text(error), None)
    response = _attribute(error, "response")
    holders = (error, response)
    statuses = (_attribute(holder, name) for holder in holders for name in ("status_code", "status", "code"))
    status = next((int(each) for each in statuses if isinstance(each, int) and 400 <= each < 600), None)
    bodies = [_attribute(error, name) for name in ("body", "details", "text")]
    bodies.append(response if isinstance(response, Mapping) else _attribute(response, "text"))
    body = next((each for each in bodies if each and isinstance(each, str | bytes | Mapping | list)), "")
    text = _as_text(body)
    with suppress(Exception):
        text = f"{error}\n{text}"
    return Said(f"{_class_names(error)}: {text}", status)


def wrapped(error: object) -> Iterator[object]:
    """The error, and all that it was raised from or holds, outermost first."""
    found = [error]
    for link in found:
        yield link
        if isinstance(link, BaseException):
            members = link.exceptions if isinstance(link, BaseExceptionGroup) else ()
            held = (link.__cause__, *members, *link.args, *getattr(link, "__dict__", {}).values())
            for each in held:
                if isinstance(each, BaseException) and len(found) < _MAX_LINKS and all(each is not x for x in found):
                    found.append(each)


def handled_before(error: object) -> Iterator[object]:
    """The error, then each one that was being handled when the last was raised."""
    for _ in range(_MAX_LINKS):
        yield error
        if not isinstance(error, BaseException) or (error := error.__cause__ or error.__context__) is None:
            return


def _class_names(error: object) -> str:
    """A timeout or a refused connection often has no text, and a name of its own."""
    built_in = [kind.__name__ for kind in (TimeoutError, ConnectionError) if isinstance(error, kind)]
    return " ".join(dict.fromkeys([type(error).__name__, *built_in]))


def _attribute(holder: object, name: str) -> object:
    # A property may raise, as the text of a streamed response does before it is read.
    with suppress(Exception):
        return getattr(holder, name, None)
    return None


def _as_text(body: object) -> str:
    if isinstance(body, bytes | bytearray | memoryview):
        return bytes(body).decode(errors="replace")
    if isinstance(body, str):
        return body
    return json.dumps(dict(body) if isinstance(body, Mapping) else body, default=str, skipkeys=True, ensure_ascii=False)
