import shlex
import socket
import subprocess

import pytest
from diffing.shapes import INTEGER, NUMBER, record, tool
from proxy.support import SDK_SERVER, TOKEN, raw_server

NARROW, WIDE = (tool("a", record("n", n=each)) for each in (INTEGER, NUMBER))


@pytest.fixture
def server(tmp_path_factory):
    return lambda *tools: shlex.join(raw_server(tmp_path_factory.mktemp("server"), pages=[{"tools": tools}]))


def found(cli, *arguments):
    done = cli("diff", "--format", "json", *arguments)
    return done.status, [(each["toolName"], each["code"]) for each in done.json["changes"]]


def test_a_server_is_the_side_in_whose_place_it_stands(cli, folder, server):
    file, narrow = folder("a.json", WIDE), server(NARROW)
    assert found(cli, file, "--mcp", narrow) == (1, [("a", "type-narrowed")])
    assert found(cli, "--mcp", narrow, file) == found(cli, f"--mcp={narrow}", file) == (0, [("a", "type-widened")])
    assert found(cli, "--mcp", server(WIDE), "--mcp", narrow) == (1, [("a", "type-narrowed")])


def test_a_bad_tool_costs_only_itself(cli, folder, server):
    file = folder("tools.json", [WIDE, tool("bad"), tool("gone")])
    served = server(NARROW, tool("bad", record(n={"type": "text"})))
    assert found(cli, file, "--mcp", served) == (2, [("a", "type-narrowed"), ("gone", "tool-removed")])


def test_a_server_that_fails_has_not_lost_its_tools(cli, folder):
    done = cli("diff", folder("a.json", WIDE), "--mcp", "no-such-server")
    assert (done.status, done.out) == (2, "") and "cannot be started" in done.err


def test_a_url_is_a_side(cli, folder, monkeypatch):
    monkeypatch.setenv("SCHEMAFERRY_MCP_HEADERS", TOKEN)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        with subprocess.Popen([*SDK_SERVER, str(listener.fileno())], pass_fds=[listener.fileno()]) as process:
            try:
                status, changes = found(cli, url, folder("none.json", []))
            finally:
                process.kill()
    assert status == 1 and ("route", "tool-removed") in changes
