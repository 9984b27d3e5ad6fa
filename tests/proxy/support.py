import json
import subprocess
import sys
import time
from pathlib import Path

import schemaferry as sf

PROXY = [sys.executable, "-m", "schemaferry", "proxy", "--target", "gemini"]
SDK_SERVER = [sys.executable, str(Path(__file__).with_name("sdk_server.py"))]
TOKEN = "Authorization: Bearer sesame"


def tool(name, /, **properties):
    return {"name": name, "inputSchema": {"type": "object", "properties": properties, "required": [*properties]}}


def renamed(name):
    return sf.adapt(tool(name), "gemini").name


def raw_server(folder, **script):
    """The command of raw_server.py, which says what a script can hold."""
    path = folder / "script.json"
    path.write_text(json.dumps(script))
    return [sys.executable, str(Path(__file__).with_name("raw_server.py")), str(path)]


def recorded_processes(folder):
    path = folder / "script.pids"
    wait_until(lambda: path.exists() and path.read_text().endswith("\n"))
    return path.read_text().split()


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)
