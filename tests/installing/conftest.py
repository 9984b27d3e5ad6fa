import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHIPPED = ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml", ".gitignore")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, env=environment, check=True, capture_output=True)
    return done.stdout.decode().strip()


@pytest.fixture(scope="session", name="git")
def git_fixture():
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    return git


@pytest.fixture(scope="session")
def repository(git, tmp_path_factory):
    """The working tree as a commit, since pip and pre-commit see only what is committed."""
    copy = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "src", copy / "src")
    for name in SHIPPED:
        shutil.copy(ROOT / name, copy)
    git(copy, "init")
    git(copy, "add", ".")
    git(copy, "commit", "--message", "A copy")
    return copy
