"""A server on the SDK: on standard input and output, or over HTTP on the socket whose descriptor is the argument."""

import os
import socket
import sys
import warnings
from typing import Annotated, Literal

import anyio
from mcp import types
from mcp.server.mcpserver import Context, Elicit, ListRoots, MCPServer, Resolve, Sample
from pydantic import BaseModel, Field

# Logging, sampling and roots are deprecated, and must pass through all the same.
warnings.simplefilter("ignore")
server = MCPServer("test", instructions="Mind the gap.", log_level="CRITICAL")
cancellations = anyio.Semaphore(0)


class Consent(BaseModel):
    word: str


@server.tool("2 load", title="Load", annotations=types.ToolAnnotations(read_only_hint=True), meta={"x/y": 1})
def load(at: tuple[int, int], cargo: dict[str, int], deck: Literal[1, 2]) -> str:
    return repr((at, cargo, deck))


@server.tool()
def route(zone: Annotated[Literal[7, 8], Field(json_schema_extra={"x-mcp-header": "Zone"})]) -> int:
    return zone


@server.tool()
async def work(context: Context, forever: bool = False) -> str:
    await context.info("started")
    try:
        await context.report_progress(1, 2, "half")
        await anyio.sleep(3600 if forever else 0)
    except anyio.get_cancelled_exc_class():
        cancellations.release()
        raise
    return "done"


@server.tool()
async def await_cancellation() -> str:
    await cancellations.acquire()
    return "cancelled"


def consent() -> Elicit[Consent]:
    return Elicit("May I?", Consent)


def sample() -> Sample:
    return Sample([types.SamplingMessage(role="user", content=types.TextContent(text="Hello"))], max_tokens=5)


def roots() -> ListRoots:
    return ListRoots()


@server.tool()
def ask_back(
    said: Annotated[Consent, Resolve(consent)],
    sampled: Annotated[types.CreateMessageResult, Resolve(sample)],
    listed: Annotated[types.ListRootsResult, Resolve(roots)],
) -> str:
    return f"{said.word} {sampled.content.text} {listed.roots[0].uri}"


@server.tool()
async def grow(name: str, context: Context) -> None:
    server.add_tool(load, name)
    await context.notify_tools_changed()
    await context.session.send_tool_list_changed()


@server.tool()
def crash() -> None:
    os._exit(9)


@server.resource("test://tides")
def tides() -> str:
    return "high"


@server.prompt()
def greet(who: str) -> str:
    return f"Greet {who}."


def serve_http(descriptor):
    import uvicorn
    from starlette.responses import PlainTextResponse

    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        is_allowed = scope["type"] != "http" or (b"authorization", b"Bearer sesame") in scope["headers"]
        await (app if is_allowed else PlainTextResponse("No.", 401))(scope, receive, send)

    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([socket.socket(fileno=descriptor)])


if sys.argv[1:]:
    serve_http(int(sys.argv[1]))
else:
    server.run()
