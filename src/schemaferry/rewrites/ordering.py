"""Writes one order of fields into every knob that a target has."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..findings.rules import Rule, in_tool
from ..schema.intersection import flat
from ..schema.node import Node
from ..schema.order import field_order, optional_before_required
from .run import Run
from .wire import Wire

_TEXT = {"type": "string"}
_PAIR = {"type": "object", "properties": {"note": _TEXT, "verdict": _TEXT}, "required": ["verdict"]}

SOURCES_DISAGREE = Rule(
    "order/sources-disagree",
    "`properties` lists the fields in another order than {knob}, which is followed: {names}.",
    "info",
    change="reordered-properties",
    detail="Listed the properties in the order of {knob}.",
    advice="List them in one order everywhere, so that every reader and provider agrees.",
    topic="order",
    example=_PAIR,
)
CANNOT_BE_PINNED = Rule(
    "order/cannot-be-pinned",
    "{target} writes required fields first, so the optional {names} will come later than the source has it.",
    "warning",
    advice="Make it required, or use adapt, which sends it as required and nullable.",
    topic="order",
    example=in_tool({**_PAIR, "propertyOrdering": ["note", "verdict"]}),
)
GENERATED = Rule(
    "property-ordering-generated",
    change="generated-property-ordering",
    detail="Wrote the order of fields into `propertyOrdering` and `required`, in {count} object(s).",
    example=_PAIR,
)
KEPT = Rule(
    "property-ordering-kept",
    change="kept-declared-property-ordering",
    detail="Followed the `propertyOrdering` that the source declares.",
    example={**_PAIR, "propertyOrdering": ["note", "verdict"]},
)
HINTED = Rule(
    "order-hint",
    change="added-order-hint",
    detail="Told `{name}` which evidence is already written above it.",
    example=in_tool(
        {
            "type": "object",
            "properties": {"quote": {**_TEXT, "x-role": "evidence"}, "verdict": {**_TEXT, "x-role": "derived"}},
        }
    ),
    options={"order_hints": True},
)


def is_pinned(run: Run, node: Node) -> bool:
    return run.order != "preserve" or ("propertyOrdering" in node.keywords and "propertyOrdering" not in run.sends)


def pinned_names(run: Run, node: Node) -> list[str]:
    names = field_order(node, run.order)
    is_declared = "propertyOrdering" in node.keywords
    if is_declared:
        run.note_keyword(KEPT, node, "propertyOrdering")
    if names != list(node.keywords.get("properties", ())):
        knob = "`propertyOrdering`" if is_declared else "`required`"
        run.note(SOURCES_DISAGREE, node.path, {"knob": knob, "names": names})
    return names


def displaced(run: Run, node: Node, names: Sequence[str], required: Collection[str]) -> frozenset[str]:
    """The optional fields that adapt must make required for the order to hold. compile can only warn."""
    if run.features.key_order != "required-first" or not (early := optional_before_required(names, required)):
        return frozenset()
    if run.adapting:
        return frozenset(early)
    run.note(CANNOT_BE_PINNED, node.path, {"names": early})
    return frozenset()


def write_ordering(run: Run, node: Node, wire: Wire, *, pinned: bool) -> None:
    if "propertyOrdering" not in run.sends or not wire.properties:
        return
    if pinned:
        wire.keywords["propertyOrdering"] = list(wire.properties)
        run.pinned_objects += "propertyOrdering" not in node.keywords
    elif declared := [name for name in node.keywords.get("propertyOrdering", ()) if name in wire.properties]:
        wire.keywords["propertyOrdering"] = declared


def emission_order(wire: Wire, key_order: str) -> list[str]:
    """The order in which a target with this habit is expected to write an object's keys."""
    names = list(wire.properties or ())
    if key_order == "required-first":
        return sorted(names, key=lambda name: name not in wire.required)
    if key_order == "propertyOrdering":
        return list(dict.fromkeys((*wire.keywords.get("propertyOrdering", ()), *wire.required, *names)))
    return names


def evidence_hints(run: Run, node: Node, names: Sequence[str]) -> dict[str, str]:
    """For each derived field, a sentence that points at the evidence before it in `names`."""
    fields = {name: flat(node.keywords["properties"][name]) for name in names if name in node.keywords["properties"]}
    written: list[str] = []
    sentences = {}
    for name, field in fields.items():
        needs = field.keywords.get("x-depends-on")
        if needs is None and field.keywords.get("x-role") == "derived":
            needs = [earlier for earlier in written if fields[earlier].keywords.get("x-role") == "evidence"]
        if above := [earlier for earlier in needs or () if earlier in written]:
            run.note(HINTED, field.path, {"name": name})
            sentences[name] = f"You have already written {', '.join(above)} above. Base this field on that."
        written.append(name)
    return sentences
