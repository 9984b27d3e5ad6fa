"""Null has many spellings. It is judged once, apart from the other values, so that each spelling is one finding."""

from __future__ import annotations

from collections.abc import Sequence

from ..schema.intersection import both, flat
from ..schema.node import Node
from ..schema.spellings import NULLABLE
from .containment import Prover
from .extents import union_keyword
from .pairs import NEITHER, Effect, Finding, Pair, Spot
from .scalars import type_finding


def unwrapped(node: Node, prover: Prover) -> Node:
    """A flat node with the same values besides null, in which `X or null` is `X`."""
    while keyword := union_keyword(node):
        branches = [branch for branch in node.keywords[keyword] if prover.kinds(branch) - {"null"}]
        if len(branches) != 1:
            break
        rest = node.replacing({}, without=(keyword,))
        node = flat(both(rest, branches[0]))
    return node


def null_effect(pair: Pair, prover: Prover) -> Effect:
    if "null" not in pair.kinds:
        return NEITHER
    before, after = prover.admits(pair.old, None), prover.admits(pair.new, None)
    return Effect(before and not after, after and not before).within(pair.possible)


def with_null_change(pair: Pair, effect: Effect, others: Sequence[Finding]) -> list[Finding]:
    """`others` are the findings at this same place. One of them may be the cause already."""
    for index, found in enumerate(others):
        if found.code.startswith("type-") and found.effect:
            joint = Effect(effect.narrows or found.effect.narrows, effect.widens or found.effect.widens)
            retyped = found if joint == found.effect else type_finding(pair, joint)
            if joint == found.effect or not (pair.old.branches or pair.new.branches):
                return [*others[:index], retyped, *others[index + 1 :]]
    holder = pair.old if effect.narrows else pair.new
    is_named = "type" in holder.keywords or holder.members is not None or bool(holder.branches)
    if not is_named and any(found.effect and found.effect.within(effect) for found in others):
        return list(others)
    return [*others, _null_finding(pair, holder, effect)]


def _null_finding(pair: Pair, holder: Node, effect: Effect) -> Finding:
    """Under the code for the way in which `holder`, the version that admits null, spells it."""
    message = "Null is no longer allowed." if effect.narrows else "Null is now allowed."
    flag = next((pointer for rule, pointer, _ in holder.notes if rule is NULLABLE), None)
    if not flag and not (pair.old.branches or pair.new.branches):
        if pair.old.types != pair.new.types:
            return type_finding(pair, effect)
        if pair.old.members is not None and pair.new.members is not None:
            values = {"before": pair.old.members, "after": pair.new.members}
            return pair.finding("enum-narrowed" if effect.narrows else "enum-expanded", "enum", message, effect, values)
    keyword = "nullable" if flag else union_keyword(holder) or "type"
    code, spot = (
        f"nullable-{'removed' if effect.narrows else 'added'}",
        Spot(flag or holder.origin(keyword), effect.narrows),
    )
    return Finding(
        code, message, (*pair.path, keyword), spot, effect, {"before": effect.narrows, "after": effect.widens}
    )
