import json

import pytest
from diffing.shapes import INTEGER, NUMBER, STRING, record, tool

NARROW, WIDE = (tool("a", record("n", n=each)) for each in (INTEGER, NUMBER))
BAD = tool("b", record(n={"type": "text"}))


def test_schemaports_published_result(cli, shared):
    versions = [shared / "examples" / "refund-order" / each for each in ("v1", "v2")]
    text, done = cli("diff", *versions), cli("diff", *versions, "--format", "json")
    assert text.status == done.status == 1
    assert text.out.endswith("Result: 2 breaking, 1 non-breaking, 1 informational\n")
    assert list(done.json)[:4] == ["command", "schemaPortVersion", "summary", "changes"]
    assert done.json["summary"] == {"breaking": 2, "nonBreaking": 1, "informational": 1}
    assert [(each["code"], each["path"]) for each in done.json["changes"]] == [
        ("required-property-added", "inputSchema.properties.currency"),
        ("enum-narrowed", "inputSchema.properties.refundMethod.enum"),
        ("optional-property-added", "inputSchema.properties.reason"),
        ("description-changed", "inputSchema.properties.orderId.description"),
    ]
    fields = ["classification", "code", "toolName", "path", "message", "before", "after", "file", "line", "column"]
    assert list(done.json["changes"][1]) == fields


@pytest.mark.parametrize(
    ("old", "new", "statuses"), [(WIDE, NARROW, [1, 1, 1, 0]), (NARROW, WIDE, [0, 0, 1, 0]), (WIDE, WIDE, [0, 0, 0, 0])]
)
def test_fail_on(cli, folder, old, new, statuses):
    files = folder("old.json", old), folder("new.json", new)
    flags = [[], ["--fail-on", "breaking"], ["--fail-on=any"], ["--fail-on", "never"]]
    assert [cli("diff", *files, *each).status for each in flags] == statuses


def test_the_settings_of_check_do_not_apply(cli, folder):
    folder("schemaport.config.json", {"failOn": "never", "targets": ["openai"]})
    done = cli("diff", folder("old.json", WIDE), folder("new.json", NARROW), "--format", "json")
    assert done.status == 1 and "targets" not in done.json


def test_a_target_regression_fails(cli, folder):
    mapped = tool("a", record("n", n=INTEGER, tags={"type": "object", "additionalProperties": STRING}))
    arguments = ["diff", folder("old.json", NARROW), folder("new.json", mapped), "--targets", "mcp,openai"]
    assert cli(*arguments[:3]).status == 0
    text, done = cli(*arguments), cli(*arguments, "--format", "json")
    assert text.status == 1 and text.out.endswith("Target result: 1 compatibility regression\n")
    assert done.json["summary"]["targetRegressions"] == 1
    assert [(each["displayName"], each["regressed"]) for each in done.json["targets"]] == [("MCP", 0), ("OpenAI", 1)]


def test_response_schemas_in_two_files_with_their_enum_totals(cli, folder):
    old, new = (folder(f"v{n}.json", record(code={"enum": list(range(n))})) for n in (18, 19))
    text, done = cli("diff", old, new), cli("diff", old, new, "--format", "json")
    assert text.status == 1 and "Schema: v19" in text.out and "Enum values: 18 before, 19 after" in text.out
    assert done.json["enumTotals"] == {
        "before": 18,
        "after": 19,
        "tools": [{"toolName": "v19", "before": 18, "after": 19}],
    }


def test_two_bare_schemas_as_one_tool(cli, folder):
    files = folder("v1.json", NARROW["inputSchema"]), folder("v2.json", WIDE["inputSchema"])
    assert [cli("diff", *files, *flags).status for flags in ([], ["--kind", "tool", "--name", "a"])] == [1, 0]


def test_what_is_gone_is_placed_in_the_old_file(cli, folder):
    done = cli("diff", folder("old.json", NARROW), folder("new.yaml", json.dumps(tool("a"))), "--format", "json")
    assert [(each["file"], each["line"]) for each in done.json["changes"]] == [("old.json", 7)]


def test_a_change_in_a_file_that_is_referred_to(cli, folder):
    for version, field in (("old", NUMBER), ("new", INTEGER)):
        folder(f"{version}/a.json", tool("a", record(n={"$ref": "common.json#/$defs/N"})))
        folder(f"{version}/common.json", {"$defs": {"N": field}})
    (change,) = cli("diff", "old", "new", "--format", "json").json["changes"]
    assert (change["path"], change["file"]) == ("inputSchema.properties.n.type", "new/common.json")


def test_one_version_from_standard_input(cli, folder):
    assert cli("diff", "-", folder("new.json", NARROW), stdin=json.dumps(WIDE)).status == 1


@pytest.mark.parametrize("arguments", [[], ["a.json"], ["a.json"] * 3, ["-", "-"], ["a.json", "a.json", "--mcp", "x"]])
def test_it_takes_two_versions(cli, folder, arguments):
    folder("a.json", NARROW)
    done = cli("diff", *arguments)
    assert done.status == 2 and "--help" in done.err


def test_the_problems_of_both_versions_are_reported_together(cli, folder):
    done = cli("diff", folder("old.json", BAD), "missing.json", "--format", "json")
    assert done.status == 2 and [each["sourcePath"] for each in done.json["errors"]] == ["old.json", "missing.json"]


def test_a_tool_that_cannot_be_read_is_not_called_removed(cli, folder):
    files = folder("old.json", [WIDE, tool("b")]), folder("new.json", [NARROW, BAD])
    done = cli("diff", *files, "--keep-going", "--format", "json")
    assert done.status == 2 and len(done.json["errors"]) == 1 and "Skipped b" in done.err
    assert [each["code"] for each in done.json["changes"]] == ["type-narrowed"]


def test_names_stay_text(cli, folder):
    done = cli("diff", folder("old.json", []), folder("new.json", tool("a\x1b[2J\nb")))
    assert "\x1b" not in done.out and "Tool: a\\x1b[2J\\nb\n" in done.out
