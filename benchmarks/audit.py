"""An audit of 100,000 answers against `json.loads` plus bare validation of them, and its memory at a million.

The goals: at most 3 times the peer's time, and the same peak memory at both sizes. The answers are made up: a document
extraction with a field derived from a list, in which one answer in a hundred is bad, each in another way.
"""

from __future__ import annotations

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import jsonschema_rs
from timing import best_times, print_ratio

import schemaferry as sf
from schemaferry.cli import run

ANSWERS = 100_000
PEER = "json.loads + validation"
ROLES = [f"L{level}-{area}" for level in range(1, 12) for area in "ABCDEFGHIJKLM"]
TEXT = {"type": "string", "maxLength": 80}
JOB = {"title": {"type": "string", "enum": ROLES}, "employer": TEXT, "start_year": {"type": "integer"}}
FIELDS = {
    "first_name": TEXT,
    "last_name": TEXT,
    "nationalities": {"type": "array", "items": TEXT},
    "work_history": {"type": "array", "items": {"type": "object", "properties": JOB, "required": list(JOB)}},
    "department": {"type": "string", "enum": ["Technical", "Operations"]},
    "role_code": {"type": "string", "enum": ROLES, "description": "Use the first entry of work_history."},
}
SCHEMA = {"type": "object", "properties": FIELDS | {"note": TEXT}, "required": list(FIELDS)}
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "schemaferry", *sys.argv[1:]], capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def answer(number: int, chance: random.Random) -> dict[str, Any]:
    jobs = [
        {"title": chance.choice(ROLES), "employer": f"Firm {chance.randrange(999)}", "start_year": 2020 - 3 * age}
        for age in range(chance.randint(1, 4))
    ]
    role = jobs[0]["title"] if chance.random() < 0.75 else chance.choice(ROLES)
    values = (f"First{number}", f"Last{number}", ["PT"], jobs, "Technical", role)
    return dict(zip(FIELDS, values, strict=True))


def texts(bad_one_in: int = 100, **more: Any) -> Iterator[str]:
    chance = random.Random(0)
    for number in range(10**9):
        value = answer(number, chance) | more
        fault = None if number % bad_one_in else number // bad_one_in % 4
        if fault in (0, 1):
            value["role_code"] = f"INVENTED-{number}"
        if fault == 2:
            value["last_name"] *= 20
        yield json.dumps(value)[: -40 if fault == 3 else None]


def records(count: int) -> Iterator[str]:
    for number, text in enumerate(islice(texts(), count)):
        time = f"2026-07-{number * 30 // count + 1:02}T09:{number % 60:02}:00Z"
        yield json.dumps({"at": time, "model": "some-model", "text": text})


def responses() -> Iterator[str]:
    for text in texts():
        candidate = {"content": {"parts": [{"text": text}], "role": "model"}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 900, "candidatesTokenCount": 150, "totalTokenCount": 1050}
        yield json.dumps({"candidates": [candidate], "usageMetadata": usage, "modelVersion": "some-model"})


def text_of_response(response: Any) -> str:
    return response["candidates"][0]["content"]["parts"][0]["text"]


def write(path: Path, lines: Iterator[str]) -> str:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return str(path)


def peer(lines: list[str], text_of: Callable[[Any], str] | None = None) -> None:
    is_valid = jsonschema_rs.validator_for(SCHEMA).is_valid
    for line in lines:
        try:
            is_valid(json.loads(text_of(json.loads(line)) if text_of else line))
        except ValueError:
            continue


def library(lines: list[str], target: str) -> None:
    audit = sf.Audit(SCHEMA, target)
    for line in lines:
        audit.add(line)
    if audit.answers != len(lines) or not audit.findings:
        raise SystemExit("The audit missed answers or faults.")


def command(*arguments: str) -> None:
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        status = run(arguments)
    if status != 1:
        raise SystemExit(f"The audit should have exited 1, not {status}.")


def time_library(job: str, lines: list[str], target: str = "gemini") -> None:
    ours, theirs = best_times(lambda: library(lines, target), lambda: peer(lines), rounds=5)
    print_ratio(job, ours, PEER, theirs)


def time_command(job: str, arguments: list[str], path: str, text_of: Callable[[Any], str] | None = None) -> None:
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    ours, theirs = best_times(lambda: command(*arguments, path), lambda: peer(lines, text_of), rounds=5)
    print_ratio(job, ours, PEER, theirs)


def peak_memory(*arguments: str) -> int:
    """Through a small parent, since a child's peak starts at the size of the process that made it."""
    return int(subprocess.run([sys.executable, "-c", PEAK_MEMORY, *arguments], capture_output=True, check=True).stdout)


def main(folder: Path) -> None:
    plain = ["audit", write(folder / "schema.json", iter([json.dumps(SCHEMA)])), "--target", "gemini"]
    logged = [*plain, "--field", "text", "--time-field", "at"]
    log = write(folder / "log.jsonl", records(ANSWERS))
    time_library("sf.Audit", list(islice(texts(), ANSWERS)))
    time_library("sf.Audit, null for absent (openai)", list(islice(texts(note=None), ANSWERS)), "openai")
    time_command("audit, answers in a file", plain, write(folder / "answers.jsonl", islice(texts(), ANSWERS)))
    time_command("audit, log records with times", logged, log, itemgetter("text"))
    bodies = write(folder / "responses.jsonl", islice(responses(), ANSWERS))
    time_command("audit, whole responses", plain, bodies, text_of_response)
    print("Beyond the goal:")
    time_library("sf.Audit, 10,000 answers that are all bad", list(islice(texts(bad_one_in=1), ANSWERS // 10)))
    small, large = peak_memory(*logged, log), peak_memory(*logged, write(folder / "log.jsonl", records(10 * ANSWERS)))
    print(f"{'peak memory at 1,000,000 answers':<44}{large / small:6.2f} × that at {ANSWERS:,}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
