"""What each keyword is. All names are those of draft 2020-12, which reading normalises to."""

from __future__ import annotations

TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")

# Where subschemas live.
ONE_SCHEMA = frozenset(
    {"items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"}
    | {"unevaluatedItems", "unevaluatedProperties"}
)
SCHEMA_LIST = frozenset({"anyOf", "oneOf", "allOf", "prefixItems"})
SCHEMA_MAP = frozenset({"properties", "patternProperties", "dependentSchemas"})
DEFINITIONS = frozenset({"$defs", "definitions", "defs"})

LOWER_BOUNDS = frozenset({"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"})
UPPER_BOUNDS = frozenset({"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"})
COUNTS = frozenset({"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"})

_NUMERIC = frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"})
BY_TYPE: dict[str, frozenset[str]] = {
    "object": frozenset(
        {"properties", "required", "additionalProperties", "patternProperties", "propertyNames", "minProperties"}
        | {"maxProperties", "dependentRequired", "dependentSchemas", "unevaluatedProperties", "propertyOrdering"}
    ),
    "array": frozenset(
        {"items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains"}
        | {"unevaluatedItems"}
    ),
    "string": frozenset({"minLength", "maxLength", "pattern"}),
    "number": _NUMERIC,
    "integer": _NUMERIC,
    "boolean": frozenset(),
    "null": frozenset(),
}
TYPE_SPECIFIC = frozenset().union(*BY_TYPE.values())

UNKNOWN = "$unknown"
"""Holds the keywords that the source's draft does not define, as written."""
UNMERGED = "$unmerged"
"""Holds the parts of an `allOf` that could not be merged into their parent. They still apply."""
METASCHEMA = "$metaschema"
"""Holds a `$ref` to a draft's own meta-schema, which the validator has built in."""

CONSTRAINTS = (
    TYPE_SPECIFIC
    | {"type", "enum", "const", "format", "anyOf", "oneOf", "allOf", "not", "if", "then", "else", "$ref"}
    | {UNMERGED, METASCHEMA}
)
"""Every keyword of a node that is not an annotation. `format` is one, since providers enforce it."""

IDENTIFIERS = frozenset({"$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$vocabulary"})
ANNOTATIONS = IDENTIFIERS | frozenset(
    {"title", "description", "default", "example", "examples", "$comment", "deprecated", "readOnly", "writeOnly"}
    | {"discriminator", "externalDocs", "xml", "contentMediaType", "contentEncoding", "contentSchema"}
    | {"markdownDescription", "enumDescriptions", "markdownEnumDescriptions", "enumNames", "deprecationMessage"}
    | {"errorMessage"}
)
"""Besides every `x-…` keyword."""

DIRECTIVES = frozenset({"x-enum", "x-role", "x-depends-on"})
"""Instructions to us. They never reach a wire."""
