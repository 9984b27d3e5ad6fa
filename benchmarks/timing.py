"""Times our work beside a peer's in one run. Only the ratio means anything on another machine."""

from __future__ import annotations

import gc
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def public_lines(name: str) -> list[Any]:
    path = DATA / f"{name}.jsonl"
    if not path.is_file():
        raise SystemExit(f"This benchmark needs the public data, and there is no {path}.")
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def best_times(
    *contenders: Callable[[], object], rounds: int = 7, clock: Callable[[], float] = time.process_time
) -> list[float]:
    """The best of `rounds` for each. They take turns, so that a busy spell of the machine hits them alike."""
    best = [float("inf")] * len(contenders)
    for _ in range(rounds):
        for index, contender in enumerate(contenders):
            gc.collect()
            start = clock()
            contender()
            best[index] = min(best[index], clock() - start)
    return best


def print_ratio(job: str, ours: float, peer_name: str, peer: float) -> None:
    print(f"{job:<44}{ours / peer:6.2f} × {peer_name}  ({ours * 1000:,.1f} ms, {peer * 1000:,.1f} ms)", flush=True)
