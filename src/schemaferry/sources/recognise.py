"""Turns whatever a caller passes as a source into a definition."""

from __future__ import annotations

from typing import Any

from .definition import Definition, Kind

_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")
_METADATA = ("title", "icons", "outputSchema", "annotations", "_meta")


def as_definition(source: Any, *, name: str | None = None, kind: Kind | None = None) -> Definition:
    """Raises `SourceError`. The schema itself is read later, by `Definition.parsed`."""
    if isinstance(source, Definition):
        return source
    if isinstance(source, dict) and isinstance(source.get("name"), str):
        for key in _SCHEMA_KEYS:
            if key in source:
                metadata = {field: source[field] for field in _METADATA if field in source}
                return Definition(
                    name or source["name"], kind or "tool", source[key], source.get("description"), metadata
                )
    return Definition(name or "response", kind or "response", source)
