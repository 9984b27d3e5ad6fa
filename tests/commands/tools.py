"""Small sources for the tests of the commands."""


def tool(name="lookup", **properties):
    schema = {"type": "object", "properties": properties or {"id": {"type": "string"}}}
    return {"name": name, "description": "A tool.", "inputSchema": schema | {"required": list(schema["properties"])}}


STEPPED = {"type": "integer", "multipleOf": 5}
UNIQUE = {"type": "array", "items": {"type": "string"}, "uniqueItems": True}
BOUNDED = {"type": "number", "minimum": 0}
COUNTS = {"type": "object", "additionalProperties": {"type": "integer"}}
CONST = {"const": "fixed"}
