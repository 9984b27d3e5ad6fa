"""Which words put a message in which family. The first sign that fits decides, so the order is part of the meaning.

Patterns run on `Message.words`. They match whole words, and `~` stands for up to eight other words.
"""

from __future__ import annotations

import re
from functools import cache

from . import families as f
from .families import Family

_GAP = r" (?:[^ ]++ ){0,8}?"


class Sign:
    """Fits when each of the patterns is found, and `unless` is not."""

    def __init__(self, family: Family, *patterns: str, unless: str | None = None) -> None:
        self.family = family
        self._patterns = patterns
        self._unless = unless

    def fits(self, words: str) -> bool:
        found = all(_compiled(pattern).search(words) for pattern in self._patterns)
        return found and not (self._unless and _compiled(self._unless).search(words))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    alternatives = re.sub(r"\s*\n\s*", "|", pattern.strip())
    return re.compile(f" (?:{alternatives.replace(' ~ ', _GAP)}) ")


_SCHEMA = r"""
    §schema|§keyword|schemas?|function ?declarations?|grammar
    (?:any|one|all) of (?:is|are|at|in|must|not|keyword)|additional properties|prefix items|unique items|defs
"""
_NOT_TAKEN = r"""
    invalid|unsupported|not|cannot|can t|doesn t|didn t|isn t|must|should|only|missing|unknown|unrecognized|unable
    failed|malformed|illegal|requires?|expected|duplicate|unresolved|extraneous|incompatible|rejected|§400|§422
"""
_REFUSED = r"""
    §4(?:00|05|06|09|13|14|15|22|24)|bad request|invalid (?:argument|request)|validation exception
    failed precondition|unprocessable
"""
_LIMITED = r"§429|quotas?|limits?|limited|ratelimit|throttl\w+|resource exhausted|too many|allowance"
_SHORT_TERM = (
    r"per ?(?:min|minute|sec|second)|[rt]pm|[io]tpm|qp[sm]|rps|concurren\w+|(?:requests|tokens) (?:min|minute)"
)
_FROM_AN_ANSWER = r"""
    tool use failed|tool call validation failed|failed to (?:generate|validate) json|json validate failed
    malformed (?:function call|response|model output|tool use)|schema enforcement failed|answer error|the answer is
    (?:response|output|answer|completion|arguments|json) ~ (?:did|does|do) not (?:match|conform to) ~ schema
    output parser exception|no object generated|length finish reason|invalid sequence as part of tool use
"""

SIGNS = (
    Sign(
        f.NOT_ENFORCED,
        r"""
        is not one of|not (?:in|among|part of) (?:the )?(?:enum|vocabulary|allowed values)|out of vocabulary
        invalid enum value|type (?:enum|literal error)
        """,
        unless=rf"{_REFUSED}|§schema|for (?:schema|tool|generate content config|function declaration)",
    ),
    Sign(f.BAD_ANSWER, _FROM_AN_ANSWER),
    Sign(f.THROTTLED, r"(?:schema|grammar) compilations? ~ (?:rate )?limit", r"§429|rate limit"),
    Sign(
        f.SCHEMA_OVER_LIMIT,
        r"""
        too many states|too much branching|constraint ~ too (?:tall|big|large)|nesting depth|levels of nesting
        (?:schemas?|grammar) (?:\w+ ){0,3}too (?:complex|large|big|deep|deeply|long|many)
        too many (?:strict |optional |total )?(?:tools|functions|function declarations|enum|properties)
        (?:at most|more than|maximum(?: of)?|limit of|up to) \d+ (?:\w+ )?(?:tools|functions?|enum)
        (?:tools|functions) (?:array too long|maximum number of items|must have ~ (?:at most|less than))
        (?:maximum|max) (?:number of |allowed )?(?:tools|functions)|number of (?:tools|functions) ~ exceeds?
        grammar compilation timed out|repetitions exceeds
        """,
    ),
    Sign(
        f.SCHEMA_OVER_LIMIT,
        _SCHEMA,
        r"""
        too (?:complex|deep|deeply)|(?:maximum|max) (?:\w+ )?(?:depth|nesting)|total (?:\w+ ){0,3}(?:length|size) ~ exceeds?
        too many (?!requests|tokens)\w+|(?:properties|parameters|values) ~ (?:exceeds?|limit of)
        """,
    ),
    Sign(f.GRAMMAR_FAILED, r"(?:failed to (?:parse|compile|build)|error parsing) grammar"),
    Sign(
        f.REQUEST_REJECTED,
        r"""
        response mime type ~ (?:unsupported|not supported)|must contain the word|(?:json|function calling) ~ not enabled
        (?:not|doesn t) support (?:tools|tool use|tool calling|function calling|structured outputs?|response format)
        (?:json schema|response format|structured outputs?) (?:is |are )?not supported (?:with|by|for|on) ~ models?
        response format type is unavailable|no endpoints found that
        """,
    ),
    Sign(
        f.SCHEMA_REFUSED_LOCALLY,
        r"""
        validation errors? for (?:schema|function declaration|tool)|unknown field for schema|source error
        validation errors? for generate content (?:config|parameters) ~ (?:§schema|response schema|tools)
        protocol message schema has no|(?:cannot|unable to) generate ~ schema|failed to parse the parameter
        (?:additional properties|default value|any of|§keyword) ~ not supported ~ gemini (?:developer )?api
        unsupported schema type|invalid for json schema|zod field|is not strict|strict (?:json )?schema is enabled
        additional properties should not be set
        """,
        unless=r"§400",
    ),
    Sign(f.SCHEMA_REJECTED, r"§schema", unless=r"§(?:401|403|429)"),
    Sign(
        f.SCHEMA_REJECTED,
        r"""
        invalid (?:\w+ ){0,2}schema|schema (?:is invalid|conversion failed)|invalid function (?:parameters|name)
        duplicate (?:function|tool)(?! call| use| result)|(?:tool|function) names must be unique|ref loops?
        """,
        unless=r"§request",
    ),
    Sign(
        f.BALANCE_SPENT,
        r"""
        insufficient (?:quota|credits?|balance|funds)|(?:credit )?balance (?:is )?(?:too low|exhausted)|§402
        (?:spend|spending|billing|hard) (?:limit|cap)|credits? ~ (?:depleted|exhausted)|(?:out of|more) credits
        billing (?:error|not active|disabled)|(?:enable|requires) billing|payment required|budget ~ exceeded
        """,
        unless=r"rate limit (?:reached|exceeded)",
    ),
    Sign(
        f.BAD_CREDENTIALS,
        r"""
        (?:api ?key|token|credentials?|subscription key) (?:\w+ ){0,5}(?:invalid|not valid|expired|revoked|leaked)
        (?:api ?key|credentials?) (?:\w+ ){0,3}(?:missing|not found|not set|required|must be set)
        (?:invalid|incorrect|missing|expired|no|wrong|bad) (?:\w+ ){0,2}(?:api ?key|credentials?|authentication)
        (?:invalid|missing|expired) (?:access|bearer|security|auth|subscription) (?:token|key)|invalid grant
        unauthenticated|unauthori[sz]ed|authentication (?:error|failed)|§401|unrecognized client|expired token
        (?:locate|load|resolve|find) ~ (?:credentials|authentication)|provide an api key|invalid signature
        """,
    ),
    Sign(f.REQUEST_OVER_QUOTA, r"request too large", _SHORT_TERM),
    Sign(
        f.TOO_MANY_TOKENS,
        r"""
        context (?:length|window|size|limit) ~ (?:exceeded|exceeds|is \d+|is only)|(?:maximum|max) context
        exceeds? ~ context|(?:prompt|input) (?:is )?too long|input token count ~ exceeds?|too many input tokens
        (?:input|prompt) (?:tokens?|length) ~ exceeds?|maximum prompt length|reduce the length of the (?:messages|prompt)
        """,
        unless=_SHORT_TERM,
    ),
    Sign(f.BALANCE_SPENT, r"quota", r"(?:limit|quota value|quota limit value) 0"),
    Sign(f.LONG_QUOTA, _LIMITED, r"per ?(?:day|week|month)|daily|weekly|monthly|[rt]pd|usage limits?"),
    Sign(f.THROTTLED, _LIMITED, _SHORT_TERM),
    Sign(
        f.OVERLOADED,
        r"""
        overloaded|high (?:demand|load|traffic)|§529|(?:no|at|over|insufficient|out of) capacity|capacity exhausted
        capacity exceeded|loading model|model (?:is )?(?:not ready|loading)|server (?:is )?busy|rate limited upstream
        """,
    ),
    Sign(f.THROTTLED, r"exceeded your current quota", r"retry (?:in|delay)"),
    Sign(f.BALANCE_SPENT, r"exceeded your current quota"),
    Sign(
        f.THROTTLED,
        r"rate ?limit(?:s|ed)?(?! error| exception)|throttl\w+|too many tokens|slow down|rate exceeded",
        unless=r"resource (?:has been )?exhausted",
    ),
    Sign(
        f.SOME_QUOTA,
        r"quota ~ (?:exceeded|exhausted|reached)|(?:exceeded|exhausted) (?:\w+ ){0,2}(?<!check )quota",
        unless="check quota",
    ),
    Sign(
        f.NO_SUCH_MODEL,
        r"""
        (?:models?|deployment) ~ (?:not found|does not exist|no longer available|decommissioned|deprecated|retired)
        (?:unknown|invalid|unsupported|no such|not a valid) model|model identifier is invalid|not found error ~ model
        no endpoints found|model ~ end of (?:its )?life
        """,
    ),
    Sign(f.REQUEST_REJECTED, r"(?:location|country|region|territory) (?:is )?not supported|content (?:filter|policy)"),
    Sign(f.NOT_PERMITTED, r"§403|permission (?:denied|error)|access denied|forbidden|not authorized to"),
    Sign(f.SCHEMA_REJECTED, _SCHEMA, _NOT_TAKEN, unless=r"§request|§429|§50[234]"),
    Sign(f.REQUEST_REJECTED, r"§request|thought signature|function response|tool (?:result|use) (?:ids?|blocks?)"),
    Sign(f.OPAQUE_REJECTION, r"request contains an invalid argument"),
    Sign(f.REQUEST_REJECTED, r"(?:unknown|unsupported|unrecognized|missing required) (?:parameter|request argument)"),
    Sign(f.BARE_400, _REFUSED),
    Sign(f.CIRCUIT_OPEN, r"circuit ~ (?:open|opened|tripped)|open circuit"),
    Sign(
        f.EXHAUSTED,
        r"(?:providers?|keys|models|accounts) (?:\w+ )?exhausted|all ~ (?:exhausted|failed)|no (?:healthy )?deployments",
    ),
    Sign(f.BARE_404, r"§404|not found error"),
    Sign(f.BARE_429, r"§429|resource (?:has been )?exhausted|too many requests|rate limit (?:error|exception)"),
    Sign(f.OVERLOADED, r"§503|service (?:is )?(?:currently |temporarily )?unavailable"),
    Sign(f.UNTRUSTED_CERTIFICATE, r"certificate ~ (?:failed|expired)|self signed certificate|local issuer"),
    Sign(
        f.CONNECTION_FAILED,
        r"""
        connect(?:ion)? (?:\w+ )?(?:error|reset|refused|aborted|closed|failed|lost)|disconnected|timed out|timeout
        econn\w+|etimedout|enotfound|eai again|socket hang up|fetch failed|broken pipe|name resolution|getaddrinfo
        (?:read|write|protocol|network|proxy|ssl) error|unexpected eof|incomplete (?:chunked )?read|§408
        """,
        unless=r"§504",
    ),
    Sign(f.SERVER_ERROR, r"§5\d\d|internal (?:server )?error|server error|bad gateway|deadline exceeded"),
    Sign(f.EXHAUSTED, r"(?:retries|attempts) (?:exhausted|exceeded)|retry error|giving up"),
)


def family_of(words: str) -> Family:
    return next((sign.family for sign in SIGNS if sign.fits(words)), f.UNRECOGNISED)
