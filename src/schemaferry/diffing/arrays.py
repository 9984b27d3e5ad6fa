"""Changes in an array's items and in a tuple's positions."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ..schema.intersection import item_schema
from .containment import Prover
from .extents import merged
from .likeness import is_open
from .pairs import Effect, Finding, Pair, Spot, Steps
from .ranges import range_of


def array_changes(pair: Pair, prover: Prover) -> Steps:
    context = pair.context()
    old, new = pair.get("prefixItems", ())
    places = max(len(old), len(new))
    for index in range(places + 1):
        steps = ("prefixItems", index) if index < places else ("items",)
        # A version whose arrays end before this position has no value to lose here.
        reaching = Effect(*(range_of(node, "array").high[0] > index for node in (pair.old, pair.new)))
        held = replace(pair, possible=pair.possible.within(reaching))
        item = held.below(steps, partial(item_schema, index=index), context)
        if index < min(len(old), len(new)) or (index == places and _are_comparable(item)):
            yield item
        elif effect := held.effect_between(prover, item.old, item.new):
            yield _position_finding(item, effect, index, index < len(new)) if index < places else _items(pair, effect)


def _are_comparable(items: Pair) -> bool:
    sides = (items.old, items.new)
    return is_open(items.old) == is_open(items.new) and not any(merged(node).is_never for node in sides)


def _position_finding(item: Pair, effect: Effect, index: int, is_added: bool) -> Finding:
    verb, spot = ("added", Spot(item.new.path)) if is_added else ("removed", Spot(item.old.path, in_old=True))
    values = {"after" if is_added else "before": spot}
    return Finding(f"tuple-item-{verb}", f"Position {index} of the tuple was {verb}.", item.path, spot, effect, values)


def _items(pair: Pair, effect: Effect) -> Finding:
    which = "Items after the tuple's positions" if pair.has(("prefixItems",)) else "Items"
    verb, outcome = ("added", "now restricted") if effect.narrows else ("removed", "restricted less, or not at all")
    return pair.finding(f"array-items-{verb}", "items", f"{which} are {outcome}.", effect, pair.written("items"))
