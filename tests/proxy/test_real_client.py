"""The SDK's client, through the proxy, to servers on the Python and the TypeScript SDK."""

import shutil
from collections import defaultdict
from contextlib import asynccontextmanager
from uuid import uuid4

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from proxy.support import PROXY, SDK_SERVER, renamed

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:.*deprecated")]

LOAD = {"at": {"item_0": 1, "item_1": 2}, "cargo": [{"key": "tea", "value": 3}], "deck": "2"}
LOADED = "((1, 2), {'tea': 3}, 2)"


class Heard:
    """What reached the client's callbacks."""

    def __init__(self):
        self.progress, self.logs = [], []
        self.events = defaultdict(anyio.Event)

    async def on_progress(self, *report):
        self.progress.append(report)
        self.events["progress"].set()

    async def on_log(self, params):
        self.logs.append(params.data)

    async def on_message(self, message):
        self.events[getattr(message, "method", None)].set()


async def consent(context, params):
    return types.ElicitResult(action="accept", content={"word": "yes", "name": "yes"})


async def sample(context, params):
    return types.CreateMessageResult(role="assistant", content=types.TextContent(text="ahoy"), model="none")


async def roots(context):
    return types.ListRootsResult(roots=[types.Root(uri="file:///quay")])


@asynccontextmanager
async def connected(command, mode, heard):
    server = StdioServerParameters(command=command[0], args=command[1:], env={"WORD": "sesame"})
    callbacks = {"elicitation_callback": consent, "sampling_callback": sample, "list_roots_callback": roots}
    listeners = {"logging_callback": heard.on_log, "message_handler": heard.on_message, "log_level": "info"}
    with anyio.fail_after(120):
        async with Client(server, mode=mode, cache=None, **callbacks, **listeners) as client:
            yield client


def text(result):
    return result.content[0].text


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_whole_session(transport, mode, request):
    if transport == "stdio":
        server = ["--", *SDK_SERVER]
    else:
        server = ["--url", request.getfixturevalue("url"), "--header", "Authorization: Bearer ${WORD}"]
    heard = Heard()
    async with connected([*PROXY, *server], mode, heard) as client:
        assert (client.protocol_version == "2026-07-28") == (mode != "legacy")
        await calls_are_decoded(client)
        await the_rest_passes_through(client, heard)
        await cancellation_reaches_the_server(client)
        await a_new_tool_works_unlisted(client, heard, mode)


async def calls_are_decoded(client):
    assert text(await client.call_tool("route", {"zone": "7"})) == "7"
    listed = (await client.list_tools()).tools[0]
    assert (listed.name, listed.title, listed.meta) == (renamed("2 load"), "Load", {"x/y": 1})
    assert listed.annotations.read_only_hint and listed.output_schema["required"] == ["result"]
    assert (await client.call_tool(listed.name, LOAD)).structured_content == {"result": LOADED}
    refused = await client.call_tool(listed.name, LOAD | {"deck": "9"})
    assert refused.is_error and "$.deck" in text(refused)


async def the_rest_passes_through(client, heard):
    assert text(await client.call_tool("work", progress_callback=heard.on_progress)) == "done"
    assert text(await client.call_tool("ask_back")) == "yes ahoy file:///quay"
    assert (await client.read_resource("test://tides")).contents[0].text == "high"
    assert (await client.get_prompt("greet", {"who": "Zoë"})).messages[0].content.text == "Greet Zoë."
    assert (heard.progress, heard.logs) == ([(1, 2, "half")], ["started"])


async def cancellation_reaches_the_server(client):
    heard = Heard()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(client.call_tool, "work", {"forever": True}, None, heard.on_progress)
        await heard.events["progress"].wait()
        tasks.cancel_scope.cancel()
    assert text(await client.call_tool("await_cancellation")) == "cancelled"


async def a_new_tool_works_unlisted(client, heard, mode):
    name = f"new_{uuid4().hex}"
    if mode == "legacy":
        await client.call_tool("grow", {"name": name})
        await heard.events["notifications/tools/list_changed"].wait()
    else:
        async with client.listen(tools_list_changed=True) as changes:
            await client.call_tool("grow", {"name": name})
            await anext(aiter(changes))
    assert text(await client.call_tool(name, LOAD)) == LOADED


async def test_a_call_fails_clearly_when_the_server_dies():
    async with connected([*PROXY, *SDK_SERVER], "auto", Heard()) as client:
        with pytest.raises(MCPError, match="The MCP server exited with status 9"):
            await client.call_tool("crash")


async def test_a_published_server():
    if not (program := shutil.which("mcp-server-everything")):
        pytest.skip("mcp-server-everything is not on PATH; npm's @modelcontextprotocol/server-everything has it")
    heard = Heard()
    async with connected([program], "auto", Heard()) as direct, connected([*PROXY, program], "auto", heard) as proxied:
        assert proxied.server_info == direct.server_info and proxied.instructions == direct.instructions
        for name, arguments in [
            ("get-sum", {"a": 2, "b": 3.5}),
            ("get-tiny-image", {}),
            ("get-structured-content", {"location": "Chicago"}),
            ("trigger-sampling-request", {"prompt": "Hello"}),
            ("get-roots-list", {}),
        ]:
            result = await proxied.call_tool(name, arguments)
            assert not result.is_error and result == await direct.call_tool(name, arguments)
        ours, theirs = [(await client.list_tools()).tools for client in (proxied, direct)]
        assert [each.model_dump(exclude={"input_schema"}) for each in ours] == [
            each.model_dump(exclude={"input_schema"}) for each in theirs
        ]
        assert any("$schema" in each.input_schema for each in theirs)
        assert not any("$schema" in each.input_schema for each in ours)
        assert await proxied.list_prompts() == await direct.list_prompts()
        assert await proxied.list_resources() == await direct.list_resources()
        await proxied.call_tool(
            "trigger-long-running-operation", {"duration": 0.1, "steps": 2}, None, heard.on_progress
        )
        assert heard.progress[0] == (1, 2, None)
        assert "$.a" in text(await proxied.call_tool("get-sum", {"a": "two", "b": 3}))
