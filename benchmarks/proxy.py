"""A call through the proxy beside a direct one, by the SDK's client, and the proxy's memory over 10,000 calls."""

from __future__ import annotations

import asyncio
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from timing import best_times, print_ratio

PROXY = [sys.executable, "-m", "schemaferry", "proxy", "--target", "gemini", "--"]
EXAMPLE = [sys.executable, str(Path(__file__).resolve().parents[1] / "examples" / "mcp" / "server.py")]
ROUTE = {"start": [51.1, 1.3], "cargo": {"tea": 3, "wool": 8}, "decks": 2}
ROUTE_ON_THE_WIRE = {
    "start": {"item_0": 51.1, "item_1": 1.3},
    "cargo": [{"key": "tea", "value": 3}, {"key": "wool", "value": 8}],
    "decks": "2",
}
CALLS, MANY_CALLS = 200, 10_000


def compare(server_name: str, server: list[str], tool: str, arguments: Any, on_the_wire: Any) -> None:
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(client_of(server)) as direct,
        portal.wrap_async_context_manager(client_of([*PROXY, *server])) as proxied,
    ):
        calls = [partial(proxied.call_tool, tool, on_the_wire), partial(direct.call_tool, tool, arguments)]
        ours, theirs = (portal.call(call) for call in calls)
        assert not ours.is_error and ours.content == theirs.content
        times = best_times(*(partial(portal.call, repeat, call) for call in calls), rounds=15, clock=time.perf_counter)
    print_ratio(f"{CALLS} proxied calls, {server_name}", times[0], "direct", times[1])


def client_of(command: list[str]) -> Client:
    return Client(StdioServerParameters(command=command[0], args=command[1:]))


async def repeat(call: Callable[[], Awaitable[object]]) -> None:
    for _ in range(CALLS):
        await call()


async def memory() -> None:
    """The SDK's client does not tell the id of its process, so this one writes the messages itself."""
    proxy = await asyncio.create_subprocess_exec(*PROXY, *EXAMPLE, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert proxy.stdin and proxy.stdout
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    sizes = {}
    for number in range(1, MANY_CALLS + 1):
        is_invalid = number % 100 == 0
        params = {"name": "plan_route", "arguments": ROUTE if is_invalid else ROUTE_ON_THE_WIRE, "_meta": meta}
        request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        proxy.stdin.write(json.dumps(request).encode() + b"\n")
        assert json.loads(await proxy.stdout.readline())["result"].get("isError", False) == is_invalid
        if number in (CALLS, MANY_CALLS):
            sizes[number] = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(proxy.pid)])) / 1024
    await proxy.communicate(b"\n")
    early, late = sizes.values()
    job = f"memory after {MANY_CALLS:,} calls, 1% invalid"
    print(f"{job:<44}{late / early:6.2f} × after {CALLS}  ({late:.1f} MiB, {early:.1f} MiB)")


if __name__ == "__main__":
    compare("Python server", EXAMPLE, "plan_route", ROUTE, ROUTE_ON_THE_WIRE)
    if everything := shutil.which("mcp-server-everything"):
        compare("server-everything", [everything], "get-sum", {"a": 2, "b": 3}, {"a": 2, "b": 3})
    else:
        print("mcp-server-everything is not on PATH, so it was not measured.")
    asyncio.run(memory())
