import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import schemaferry as sf

REFERENCE = (Path(__file__).resolve().parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
CALLS = dict(re.findall(r"^\| `sf\.(\w+)\((.*)\)` \|", REFERENCE, re.M))


def test_the_reference_names_the_public_surface_and_no_more():
    assert set(re.findall(r"`sf\.(\w+)", REFERENCE)) == set(sf.__all__)


@pytest.mark.parametrize("name", ["Audit", *(name for name in sf.__all__ if inspect.isfunction(getattr(sf, name)))])
def test_the_reference_has_each_parameter(name):
    documented = {part.partition("=")[0] for part in CALLS[name].split(", ")} - {"*"}
    assert documented == set(inspect.signature(getattr(sf, name)).parameters)


def test_no_submodule_takes_the_place_of_a_public_name():
    assert [name for name in sf.__all__ if inspect.ismodule(getattr(sf, name))] == []


def test_check_on_a_json_file_imports_no_heavy_library(folder):
    script = "import sys; from schemaferry.cli import run; run(['check', 'a.json']); print(*sys.modules)"
    folder("a.json", {"type": "object", "properties": {"id": {"type": "string"}}})
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True).stdout
    assert "schemaferry.lint.check" in printed.split()
    assert {"rich", "ruamel", "httpx2", "jinja2", "mcp", "pydantic", "jsonschema_rs"}.isdisjoint(printed.split())
