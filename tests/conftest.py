import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from schemaferry.cli import run

SHARED = Path(__file__).resolve().parents[2] / "shared"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def shared():
    """The folder of public data, which is not part of the project."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the public data is not in ../shared")
    return SHARED


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory. Call it to write a file there: text as it is, anything else as JSON."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2), encoding="utf-8")
        return name

    return write


@pytest.fixture
def cli(folder, capsys):
    """Runs the command in that directory: in this process, or in its own if there is standard input to give."""

    def invoke(*arguments, stdin=None):
        words = [str(argument) for argument in arguments]
        if stdin is None:
            status = run(words)
            return Outcome(status, *capsys.readouterr())
        data = stdin.encode() if isinstance(stdin, str) else stdin
        done = subprocess.run(
            [sys.executable, "-m", "schemaferry", *words], input=data, capture_output=True, timeout=120
        )
        return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())

    return invoke
