"""Short ways to write schemas."""

STRING, INTEGER, NUMBER, NULL = ({"type": name} for name in ("string", "integer", "number", "null"))
CLOSED = {"additionalProperties": False}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def array(**keywords):
    return {"type": "array", **keywords}


def any_of(*branches):
    return {"anyOf": list(branches)}


def one_of(*branches):
    return {"oneOf": list(branches)}


def tagged(tag, **properties):
    return record("kind", kind={"const": tag}, **properties)


def tool(name, schema=None, **fields):
    return {"name": name, "description": "A tool.", "inputSchema": schema or record(), **fields}


def codes(result):
    return [(change.classification, change.code) for change in result.changes]
