"""The order of an object's fields. A model cannot use what it has not yet written, so order is meaning."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Literal

from .node import Node

Order = Literal["preserve", "declaration", "required-first"]
ORDERS: tuple[Order, ...] = ("preserve", "declaration", "required-first")


def field_order(node: Node, order: Order) -> list[str]:
    """The order that a flat node asks for: its `propertyOrdering`, and then the rest as `order` says."""
    properties = node.keywords.get("properties", {})
    required = node.keywords.get("required", ()) if order == "required-first" else ()
    wanted = (*node.keywords.get("propertyOrdering", ()), *required, *properties)
    return [name for name in dict.fromkeys(wanted) if name in properties]


def optional_before_required(names: Sequence[str], required: Collection[str]) -> list[str]:
    """The optional fields that a target which writes required fields first would move."""
    last_required = max((index for index, name in enumerate(names) if name in required), default=0)
    return [name for name in names[:last_required] if name not in required]
