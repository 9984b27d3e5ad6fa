"""A provider's size limits, and the figures that a user puts in their place."""

from __future__ import annotations

import json
from collections.abc import Mapping
from os import PathLike
from typing import NamedTuple

from ..findings.errors import UsageError
from ..findings.paths import Json

LIMITS_FORMAT = 1

MEASURES = {
    "enum_values": "enum values",
    "enum_words": "words in enum values of several words",
    "large_enum_characters": "characters in one enum of over 250 values",
    "characters": "characters of names and enum values",
    "max_items": "summed maxItems",
    "depth": "levels of nesting",
    "properties": "properties",
    "optional": "optional properties",
    "unions": "properties that are unions",
    "tools": "tools",
}


class Limit(NamedTuple):
    most: int | None = None
    """More is known to be rejected."""
    safe: int | None = None
    """Up to here is known to be accepted. adapt stays within it, and more gets a warning."""
    near: int | None = None
    """More gets a warning, and nothing else."""
    per_request: bool = False

    @property
    def goal(self) -> int | None:
        return self.most if self.safe is None else self.safe


def overridden(limits: Mapping[str, Limit], figures: Mapping[str, Json]) -> dict[str, Limit]:
    """A figure is the most that is accepted, or measured bounds: `{"accepted": 610, "rejected": 740}`."""
    result = dict(limits)
    for name, figure in figures.items():
        if name not in MEASURES:
            raise UsageError(f"There is no limit `{name}`. The limits are {', '.join(MEASURES)}.")
        old = limits.get(name, Limit())
        accepted, rejected = _bounds(name, figure)
        if rejected is not None:
            safe = min(old.goal or rejected, rejected - 1) if accepted is None else accepted
            result[name] = Limit(rejected - 1, safe, None, old.per_request)
        else:
            # Only that this much passes is known, so the old figures can only rise.
            most, known, near = (None if bound is None else max(bound, accepted or 0) for bound in old[:3])
            result[name] = Limit(most, known, near, old.per_request)
    return result


def _bounds(name: str, figure: Json) -> tuple[int | None, int | None]:
    if type(figure) is int and figure >= 0:
        return figure, figure + 1
    if isinstance(figure, Mapping):
        accepted, rejected = figure.get("accepted"), figure.get("rejected")
        known = [bound for bound in (accepted, rejected) if bound is not None]
        if all(type(bound) is int and bound >= 0 for bound in known) and known == sorted(set(known)):
            return accepted, rejected
    raise UsageError(f"The limit `{name}` must be a whole number, or an `accepted` count below a `rejected` one.")


def read_measurements(path: str | PathLike[str]) -> list[dict[str, Json]]:
    """The entries of a limits file, each with `target`, `model`, `date` and `limits`."""
    try:
        with open(path, "rb") as file:
            document = json.load(file)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}:{error.colno}: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from None
    if isinstance(document, dict) and document.get("version", LIMITS_FORMAT) != LIMITS_FORMAT:
        raise UsageError(f"{path}: this release reads version {LIMITS_FORMAT} of the limits file; upgrade schemaferry.")
    entries = document.get("measurements") if isinstance(document, dict) else None
    if not isinstance(entries, list) or not all(map(_is_measurement, entries)):
        raise UsageError(f"{path}: a limits file holds `measurements`, each with `target`, `model` and `limits`.")
    return entries


def _is_measurement(entry: Json) -> bool:
    fields = {"target": str, "model": str, "limits": dict}
    return isinstance(entry, dict) and all(isinstance(entry.get(name), kind) for name, kind in fields.items())


def measurement_for(path: str | PathLike[str], target: str, model: str | None) -> dict[str, Json] | None:
    """The file's entry for this target and model. With no model named, the target must have only one."""
    entries = [entry for entry in read_measurements(path) if entry["target"] == target]
    models = ", ".join(entry["model"] for entry in entries)
    if model is None and len(entries) > 1:
        raise UsageError(f"{path} has figures for several {target} models ({models}); name one.")
    chosen = next((entry for entry in entries if model in (None, entry["model"])), None)
    if entries and chosen is None:
        raise UsageError(f"{path} has no {target} figures for the model {model}, only for {models}.")
    return chosen
