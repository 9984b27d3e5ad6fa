TEXT = {"type": "string"}


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def tool(name, /, **properties):
    return {"name": name, "description": "Does a thing.", "inputSchema": record(**properties)}


def choice(count, prefix="c"):
    return {"type": "string", "enum": [f"{prefix}{number}" for number in range(count)]}


BOOKING = tool("book", room={"enum": ["loft", "atrium"]}, seats={"type": "integer", "exclusiveMinimum": 0})
REVIEW = {"title": "review", **record(quote=TEXT, mood={"type": "string", "enum": ["good", "bad"]})}
