"""Runs examples/sdks as they are, with each SDK's base URL set to a loopback server."""

import json
import runpy
from pathlib import Path

import pytest
from sdks.surfaces import surface

import schemaferry as sf

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "sdks"


@pytest.fixture
def run(provider, monkeypatch, capsys):
    for name in ("GOOGLE_GEMINI_BASE_URL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "AWS_ENDPOINT_URL"):
        monkeypatch.setenv(name, provider.origin)
    for name in ("GEMINI_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "unused")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")

    def run_example(name, *arguments):
        monkeypatch.setattr("sys.argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return run_example


def answer_with(provider, target, *answers):
    provider.replies += [surface(target, provider.origin).body(json.dumps(answer)) for answer in answers]


def test_gemini_answer(provider, run):
    answer = {
        "name": "Shortbread",
        "grams_by_ingredient": [{"key": "flour", "value": 300}],
        "minutes_from_and_to": {"item_0": 20, "item_1": 25},
        "difficulty": "1",
    }
    answer_with(provider, "gemini", answer)
    assert run("gemini_answer.py") == [
        "Recipe(name='Shortbread', grams_by_ingredient={'flour': 300}, minutes_from_and_to=(20, 25), difficulty=1)"
    ]
    config = provider.requests[0].body["generationConfig"]
    assert (config["maxOutputTokens"], config["responseSchema"]["required"]) == (4096, [*answer])


def trip(nights):
    stays = [{"key": "Porto", "value": nights}]
    return {"title": "Porto", "start": "2027-05-03", "end": "2027-05-10", "nights_by_town": stays}


def test_openai_retry_sends_the_feedback(provider, run):
    answer_with(provider, "openai", trip(6), trip(7))
    [printed] = run("openai_retry.py")
    assert "end=datetime.date(2027, 5, 10), nights_by_town={'Porto': 7}" in printed
    *_, first_answer, feedback = provider.requests[1].body["input"]
    assert json.loads(first_answer["content"][0]["text"]) == trip(6)
    assert "the nights must add up to 7" in feedback["content"]


def test_openai_retry_gives_up(provider, run):
    answer_with(provider, "openai", trip(1), trip(2), trip(3))
    with pytest.raises(sf.AnswerError, match="add up to 7"):
        run("openai_retry.py")
    assert len(provider.requests) == 3


def test_anthropic_tools(provider, run):
    def set_bolts(count):
        return "set_stock", {"counts": [{"key": "bolt", "value": count}]}

    body = surface("anthropic", provider.origin).body
    provider.replies += [
        body("I will look.", [("c1", "get_stock", {}), ("c2", *set_bolts(-5))], "tool_use"),
        body("That was wrong.", [("c3", *set_bolts(7))], "tool_use"),
        body("7 bolts are left."),
    ]
    assert run("anthropic_tools.py") == ["7 bolts are left.", "{'bolt': 7, 'nut': 40}"]
    looked, refused = provider.requests[1].body["messages"][-1]["content"]
    assert looked == {"type": "tool_result", "tool_use_id": "c1", "content": '{"bolt": 12, "nut": 40}'}
    assert (refused["tool_use_id"], refused["is_error"]) == ("c2", True)
    assert "$.counts[0].value" in refused["content"]


def test_bedrock_answer(provider, run):
    answer_with(provider, "bedrock", {"title": "Move", "subtasks": [{"title": "Pack", "subtasks": []}]})
    assert run("bedrock_answer.py") == ["Task(title='Move', subtasks=[Task(title='Pack', subtasks=[])])"]


def test_llamacpp_answer(llama_server, run):
    [printed] = run("llamacpp_answer.py", llama_server)
    assert printed.startswith("Review(dish=")
