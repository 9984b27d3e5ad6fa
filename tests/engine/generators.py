"""Seeded schemas and values. Nothing here uses the product, so that it can judge the product."""

import jsonschema_rs

# Among them are the names that re-encodings use, keywords, and names that providers refuse.
NAMES = ("a", "b", "c", "key", "value", "type", "item_0", "other_properties", "as_json", "p[x]", "p_x_", "é")
LITERALS = ("a", "b", "", "1", "null", "x\ny", 'q"', "(empty)", 0, 1, 2.5, True, False, None, [], [1], {}, {"a": None})
TEXTS = ("", "a", "ab", "b", "abcd", "1", "null", "{}", '"a"', "x\ny")
NUMBERS = (-1, 0, 1, 2, 3, 6, 0.5, 2.5, 2**70)
TYPES = ("string", "integer", "number", "boolean", "null", "object", "array")
CONSTRAINTS = {
    "string": {"minLength": 1, "maxLength": 2, "pattern": "^a", "format": "uri"},
    "integer": {"minimum": 1, "exclusiveMinimum": 0, "exclusiveMaximum": 3, "multipleOf": 2},
    "number": {"maximum": 2, "exclusiveMinimum": 0, "multipleOf": 0.5},
    "array": {"minItems": 2, "maxItems": 2, "uniqueItems": True, "contains": {"type": "string"}},
    "object": {
        "minProperties": 1,
        "maxProperties": 2,
        "propertyNames": {"maxLength": 3},
        "dependentRequired": {"a": ["b"]},
        "unevaluatedProperties": False,
    },
}


def is_valid(schema):
    return jsonschema_rs.Draft202012Validator(schema, validate_formats=False, offline=True).is_valid


class Schemas:
    def __init__(self, random):
        self.random = random

    def document(self, *, is_tool):
        root = self.object(3) if is_tool and self.chance(0.8) else self.schema(3, may_refer=False)
        definitions = {"A": self.object(2), "B": self.schema(2, may_refer=False)}
        return {**root, "$defs": definitions}

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, pool, most, least=1):
        return self.random.sample(pool, self.random.randint(least, min(most, len(pool))))

    def child(self, depth):
        return self.chance(0.5) if self.chance(0.04) else self.schema(depth - 1)

    def schema(self, depth, *, may_refer=True):
        """A reference stands only below an object or an array, or it could lead back to itself without end."""
        makers = [self.scalar, self.scalar, self.literal]
        if depth > 0:
            makers += [self.object, self.object, self.array, lambda depth: self.combination(depth, may_refer)]
        if may_refer:
            makers.append(lambda _: {"$ref": self.random.choice(("#", "#/$defs/A", "#/$defs/B"))})
        schema = self.random.choice(makers)(depth)
        return {**schema, "description": "Some words."} if self.chance(0.15) else schema

    def typed(self, kind, keywords):
        keywords |= {key: value for key, value in CONSTRAINTS.get(kind, {}).items() if self.chance(0.1)}
        if self.chance(0.08):
            return keywords
        others = self.some(("null", "null", *TYPES), 2) if self.chance(0.25) else []
        return {"type": list(dict.fromkeys([kind, *others])) if others else kind, **keywords}

    def scalar(self, _):
        return self.typed(self.random.choice(TYPES[:5]), {})

    def literal(self, _):
        return {"const": self.random.choice(LITERALS)} if self.chance(0.3) else {"enum": self.some(LITERALS, 4)}

    def object(self, depth):
        names = self.some(NAMES[:3] if self.chance(0.6) else NAMES, 4, 0)
        keywords = {"properties": {name: self.child(depth) for name in names}} if names else {}
        keywords["required"] = [name for name in names if self.chance(0.4)] + ["z"] * self.chance(0.05)
        if self.chance(0.4):
            keywords["additionalProperties"] = False if self.chance(0.5) else self.child(depth)
        if self.chance(0.1):
            keywords["patternProperties"] = {pattern: self.child(depth) for pattern in self.some(("^a", "x"), 2)}
        if self.chance(0.06):
            keywords |= {"if": {"required": ["a"]}, "then": self.object(depth - 1)}
        return self.typed("object", keywords)

    def array(self, depth):
        keywords = {"items": self.child(depth)} if self.chance(0.8) else {}
        if self.chance(0.35):
            keywords["prefixItems"] = [self.child(depth) for _ in range(self.random.randint(1, 3))]
        return self.typed("array", keywords)

    def combination(self, depth, may_refer):
        keyword = self.random.choice(("anyOf", "anyOf", "anyOf", "oneOf", "oneOf", "allOf", "not"))
        alike = self.random.choice((self.object, self.array, None, None))
        parts = [
            alike(depth - 1) if alike else self.schema(depth - 1, may_refer=may_refer)
            for _ in range(self.random.randint(1, 3))
        ]
        beside = (alike or self.scalar)(depth - 1) if self.chance(0.25) else {}
        return {**beside, keyword: parts[0] if keyword == "not" else parts}


class Values:
    """Guesses at the values of a schema. Many are not valid, and a validator has to say which."""

    def __init__(self, random, root):
        self.random = random
        self.root = root

    def guesses(self, count):
        return [self.guess(self.root, 7) for _ in range(count)]

    def anything(self):
        return self.random.choice(LITERALS + TEXTS)

    def guess(self, schema, depth):
        choice = self.random.choice
        if not isinstance(schema, dict) or depth < -4 or self.random.random() < 0.05:
            return self.anything()
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            return self.guess(self.root if name == "#" else self.root["$defs"][name], depth - 1)
        for keyword in ("anyOf", "oneOf", "allOf"):
            if keyword in schema:
                part = choice(schema[keyword])
                beside = {key: value for key, value in schema.items() if key != keyword}
                return self.guess(beside | part if isinstance(part, dict) else beside, depth - 1)
        if "const" in schema or "enum" in schema:
            return schema["const"] if "const" in schema else choice(schema["enum"])
        kind = schema.get("type") or ("object" if "required" in schema else "array" if "items" in schema else TYPES)
        kind = kind if isinstance(kind, str) else choice(kind)
        if kind in ("object", "array"):
            return (self.object if kind == "object" else self.array)(schema, depth)
        return choice({"string": TEXTS, "boolean": (True, False), "null": (None,)}.get(kind, NUMBERS))

    def object(self, schema, depth):
        declared, extras = schema.get("properties", {}), schema.get("additionalProperties")
        names = [*schema.get("required", ()), *(name for name in declared if depth > 0 and self.random.random() < 0.6)]
        if extras is not False and self.random.random() < (0.1 if declared and extras is None else 0.7):
            names += self.random.sample(NAMES, self.random.randint(1, 2))
        return {name: self.guess(declared.get(name, extras), depth - 1) for name in dict.fromkeys(names)}

    def array(self, schema, depth):
        prefix = schema.get("prefixItems", [])
        length = max(schema.get("minItems", 0), self.random.randint(0, len(prefix) + 2) if depth > 0 else 0)
        return [self.guess(prefix[i] if i < len(prefix) else schema.get("items"), depth - 1) for i in range(length)]
