import io
import json
import subprocess
import sys

import pytest

from schemaferry.sources.loading import gather

TOOL = {"name": "a", "inputSchema": {"type": "object"}}
MODULE = """
from dataclasses import dataclass
print("noise")

@dataclass
class Order:
    id: int

def ping(host: str): ...

Orders = list[Order]
TOOLS = [ping, 3]
"""


@pytest.fixture
def pipe(monkeypatch):
    return lambda text: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


@pytest.fixture
def shop(write, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    write("shop_models.py", MODULE)
    write("shop_exits.py", "raise SystemExit(3)")
    yield
    sys.modules.pop("shop_models", None)


@pytest.mark.parametrize(
    ("text", "name"), [(json.dumps(TOOL), "a"), ("type: string\ntitle: T", "T"), ('{"type": "string"}', "response")]
)
def test_standard_input(pipe, text, name):
    pipe(text)
    assert [(each.name, each.file) for each in gather(["-", "-"]).definitions] == [(name, "<stdin>")]


def test_standard_input_has_no_neighbours(write, pipe):
    pipe(json.dumps({"$ref": write("id.json", {})}))
    assert "itself a file" in gather(["-"]).problems[0].message


def test_same_file_twice_is_read_once(write):
    loaded = gather([write("s/a.json", TOOL), "./s/../s/a.json", "s"])
    assert (len(loaded.definitions), loaded.problems) == (1, [])


def test_duplicate_name_across_files(write):
    [problem] = gather([write("b.json", TOOL), write("a.json", TOOL)]).problems
    assert str(problem) == "a.json:2:3: name: duplicate tool name `a`; it is first at b.json:2"


def test_name_and_kind(write):
    [tool] = gather([write("s.json", {"type": "object", "description": "d"})], kind="tool", name="n").definitions
    assert (tool.kind, tool.name, tool.description) == ("tool", "n", "d")
    assert "one source only" in gather(["s.json", write("a.json", TOOL)], kind="tool", name="n").problems[0].message


def test_python_objects(shop, capsys):
    loaded = gather(["shop_models:Order", "shop_models:Orders", "shop_models:TOOLS"])
    assert [(each.name, each.kind, each.file) for each in loaded.definitions] == [
        ("Order", "response", "shop_models:Order"),
        ("Orders", "response", "shop_models:Orders"),
        ("ping", "tool", "shop_models:TOOLS"),
    ]
    assert [(problem.file, problem.path) for problem in loaded.problems] == [("shop_models:TOOLS", "[1]")]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("argument", "cause"),
    [("shop_absent:A", "No module"), ("shop_models:Absent", "no attribute"), ("shop_exits:A", "SystemExit")],
)
def test_import_failure(shop, argument, cause):
    [problem] = gather([argument]).problems
    assert problem.file == argument
    assert cause in problem.message


def test_json_needs_no_heavy_library_and_a_type_asks_for_pydantic(write):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["pydantic", "ruamel", "docstring_parser"]))
from schemaferry.sources.loading import gather
loaded = gather([{write("a.json", TOOL)!r}, "fractions:Fraction"])
print(loaded.definitions[0].locate(()).line, loaded.problems[0].message)
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.startswith("3 a Python type or function as a source needs Pydantic")
