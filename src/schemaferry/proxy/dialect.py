"""MCP lists JSON Schema, and some targets take another spelling. The proxy keeps to what is both."""

from __future__ import annotations

from ..targets.target import Target

# The Developer API has no references or `additionalProperties`, Vertex spells references its own way, and `nullable` is
# no JSON Schema.
_NOT_SHARED = frozenset({"$ref", "additionalProperties", "nullable"})


def as_listed(target: Target) -> Target:
    """The target, with a dialect whose wires are valid JSON Schema that it takes as they stand."""
    dialect, spelling = target.dialect, target.dialect.spelling
    has_own_words = spelling.null == "nullable" or spelling.reference_prefix != "$"
    if not (has_own_words or spelling.upper_case_types or spelling.quoted_counts):
        return target
    spelling = spelling._replace(
        upper_case_types=False, quoted_counts=False, null="branch", reference_prefix="$", enum_format=False
    )
    features = dialect.features._replace(recursion="none")
    return target._replace(
        dialect=dialect._replace(spelling=spelling, features=features, sends=dialect.sends - _NOT_SHARED)
    )
