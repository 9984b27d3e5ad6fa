import socket
import subprocess
from pathlib import Path

import pytest
from proxy.support import SDK_SERVER


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def url():
    """Of the SDK's server on loopback, which wants `Authorization: Bearer sesame`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = subprocess.Popen([*SDK_SERVER, str(listener.fileno())], pass_fds=[listener.fileno()])
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.kill()
        server.wait()


@pytest.fixture
def closed_host():
    """A port of our own, on which nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture
def example():
    return Path(__file__).parents[2] / "examples" / "mcp" / "server.py"
