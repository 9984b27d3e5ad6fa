"""`schemaferry check` on one file beside `schemafit lint`, each as a fresh process, by the wall clock."""

from __future__ import annotations

import compileall
import json
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from timing import best_times, print_ratio

PROGRAMS = Path(sys.executable).parent
TOOL = Path(__file__).resolve().parents[1] / "examples" / "tools" / "book-room.json"


def run(folder: str, program: str, *arguments: str) -> None:
    done = subprocess.run([PROGRAMS / program, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 1) or not done.stdout:
        raise SystemExit(f"{program} failed: {done.stderr}")


def main() -> None:
    # pip compiles what it installs, but an editable install is not compiled.
    for package in filter(None, map(find_spec, ("schemaferry", "schemafit", "click"))):
        compileall.compile_dir(Path(str(package.origin)).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "schema.json").write_text(json.dumps(json.loads(TOOL.read_bytes())["inputSchema"], indent=2))
        ours, peer = best_times(
            lambda: run(folder, "schemaferry", "check", "schema.json"),
            lambda: run(folder, "schemafit", "lint", "schema.json", "--provider", "openai,anthropic,gemini"),
            rounds=25,
            clock=time.perf_counter,
        )
    print_ratio("check, one file, whole process", ours, "schemafit lint", peer)


if __name__ == "__main__":
    main()
