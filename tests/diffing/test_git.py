import os
import subprocess

import pytest
from diffing.shapes import INTEGER, NUMBER, record, tool

NARROW, WIDE = (tool("a", record("n", n=each)) for each in (INTEGER, NUMBER))


@pytest.fixture
def commit(folder, monkeypatch, tmp_path):
    """Commits the working directory to `main` of a new repository."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))

    def run():
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for arguments in (["init", "-b", "main"], ["add", "."], [*author, "commit", "-m", "Tools"]):
            subprocess.run(["git", *arguments], check=True, capture_output=True)

    return run


def changes(cli, *arguments):
    return [(each["code"], each["file"]) for each in cli("diff", *arguments, "--format", "json").json["changes"]]


@pytest.mark.parametrize("old", ["main:tools/", "main:tools", "HEAD:./tools", "main:", "main:.", "main@{0}:tools"])
def test_a_folder_against_the_working_tree(cli, folder, commit, old):
    folder("tools/a.json", WIDE)
    gone = folder("tools/more é/b c.YAML", "name: b\ninputSchema: {type: object}")
    commit()
    folder("tools/a.json", NARROW)
    os.remove(gone)
    revision = old.partition(":")[0]
    assert changes(cli, old, "tools") == [("type-narrowed", "tools/a.json"), ("tool-removed", f"{revision}:{gone}")]


def test_two_revisions_of_a_file(cli, folder, commit):
    for version in (WIDE, NARROW):
        folder("a.json", version)
        commit()
    assert changes(cli, "HEAD~1:a.json", "HEAD:a.json") == [("type-narrowed", "HEAD:a.json")]


def test_a_revision_is_scanned_as_its_folder_is(cli, folder, commit):
    folder("tools/a.json", NARROW)
    folder("tools/answer.json", record())
    folder("tools/package.json", {"name": "x", "version": "1"})
    for hidden in (".b.json", ".cache/b.json", "node_modules/b.json", "b.txt"):
        folder(f"tools/{hidden}", tool("b"))
    os.symlink("a.json", "tools/link.json")
    assert cli("compile", "tools/a.json", "--out", "tools/out").status == 0
    commit()
    done = cli("diff", "main:tools", "tools", "--fail-on", "any")
    assert done.status == 0 and done.out.startswith("No changes.")
    assert changes(cli, "main:tools/link.json", "tools/a.json") == []


@pytest.mark.parametrize(("file", "reference"), [("a.json", "shared/n.json"), ("tools/a.json", "../shared/n.json")])
def test_references_stay_within_the_revision(cli, folder, commit, file, reference):
    folder(file, tool("a", record(n={"$ref": reference})))
    folder("shared/n.json", {"$ref": "m.json"})
    folder("shared/m.json", INTEGER | {"minimum": 0})
    commit()
    folder("shared/m.json", INTEGER)
    assert changes(cli, f"main:{file}", file) == [("constraint-removed", "main:shared/m.json")]


def test_a_reference_to_a_file_that_was_not_committed(cli, folder, commit):
    folder("a.json", tool("a", record(n={"$ref": "n.json"})))
    commit()
    folder("n.json", INTEGER)
    done = cli("diff", "main:a.json", "a.json")
    assert done.status == 2 and "this revision has no such file" in done.err


def test_a_path_starts_at_the_root_unless_it_starts_with_a_dot(cli, folder, commit, monkeypatch):
    folder("app/tools/a.json", WIDE)
    commit()
    monkeypatch.chdir("app")
    assert [cli("diff", old, "tools").status for old in ("main:app/tools", "main:./tools", "main:../app")] == [0] * 3
    assert "main:./tools/" in cli("diff", "main:tools/", "tools").err


@pytest.mark.parametrize(
    ("old", "message"),
    [
        ("origin/gone:a.json", "no revision `origin/gone`"),
        ("--help:a.json", "no revision `--help`"),
        ("main:b.json", "no such file or folder"),
        ("main:../a.json", "no such file or folder"),
        ("main:notes/", "no tool or schema"),
        ("main:broken.json", "main:broken.json:2:"),
    ],
)
def test_what_cannot_be_read(cli, folder, commit, old, message):
    folder("a.json", WIDE)
    folder("broken.json", '{"name":\n}')
    folder("notes/read.txt", "")
    commit()
    done = cli("diff", "--", old, "a.json")
    assert done.status == 2 and message in done.err


def test_a_file_past_the_limit(cli, folder, commit):
    folder("a.json", " " * 2**24 + "{}")
    commit()
    assert "16 MiB" in cli("diff", "main:a.json", folder("b.json", WIDE)).err


@pytest.mark.usefixtures("commit")
def test_outside_a_repository_and_without_git(cli, folder, monkeypatch):
    arguments = ["diff", "main:tools/", folder("a.json", WIDE)]
    assert "git says" in cli(*arguments).err
    monkeypatch.setenv("PATH", "")
    assert "git cannot be run" in cli(*arguments).err


def test_a_file_or_a_module_with_such_a_name(cli, folder, commit):
    folder("main.py", f"import sys\nprint('imported', file=sys.stderr)\nTOOL = {WIDE}")
    commit()
    folder("tools/a.json", NARROW)
    assert cli("diff", folder("main:a.json", WIDE), "tools").status == 1
    assert cli("diff", "main:TOOL", "tools", stdin="").status == 1
    done = cli("diff", "main:tools", "tools", stdin="")
    assert done.status == 2 and "imported" not in done.err
