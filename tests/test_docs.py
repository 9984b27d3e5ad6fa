"""Runs the manual. `python` blocks of a page run as one script; in `console` blocks each `$` line is run and its
output compared, with `...` standing for anything. Fragments that cannot run here are fenced `py`, `sh` or `text`."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES = [page for page in PAGES if page.exists()]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"), re.S | re.M)


def pages_with(language):
    return [pytest.param(page, id=str(page.relative_to(ROOT))) for page in PAGES if blocks(page, language)]


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = {name: value for name, value in os.environ.items() if not re.search("KEY|TOKEN|SCHEMA", name)}
    # The pages only dry-run a probe. Should one ever send, it goes nowhere.
    environment |= {f"SCHEMAFERRY_{id}_BASE_URL": "http://127.0.0.1:9" for id in ("OPENAI", "ANTHROPIC", "GEMINI")}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), environment["PATH"]])

    def in_copy(*command):
        merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, cwd=tmp_path, env=environment, encoding="utf-8", timeout=120, **merged)

    return in_copy


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, run, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    done = run(sys.executable, "page.py")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands_print_what_the_page_shows(page, run):
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            printed = run("bash", "-c", command).stdout
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(ascii_of(shown), ascii_of(printed), flags), (
                f"$ {command}\n{printed}"
            )


def ascii_of(text):
    return text.encode("ascii", "backslashreplace").decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
