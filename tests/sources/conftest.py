import json

import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes text, bytes or a JSON value under a fresh working directory, and gives the name back."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=2)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    return write
