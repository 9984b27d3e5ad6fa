"""Seeded schemas, edits and values, and a judge of diff's verdicts that shares no code with it."""

import copy
import re

import jsonschema_rs

TYPES = ["string", "integer", "number", "boolean", "null", "object", "array"]
NAMES = ["a", "b", "c", "xa"]
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 4, 6, 0.5, 1.5, 2.5, "", "a", "b", "ab", "ba", "xa", "abc"]
PATTERNS = ["^a", "a$", "^x", "b", "^[ab]+$"]
ONE = ["items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"]
ONE += ["unevaluatedProperties", "unevaluatedItems", "additionalItems"]
LISTS = ["anyOf", "oneOf", "allOf", "prefixItems"]
MAPS = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"]
BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
COUNTS = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"]
BY_TYPE = {
    "string": ["minLength", "maxLength", "pattern", "enum"],
    "integer": [*BOUNDS, "multipleOf", "enum"],
    "number": [*BOUNDS, "multipleOf"],
    "array": [
        *("items", "items", "prefixItems", "minItems", "maxItems", "uniqueItems"),
        *("contains", "minContains", "maxContains", "unevaluatedItems"),
    ],
    "object": ["properties"] * 5
    + ["required", "required", "additionalProperties", "additionalProperties", "patternProperties", "propertyNames"]
    + ["minProperties", "maxProperties", "dependentRequired", "dependentSchemas", "unevaluatedProperties"],
}
FOR_ANY_TYPE = ["enum", "const", "anyOf", "anyOf", "oneOf", "oneOf", "allOf", "not", "if", "$ref", "type"]
EDITABLE = set(FOR_ANY_TYPE).union(*BY_TYPE.values())


def some(random, items, most=3):
    return random.sample(items, random.randint(1, most))


def document(random):
    """Only values below an object's member refer to the root or to R, so that no reference is endless."""
    recursive = {"type": "object", "properties": {"a": schema(random, 1), "b": {"$ref": "#/$defs/R"}}}
    definitions = {"D": schema(random, 1, may_refer=False), "R": recursive}
    field = made if isinstance(made := schema(random, 2), dict) else {"allOf": [made]}
    return {"type": "object", "properties": {"v": field}, "required": ["v"], "$defs": definitions}


def composed_document(random):
    """Objects that share property names, joined in every way. That is where one edit bears on another place."""

    def leaf():
        return random.choice([{"type": "string"}, {"type": "integer"}, {"const": "a"}, {"enum": ["b", 1]}, {}]).copy()

    def part(depth):
        made = {"properties": {name: leaf() for name in some(random, NAMES, 2)}}
        if random.random() < 0.6:
            made["required"] = some(random, NAMES, 1)
        if random.random() < 0.2:
            made[random.choice(["additionalProperties", "unevaluatedProperties"])] = random.random() < 0.3 and leaf()
        for keyword in some(random, ["anyOf", "oneOf", "allOf", "if", "not", "dependentSchemas"], 2) if depth else ():
            first, second = (part(random.randrange(depth)) for _ in range(2))
            special = {"if": first, "not": first, "dependentSchemas": {"a": first}}
            made |= {keyword: special.get(keyword, [first, second])} | ({"then": second} if keyword == "if" else {})
        return {key: made[key] for key in made if key != "properties" or not depth or random.random() < 0.6}

    return {"type": "object", "properties": {"v": {"type": "object", **part(2)}}, "required": ["v"]}


def schema(random, depth, kind=None, may_refer=True):
    if random.random() < 0.06:
        return random.choice([True, False, {}])
    kind = kind or random.choice([*TYPES, "object", "object"])
    made = {"type": kind} if random.random() < 0.7 else {}
    for _ in range(random.randint(0, 3)):
        add_keyword(random, made, depth, kind, may_refer)
    return made


def add_keyword(random, made, depth, kind, may_refer=True):
    keyword = random.choice(BY_TYPE[kind] if kind in BY_TYPE and random.random() < 0.7 else FOR_ANY_TYPE)
    if (keyword == "$ref" and not may_refer) or (depth <= 0 and keyword in ONE + LISTS + MAPS[1:]):
        return
    for each in ("if", *some(random, ["then", "else"], 2)) if keyword == "if" else (keyword,):
        made[each] = value_of(random, each, depth, kind, may_refer)


def value_of(random, keyword, depth, kind, may_refer):
    def below(kind=None):
        return schema(random, depth - 1, kind, may_refer) if depth >= 0 else {"type": random.choice(TYPES)}

    def alongside():
        return below(kind if random.random() < 0.7 else None)

    makers = {
        **dict.fromkeys(BOUNDS, lambda: random.choice([0, 1, 2, 3, 1.5])),
        **dict.fromkeys([*COUNTS, "minContains", "maxContains"], lambda: random.randint(0, 3)),
        **dict.fromkeys(ONE, lambda: random.random() < 0.6 and below()),
        **dict.fromkeys(["not", "if", "then", "else"], alongside),
        **dict.fromkeys(LISTS, lambda: [alongside() for _ in range(random.randint(1, 3))]),
        "prefixItems": lambda: [below() for _ in range(random.randint(1, 2))],
        "propertyNames": lambda: below("string"),
        "properties": lambda: {name: below() for name in some(random, NAMES)},
        "patternProperties": lambda: {pattern: below() for pattern in some(random, PATTERNS, 2)},
        "dependentSchemas": lambda: {random.choice(NAMES): below("object")},
        "dependentRequired": lambda: {random.choice(NAMES): some(random, NAMES, 2)},
        "required": lambda: some(random, NAMES, 2),
        "type": lambda: some(random, TYPES),
        "enum": lambda: some(random, [*SCALARS, [1], {"a": 1}], 4),
        "const": lambda: random.choice(SCALARS),
        "pattern": lambda: random.choice(PATTERNS),
        "multipleOf": lambda: random.choice([1, 2, 3, 0.5]),
        "uniqueItems": lambda: random.random() < 0.8,
        "$ref": lambda: random.choice(["#/$defs/D", "#/$defs/R"]),
    }
    return makers[keyword]()


def subschemas(root):
    """Every subschema that is an object, parents first."""
    found = [root] if isinstance(root, dict) else []
    for node in found:
        for keyword, value in node.items():
            is_map = keyword in MAPS and isinstance(value, dict)
            members = value.values() if is_map else value if isinstance(value, list) else [value]
            found += (each for each in members if isinstance(each, dict) and keyword in ONE + LISTS + MAPS)
    return found


def edited(random, root, edits=1):
    root = copy.deepcopy(root)
    for _ in range(edits):
        used = root if "$ref" in str(root.get("properties")) else {**root, "$defs": {}}
        _edit(random, random.choice(subschemas(used)[1:] or [root]))
    return root


def _edit(random, node):
    kind = node["type"] if node.get("type") in TYPES else "object" if "properties" in node else random.choice(TYPES)
    keyword = random.choice([each for each in node if each in EDITABLE] or [None])
    value, action = node.get(keyword), random.randrange(7)
    if keyword is None or action == 0:
        add_keyword(random, node, 1, kind, may_refer=False)
    elif action == 1 or keyword == "$ref":
        del node[keyword]
    elif action == 2:
        union = {random.choice(["anyOf", "oneOf", "allOf"]): [dict(node), schema(random, 0, may_refer=False)]}
        node.clear()
        node |= union
    elif action == 3 and keyword in ("anyOf", "oneOf"):
        node["oneOf" if keyword == "anyOf" else "anyOf"] = node.pop(keyword)
    elif action <= 4 and keyword in LISTS + MAPS + ["required", "enum"] and len(value) > 1:
        del value[random.choice(list(value) if keyword in MAPS else range(len(value)))]
    elif action == 5 and keyword in LISTS + MAPS:
        more = value_of(random, keyword, 1, kind, may_refer=False)
        node[keyword] = more | value if keyword in MAPS else value + more[:1]
    else:
        node[keyword] = value_of(random, keyword, 1, kind, may_refer=False)


def value(random, depth=2):
    choice = random.random()
    if not depth or choice < 0.35:
        return random.choice([*SCALARS, [], {}])
    if choice < 0.6:
        return [value(random, random.randrange(depth)) for _ in range(random.choice([1, 1, 2, 2, 3, 4]))]
    return {name: value(random, random.randrange(depth)) for name in some(random, NAMES, random.randint(1, 4))}


class Judge:
    """For a schema of draft 2020-12 whose references are plain pointers."""

    def __init__(self, root):
        self.root = root
        self.accepts = jsonschema_rs.Draft202012Validator(root, validate_formats=False, offline=True).is_valid
        self._branches = {}

    def could_write(self, value):
        """Whether it is valid, and uses only properties that the schema declares for it."""
        return self.accepts(value) and self._is_declared([self.root], value)

    def _is_declared(self, nodes, value):
        if not isinstance(value, list | dict):
            return True
        nodes = [each for node in nodes for each in self._applying(node, value)]
        if any(value == each for node in nodes for each in [*node.get("enum", ()), node.get("const")]):
            return True
        if isinstance(value, list):
            return all(self._is_declared(_for_item(nodes, index), item) for index, item in enumerate(value))
        rules = {name: [rule for node in nodes for rule in _for_name(node, name)] for name in value}
        return all(rules[name] and self._is_declared(rules[name], value[name]) for name in value)

    def _applying(self, node, value):
        if not isinstance(node, dict):
            return []
        branches = [each for each in node.get("anyOf", []) + node.get("oneOf", []) if self._matches(each, value)]
        parts = [*node.get("allOf", ()), *branches]
        parts += (each for name, each in node.get("dependentSchemas", {}).items() if name in list(value))
        if "if" in node:
            parts += [node["if"], node.get("then")] if self._matches(node["if"], value) else [node.get("else")]
        if "$ref" in node:
            parts.append(self.root)
            for step in node["$ref"].split("/")[1:]:
                parts[-1] = parts[-1][int(step) if isinstance(parts[-1], list) else step]
        return [node, *(each for part in parts for each in self._applying(part, value))]

    def _matches(self, branch, value):
        if id(branch) not in self._branches:
            definitions = {key: self.root[key] for key in ("$defs", "definitions") if key in self.root}
            self._branches[id(branch)] = Judge({"allOf": [branch], **definitions})
        return self._branches[id(branch)].accepts(value)


def _for_item(nodes, index):
    return [
        node["prefixItems"][index] if index < len(node.get("prefixItems", ())) else node.get("items") for node in nodes
    ]


def _for_name(node, name):
    rules = [rule for pattern, rule in node.get("patternProperties", {}).items() if re.search(pattern, name)]
    rules += [node["properties"][name]] if name in node.get("properties", ()) else []
    if not rules and isinstance(extras := node.get("additionalProperties"), dict) and "type" in extras:
        return [extras]
    return rules or [True] * (name in node.get("required", ()))
