import pytest
from production_rules.support import LIST, TEXT, V18, record, tool, v18, v19

import schemaferry as sf


@pytest.fixture
def objects(cli, folder):
    def run(source, *flags):
        done = cli("order", folder("source.json", source), "--format", "json", *flags)
        assert done.status == 0
        return {each["path"]: each for each in done.json["tools"][0]["objects"]}

    return run


def orders(found):
    return {target: each["order"] for target, each in found["targets"].items()}


def test_every_object_is_shown_with_how_sure_its_order_is(objects):
    found = objects(v18(), "--targets", "gemini,openai,llamacpp,mcp")
    assert list(found) == ["schema", "schema.properties.work_history.items"]
    targets = found["schema"]["targets"]
    assert [each["certainty"] for each in targets.values()] == ["documented", "documented", "measured", "unknown"]
    assert targets["gemini"]["order"] == targets["openai"]["order"] == V18
    assert targets["mcp"]["order"].index("role_code") == 11
    assert not found["schema"]["differ"]


def test_targets_differ_on_a_tool_until_its_order_is_pinned(objects):
    source = tool(record(["c", "b"], a=TEXT, b=TEXT, c=TEXT))
    [found] = objects(source, "--targets", "openai,anthropic-strict,gemini").values()
    assert orders(found) == {"openai": list("abc"), "anthropic-strict": list("bca"), "gemini": list("cba")}
    assert (found["differ"], found["targets"]["gemini"]["certainty"]) == (True, "disputed")
    [found] = objects(source, "--targets", "openai,anthropic-strict,gemini", "--order", "required-first").values()
    assert set(map(tuple, orders(found).values())) == {tuple("cba")}
    assert (found["differ"], found["targets"]["gemini"]["certainty"]) == (False, "documented")


def test_adapting_holds_an_order_that_compiling_cannot(cli, folder, objects):
    source = {**record(["b"], a=TEXT, b=TEXT), "propertyOrdering": ["a", "b"]}
    done = cli("order", folder("source.json", source))
    assert "Targets differ from field 1 on" in done.out
    assert "order/cannot-be-pinned" in done.out
    assert not objects(source, "--adapt")["schema"]["differ"]


def test_a_definition_stands_once_though_it_is_inlined(objects):
    use = {"$ref": "#/$defs/Pair"}
    found = objects({**record(a=use, b=use), "$defs": {"Pair": record(["y", "x"], x=TEXT, y=TEXT)}})
    assert list(found) == ["schema", "schema.$defs.Pair"]
    assert orders(found["schema.$defs.Pair"])["gemini"] == ["y", "x"]


def test_an_object_that_gains_fields_on_one_wire_stands_once(cli, folder):
    source = {**record(a=TEXT, b=TEXT), "if": {"required": ["a"]}, "then": {"properties": {"c": TEXT}}}
    done = cli("order", folder("source.json", source), "--format", "json", "--targets", "openai,mcp")
    [found] = done.json["tools"][0]["objects"]
    assert orders(found) == {"openai": ["a", "b", "c"], "mcp": ["a", "b"]}


def test_a_renamed_field_keeps_its_own_name(objects):
    source = tool(record(**{"a b": TEXT, "c": LIST}))
    assert "a b" not in sf.adapt(source, "anthropic-strict").schema["properties"]
    assert orders(objects(source, "--adapt", "--target", "anthropic-strict")["inputSchema"]) == {
        "anthropic-strict": ["a b", "c"]
    }


def test_the_text_has_the_findings_and_the_evidence(cli, folder):
    bad, good = cli("order", folder("v18.json", v18())), cli("order", folder("v19.json", v19()))
    assert "first_name, last_name, role_code, contacts" in bad.out
    assert "order/forward-reference" in bad.out
    assert "https://ai.google.dev" in bad.out
    assert good.out.endswith("Result: 0 errors, 0 warnings\n")
    assert "order/forward-reference" not in cli("order", "v18.json", "--ignore", "forward-reference").out


def test_names_stay_text(cli, folder):
    assert "a\\x1b[31m" in cli("order", folder("source.json", record(**{"a\x1b[31m": TEXT, "b": TEXT}))).out
