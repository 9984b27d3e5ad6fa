"""compile and adapt for Gemini over the public MCP tools, beside litellm's converter in the same process.

Nothing is kept between calls on either side. litellm changes its input, so its copies are made outside the timing.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from timing import best_times, print_ratio, public_lines

import schemaferry as sf

ROUNDS = 9


def litellm_converter() -> Callable[[Any], Any]:
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    from litellm.llms.vertex_ai.common_utils import _build_vertex_schema
    from litellm.utils import remove_additional_properties, remove_strict_from_schema

    return lambda schema: _build_vertex_schema(remove_strict_from_schema(remove_additional_properties(schema)))


def convert_all(convert: Callable[[Any], Any], sources: list[Any], refusal: type[Exception]) -> None:
    for source in sources:
        with suppress(refusal):
            convert(source)


def main() -> None:
    tools = [line["tool"] for line in public_lines("tools-mcp")]
    litellm = litellm_converter()
    copies = [json.loads(json.dumps([tool["inputSchema"] for tool in tools])) for _ in range(ROUNDS)]
    peer, compiling, adapting = best_times(
        lambda: convert_all(litellm, copies.pop(), Exception),
        lambda: convert_all(lambda tool: sf.compile(tool, "gemini", allow_lossy=True).output, tools, sf.Error),
        lambda: convert_all(lambda tool: sf.adapt(tool, "gemini").output, tools, sf.Error),
        rounds=ROUNDS,
    )
    print_ratio(f"compile, {len(tools):,} MCP tools", compiling, "litellm", peer)
    print_ratio(f"adapt, {len(tools):,} MCP tools", adapting, "litellm", peer)


if __name__ == "__main__":
    main()
