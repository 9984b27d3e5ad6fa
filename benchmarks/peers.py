"""What the frameworks' converters and ours make of the public schemas, for Gemini's `Schema`.

The judge is the one that comes with the public data, and shares no code with any of them. The peers get its rules for
a tool, which allow an object without properties; we get the stricter ones for a response schema.

accepted  schemas whose wire meets the provider's known rules
carried   valid instances that the model could write under that wire
silent    schemas whose wire admits an invalid instance, with no warning or log line of any kind
"""

from __future__ import annotations

import copy
import json
import logging
import signal
import sys
import warnings
from collections.abc import Callable
from logging.handlers import BufferingHandler
from typing import Any

from convert import litellm_converter
from timing import DATA

sys.path.append(str(DATA.parent / "tools"))
import scoreboard
import wire_rules

SCHEMAS = DATA / "schemas.jsonl"
SECONDS_EACH = 2


def converters() -> dict[str, Callable[[Any], Any]]:
    from google.adk.tools._gemini_schema_util import _to_gemini_schema
    from langchain_google_genai._function_utils import _dict_to_genai_schema
    from pydantic_ai.realtime.google import _schema_from_json_schema

    def dumped(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return lambda schema: convert(schema).model_dump(mode="json", by_alias=True, exclude_none=True)

    return {
        "litellm": litellm_converter(),
        "google-adk": dumped(_to_gemini_schema),
        "langchain-google-genai": dumped(_dict_to_genai_schema),
        "pydantic-ai": dumped(_schema_from_json_schema),
    }


def as_the_server_reads(node: Any) -> Any:
    """Gemini takes types in either case and counts quoted or not, but the judge knows one spelling."""
    if not isinstance(node, dict):
        return node
    spell: dict[str, Callable[[Any], Any]] = {
        "type": lambda name: name.upper() if isinstance(name, str) else name,
        "items": as_the_server_reads,
        "anyOf": lambda branches: [as_the_server_reads(each) for each in branches],
        "properties": lambda fields: {name: as_the_server_reads(each) for name, each in fields.items()},
        **dict.fromkeys(wire_rules.INT64_FIELDS, str),
    }
    return {key: spell[key](value) if key in spell else value for key, value in node.items()}


def attempt(convert: Callable[[Any], Any], schema: Any, log: BufferingHandler) -> tuple[Any, bool]:
    """The wire, or None, and whether anything was said."""
    log.flush()
    signal.alarm(SECONDS_EACH)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        try:
            wire = as_the_server_reads(json.loads(json.dumps(convert(copy.deepcopy(schema)))))
        except Exception:
            wire = None
        signal.alarm(0)
    return None if wire_rules.refusals("gemini", wire, tool_name="tool") else wire, bool(said or log.buffer)


def score(convert: Callable[[Any], Any], log: BufferingHandler) -> Any:
    tally = scoreboard.Score()
    for case in scoreboard.read_cases(SCHEMAS):
        wire, has_warned = attempt(convert, case.schema, log)
        readings = [scoreboard.validator(wire_rules.as_json_schema("gemini", wire, closed)) for closed in (False, True)]
        is_accepted = wire is not None and all(readings)
        tally.share("accepted", is_accepted)
        tally.share("carried", sum(map(readings[1].is_valid, case.valid)) if is_accepted else 0, len(case.valid))
        if is_accepted and not has_warned and any(map(readings[1].is_valid, case.invalid)):
            tally.miss("silent", case, "")
    return tally


def give_up(*_: object) -> None:
    raise TimeoutError


def print_row(name: str, tally: Any) -> None:
    shares = "".join(f"{metric} {tally.percent(metric):5.1f}%  " for metric in ("accepted", "carried"))
    print(f"{name:<24}{shares}silent {tally.faults('silent')} of {tally.tries['accepted']}", flush=True)


def main() -> None:
    peers = converters()
    signal.signal(signal.SIGALRM, give_up)
    log = BufferingHandler(sys.maxsize)
    log.setLevel(logging.WARNING)
    logging.getLogger().handlers = [log]
    print_row("schemaferry adapt", scoreboard.run("adapt", "gemini", SCHEMAS))
    for name, convert in peers.items():
        print_row(name, score(convert, log))


if __name__ == "__main__":
    main()
