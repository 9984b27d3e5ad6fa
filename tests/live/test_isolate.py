"""probe --isolate, against a stand-in that gives the same bare 400 for every fault."""

import pytest
from live.gemini import throttled
from live.schemas import TEXT, choice, record, tool

import schemaferry as sf

ADDRESS = record(street=TEXT, lines={"type": "array", "items": TEXT, "maxItems": 3}, kind=choice(3))
SOUND = [tool(f"sound_{number}", name=TEXT, address=ADDRESS) for number in range(40)]


def holding(fault, name="faulty"):
    contact = record(name=TEXT, email=fault, age={"type": "integer", "minimum": 0})
    return tool(name, note=TEXT, people={"type": "array", "items": contact}, address=ADDRESS)


@pytest.fixture
def isolate(server, gemini):
    """The results that are not `accepted`, by tool."""

    def run(sources, **options):
        results = sf.probe(sources, "gemini", base_url=server.origin, isolate=True, **options)
        return {each.tool_name: each.to_json() for each in results if each.status != "accepted"}

    return run


def paths(result):
    return [place["path"] for place in result["isolated"]["places"]]


def test_a_sound_set_takes_one_request(isolate, server):
    assert isolate(SOUND) == {}
    [request] = server.requests
    assert len(request.body["tools"][0]["functionDeclarations"]) == len(SOUND)


@pytest.mark.parametrize(
    ("fault", "keyword"),
    [
        ({"type": ["string", "null"], "description": "Where to write."}, ".type"),
        ({"type": "string", "maxLength": 9, "const": "a"}, ".const"),
        ({"type": "string", "enum": ["a", "b", "", "c"]}, ".enum"),
        ({**ADDRESS, "additionalProperties": False}, ".additionalProperties"),
        ({"oneOf": [TEXT, ADDRESS]}, ".oneOf"),
        ({"type": "array", "minItems": 1}, ""),
    ],
)
def test_one_fault_among_many_tools_is_traced_to_its_keyword(isolate, server, fault, keyword):
    found = isolate([*SOUND[:27], holding(fault), *SOUND[27:]], as_written=True)
    assert list(found) == ["faulty"]
    [path] = paths(found["faulty"])
    assert path.startswith(f"inputSchema.properties.people.items.properties.email{keyword}")
    assert list(found["faulty"]["isolated"]["schema"]["properties"]) == ["people"]
    assert found["faulty"]["isolated"]["minimal"]
    assert len(server.requests) < len(SOUND)


def test_a_bad_member_of_an_enum_is_singled_out(isolate):
    found = isolate([tool("pick", code={"type": "string", "enum": [*choice(30)["enum"], ""]})], as_written=True)
    assert found["pick"]["isolated"]["schema"] == record(code={"type": "string", "enum": [""]})


def test_every_faulty_tool_is_found(isolate):
    tools = [holding({"const": "a"}, "first"), *SOUND[:5], holding({"type": ["string", "null"]}, "second")]
    assert list(isolate(tools, as_written=True)) == ["first", "second"]


def test_definitions_that_refer_to_each_other_shrink_to_one(isolate):
    chain = {name: record(next={"$ref": f"#/$defs/{following}"}) for name, following in ("ab", "bc", "cd", "da")}
    source = {"title": "chain", **record(start={"$ref": "#/$defs/a"}), "$defs": chain}
    found = isolate([source], as_written=True)["chain"]
    [name] = found["isolated"]["schema"]["$defs"]
    assert paths(found) == [f"schema.$defs.{name}"]


def test_a_bad_name_is_traced_to_the_name(isolate):
    assert paths(isolate([*SOUND[:3], tool("2fa", code=TEXT)], as_written=True)["2fa"]) == ["name"]


def test_tools_that_fail_only_together_name_each_other(isolate):
    found = isolate([tool("left", a=TEXT, code=choice(400)), *SOUND[:4], tool("right", code=choice(400), b=TEXT)])
    assert {name: each["isolated"]["togetherWith"] for name, each in found.items()} == {
        "left": ["right"],
        "right": ["left"],
    }
    assert paths(found["left"]) == ["inputSchema.properties.code.enum"]


def test_a_place_on_the_wire_is_given_as_a_line_of_the_source(at_gemini, folder, gemini):
    gemini.max_items = 50
    lines = [
        "type: object",
        "properties:",
        "  title: {type: string}",
        "  tags: {$ref: '#/$defs/tags'}",
        "$defs:",
        "  tags:",
        "    type: array",
        "    maxItems: 51",
        "    items: {type: string}",
    ]
    outcome = at_gemini("probe", folder("post.yaml", "\n".join(lines)), "--isolate")
    assert outcome.status == 1
    assert "maxItems (post.yaml:8:5)" in outcome.out


def test_the_search_stays_under_its_calls_and_says_that_it_is_unfinished(isolate, server):
    found = isolate([*SOUND, holding({"const": "a"})], as_written=True, max_calls=6)
    assert len(server.requests) == 6
    assert found["faulty"]["isolated"]["minimal"] is False


def test_throttling_stops_the_search_without_steering_it(isolate, server):
    server.faults = {3: throttled()}
    found = isolate([holding({"const": "a"}), *SOUND[:3]], as_written=True, retries=0)
    assert found["faulty"]["isolated"]["minimal"] is False
    assert "Shrinking stopped" in found["faulty"]["notes"][-1]


def test_a_search_that_is_cut_short_among_tools_points_at_no_place(isolate):
    isolated = isolate([*SOUND, holding({"const": "a"})], as_written=True, max_calls=4)["sound_0"]["isolated"]
    assert (isolated["places"], isolated["minimal"]) == ([], False)
    assert "faulty" in isolated["togetherWith"]


def test_adapted_tools_share_the_requests_budget(isolate):
    assert isolate([tool("left", code=choice(400)), tool("right", code=choice(400))], adapt=True) == {}
