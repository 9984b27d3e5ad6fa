"""Finds where a description leans on another field, however it spells the name.

The more a name looks like prose, the more the words around it must show that the field is meant. Those cues are
English; a name written as code is found in any language.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]+(?![a-zß-ɏ])|[A-ZÀ-Þ]?[a-zß-ɏ]+|\d+|[^\W\d_A-Za-zÀ-ɏ]+")
_LONGEST_NAME = 8
_CONTEXT = 80
_QUOTES = "`'\"‘’“”"
_INPUTS = frozenset({"document", "documents", "text", "input", "source", "sources", "content", "data", "context"})

# Patterns are kept as text, so that a schema in which nothing is mentioned compiles none of them.
_CLAUSE_END = r"[.;!?](?:\s|$)|\n"
_JOINS_LEFT = r"(?:[A-Za-z0-9][-.]?|[_/#])$"
_JOINS_RIGHT = r"-?[A-Za-z0-9_]"
_NAMES_A_FIELD = r"\[|(?i:\s(?:field|property|array|list|entry|entries|section)s?\b|\s(?:above|below)\b)"
_DERIVES = (
    r"\b(?:based (?:\w+ )?on|according to|depend\w* on|consistent with|judging by|summari[sz]\w+"
    r"|(?:deriv|comput|calculat|infer|deduc|decid|determin|classif|judg|cho+s|pick)\w* (?:\w+ ){0,2}(?:from|using)"
    r"|(?:sum|total|count|number|average|summary|highest|lowest|first|last|latest) (?:of|in|among))"
    r" (?:(?:the|all|its|their|each|every|\w+['’]s|\w+ed) ){0,3}\W?$"
)
_RELIES = (
    r"\b(?:based on|according to|depend\w*|from|us(?:e|ing)|given|read|look at|consult|consider\w*|check|if|when"
    r"|unless|(?:consistent|agrees?) with|match\w*|same as|equals?|than|(?:sum|total|count|number|average) of"
    r"|summar\w+|plus|minus|times|latest|most recent)\b(?:\W+\w+){0,4}\W*$"
)
_DISMISSED_BEFORE = (
    r"\b(?:see|instead|deprecated|either|both|one of|unlike|except|exclud\w+|opposed to|rather than|regardless"
    r"|independent\w*|(?:do not|don't|never|cannot|can't)|(?:used|needed|required) (?:\w+ )?(?:by|for|to|in|as)"
    r"|feeds?|drives?|determines|decides|informs?|supports?|supporting|justif\w+|overrides?|forces|enables"
    r"|affects|before \w+ing|basis (?:of|for)|leads? to|leading to|belongs? (?:in|to|under)|go(?:es)? (?:in|under))\b"
    r"(?![^,:]*\b(?:if|when|unless|based on)\b)[^:]*$|\bnot (?:\w+ ){0,3}\W?$"
)
_DISMISSED_AFTER = (
    r"[^,:]*\b(?:instead|(?:is|are|be) (?:\w+ )?(?:derived|computed|based|chosen|decided) (?:from|on) (?:this|it|these)"
    r"|(?:depends|relies) on (?:this|it|these))\b|\W?(?: \w+)? (?:must|may|should|will|can) ?(?:not )?be\b"
)


class Mention(NamedTuple):
    name: str
    quote: str
    """The words of the description around it."""


def words_of(name: str) -> tuple[str, ...]:
    """The same for `work_history`, `workHistory` and `Work History`."""
    return tuple(word.lower() for word in _WORD.findall(name))


class Siblings:
    """The names of one object's fields. Searching a text takes the same time however many there are."""

    def __init__(self, names: Iterable[str], collections: Collection[str]) -> None:
        """`collections` are the fields that hold a list or an object, as evidence usually does."""
        self._collections = collections
        self._names = {words: name for name in names if 0 < len(words := words_of(name)) <= _LONGEST_NAME}
        for words, name in list(self._names.items()):
            if len(words) > 1 and name in collections:
                self._names.setdefault((*words[:-1], words[-1].removesuffix("s")), name)
        self._lengths: dict[str, int] = {}
        for words in self._names:
            self._lengths[words[0]] = max(self._lengths.get(words[0], 0), len(words))

    def relied_on(self, text: str, owner: str) -> Iterator[Mention]:
        """The fields that `text`, a description of the field `owner`, needs."""
        own_words = set(words_of(owner))
        for words, start, end in self._occurrences(text):
            if self._names[words] == owner or set(words) == own_words:
                continue
            before = re.split(_CLAUSE_END, text[max(start - _CONTEXT, 0) : start])[-1]
            after = re.split(_CLAUSE_END, text[end : end + _CONTEXT])[0]
            if re.search(_JOINS_LEFT, before[-2:]) or re.match(_JOINS_RIGHT, after):
                continue
            is_meant = self._is_meant(words, before, text[start:end], after, echoes_owner=own_words.issuperset(words))
            if is_meant and not (re.search(_DISMISSED_BEFORE, before, re.I) or re.match(_DISMISSED_AFTER, after, re.I)):
                yield Mention(self._names[words], _quote(before, text[start:end], after))

    def _occurrences(self, text: str) -> Iterator[tuple[tuple[str, ...], int, int]]:
        """The longest name at each place, with where it starts and ends."""
        matches = list(_WORD.finditer(text))
        words = [match[0].lower() for match in matches]
        resume = 0
        for index in [index for index, word in enumerate(words) if word in self._lengths]:
            longest = min(self._lengths[words[index]], len(words) - index) if index >= resume else 0
            for stop in range(index + longest, index, -1):
                start, end = matches[index].start(), matches[stop - 1].end()
                if (found := tuple(words[index:stop])) in self._names and self._is_one_name(found, text[start:end]):
                    yield found, start, end
                    resume = stop
                    break

    def _is_one_name(self, words: tuple[str, ...], written: str) -> bool:
        return written == self._names[words] or re.sub(r"[\s_-]", "", written).isalnum()

    def _is_meant(self, words: tuple[str, ...], before: str, written: str, after: str, *, echoes_owner: bool) -> bool:
        name = self._names[words]
        is_collection = name in self._collections
        is_quoted = bool(before and after) and before[-1] in _QUOTES and after[0] in _QUOTES + ".["
        is_code = len(words) > 1 and not re.search(r"\s" if written == name else r"[\s-]", written)
        if is_quoted and written != name and not re.search(_RELIES, before, re.I):
            return False
        if is_code:
            return True
        if re.match(_NAMES_A_FIELD, after[is_quoted:]) and (is_quoted or not echoes_owner):
            return True
        if is_quoted or (len(words) > 1 and not echoes_owner):
            return is_collection or bool(re.search(_RELIES, before, re.I))
        return is_collection and name.lower() not in _INPUTS and bool(re.search(_DERIVES, before, re.I))


def _quote(before: str, written: str, after: str) -> str:
    left, right = re.findall(r"\S+\s*", before), re.findall(r"\s*\S+", after)
    return f"{'…' * (len(left) > 7)}{''.join(left[-7:])}{written}{''.join(right[:3])}{'…' * (len(right) > 3)}"
