"""Changes in the order in which a model writes an object's fields."""

from __future__ import annotations

from collections.abc import Iterator

from ..schema.order import Order, field_order
from .pairs import Finding, Pair

EMISSION_ORDER = "emission-order-changed"


def order_change(pair: Pair, orders: tuple[Order, Order], *, is_answer: bool) -> Iterator[Finding]:
    before, after = field_order(pair.old, orders[0]), field_order(pair.new, orders[1])
    was_required, is_required = map(set, pair.get("required", ()))
    # A field moves when it becomes required or optional. Where that is breaking in itself, it is the one cause.
    reported = was_required - is_required if is_answer else was_required ^ is_required
    common = set(before).intersection(after) - reported
    old, new = ([name for name in names if name in common] for names in (before, after))
    if old == new:
        return
    old_places, new_places = ({name: index for index, name in enumerate(names)} for names in (old, new))
    furthest = max(new, key=lambda name: abs(old_places[name] - new_places[name]))
    move = f"`{furthest}` moves from place {before.index(furthest) + 1} to {after.index(furthest) + 1}"
    message = f"Fields are written in another order: {move}. A field can draw only on those before it."
    yield pair.finding(EMISSION_ORDER, _knob(pair, common), message, None, {"before": before, "after": after})


def _knob(pair: Pair, names: set[str]) -> str:
    for keyword in ("propertyOrdering", "required"):
        old, new = ([name for name in listed if name in names] for listed in pair.get(keyword, ()))
        if old != new:
            return keyword
    return "properties"
