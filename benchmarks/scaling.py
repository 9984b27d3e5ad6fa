"""What ten times the tools, properties or enum values costs. Each peer is our own time on a tenth of the input."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from timing import best_times, print_ratio

import schemaferry as sf

FIELDS = ({"type": "string", "description": "Some text."}, {"type": ["integer", "null"], "minimum": 0})


def tool(name: str, properties: dict[str, Any]) -> dict[str, Any]:
    schema = {"type": "object", "properties": properties, "required": list(properties)[::2]}
    return {"name": name, "description": "A tool.", "inputSchema": schema}


def fields(count: int) -> dict[str, Any]:
    return {f"field_{number}": dict(FIELDS[number % 2]) for number in range(count)}


# The smaller sizes are already past Gemini's budgets, so both sizes take the same steps.
INPUTS: dict[str, tuple[int, Callable[[int], list[Any]]]] = {
    "tools": (200, lambda count: [tool(f"tool_{number}", fields(6)) for number in range(count)]),
    "properties": (1_000, lambda count: [tool("wide", fields(count))]),
    "enum values": (5_000, lambda count: [tool("long", {"code": {"enum": [f"v{number}" for number in range(count)]}})]),
}
JOBS: dict[str, Callable[[list[Any]], object]] = {
    "check": lambda tools: sf.check(tools).diagnostics,
    "compile": lambda tools: [sf.compile(each, "gemini", allow_lossy=True).transformations for each in tools],
    "adapt": lambda tools: [sf.adapt(each, "gemini").output for each in tools],
}


def measure(job: str, grown: str) -> None:
    count, build = INPUTS[grown]
    small, large = build(count), build(count * 10)
    # The best of some short runs is luckier than the best of some long ones, so both sides run for about as long.
    tenths, whole = best_times(
        lambda: [JOBS[job](small) and None for _ in range(10)], lambda: JOBS[job](large), rounds=15
    )
    print_ratio(f"{job}, {count * 10:,} {grown}", whole, f"{count:,}", tenths / 10)


if __name__ == "__main__":
    for each_job in JOBS:
        for each_input in INPUTS:
            measure(each_job, each_input)
