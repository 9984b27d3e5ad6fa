"""The lints that hold for any target. Each takes a definition and the order asked for, and gives events."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ..findings.rules import Event
from ..schema.order import Order
from ..sources.definition import Definition

SOURCE_LINTS: tuple[Callable[[Definition, Order | None], Iterable[Event]], ...] = ()
