"""Matches a message's words against the vocabulary."""

from __future__ import annotations

import re
from functools import cache

from .families import Family

_GAP = r" (?:[^ ]++ ){0,8}?"
_SHORT_GAP = r" (?:[^ ]++ ){0,3}?"


class Sign:
    """Fits when each of the patterns is found, and `unless` is not.

    Patterns run on `Message.words` and match whole words. Each line is an alternative. `~` stands for up to eight
    other words, and `_` for up to three.
    """

    def __init__(self, family: Family, *patterns: str, unless: str | None = None) -> None:
        self.family = family
        self._patterns = patterns
        self._unless = unless

    def fits(self, words: str) -> bool:
        found = all(_compiled(pattern).search(words) for pattern in self._patterns)
        return found and not (self._unless and _compiled(self._unless).search(words))


def either(*patterns: str) -> str:
    return "\n".join(patterns)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    alternatives = re.sub(r"\s*\n\s*", "|", pattern.strip())
    return re.compile(f" (?:{alternatives.replace(' ~ ', _GAP).replace(' _ ', _SHORT_GAP)}) ")
