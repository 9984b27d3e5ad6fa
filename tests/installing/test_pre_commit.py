import json
import os
import subprocess
import sys

from commands.tools import BOUNDED, STEPPED, tool


def test_the_hook_fails_only_on_loss_and_passes_over_other_files(git, repository, cli, folder, tmp_path):
    def configure(*arguments):
        hooks = [{"id": "schemaferry", "args": ["--targets", "openai,gemini", *arguments]}]
        entry = {"repo": str(repository), "rev": git(repository, "rev-parse", "HEAD"), "hooks": hooks}
        folder("project/.pre-commit-config.yaml", json.dumps({"repos": [entry]}))

    def run_hook():
        git(project, "add", ".")
        command = [sys.executable, "-m", "pre_commit", "run", "--all-files"]
        environment = {**os.environ, "PRE_COMMIT_HOME": str(tmp_path / "cache")}
        return subprocess.run(command, cwd=project, env=environment, capture_output=True, encoding="utf-8")

    project = tmp_path / "project"
    configure()
    git(project, "init")
    folder("project/package.json", {"name": "shop", "description": "A shop."})
    folder("project/tools/a.json", tool(n=BOUNDED))
    assert cli("check", "project/tools", "--target", "openai").status == 1
    assert cli("compile", "project/tools", "--out", "project/generated").status == 0
    repairable = run_hook()
    assert (repairable.returncode, "Passed" in repairable.stdout) == (0, True), repairable.stdout

    folder("project/tools/a.json", tool(n=STEPPED))
    lossy = run_hook()
    assert (lossy.returncode, "gemini/unsupported-multiple-of" in lossy.stdout) == (1, True)

    configure("--fail-on", "never")
    assert run_hook().returncode == 0
