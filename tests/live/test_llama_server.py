"""probe and measure against a real llama.cpp server."""

import pytest
from live.schemas import record

import schemaferry as sf

PATIENT = {"timeout": 600, "max_tokens": 48}
DIGITS = record(code={"type": "string", "pattern": r"^\d{3}$"})


def test_measure_finds_the_key_order_and_what_is_ignored(llama_server):
    result = sf.measure("llamacpp", base_url=llama_server, only=["key_order", "uniqueItems", "maxItems"], **PATIENT)
    assert (result.key_order, result.entry["required_first"]) == ("properties", True)
    assert result.constraints == {"maxItems": "enforced", "uniqueItems": "not-enforced"}


def test_measure_finds_the_size_at_which_the_grammar_is_dropped(llama_server, folder):
    entry = {"target": "llamacpp", "model": "default", "limits": {"max_items": {"accepted": 1996, "rejected": 2000}}}
    path = folder("limits.json", {"version": 1, "measurements": [entry]})
    result = sf.measure("llamacpp", base_url=llama_server, limits=path, only="max_items", **PATIENT)
    assert result.limits == {"max_items": {"accepted": 1997, "rejected": 1998}}


@pytest.mark.parametrize(("name", "status"), [("slogan", None), ("greeting", 500)])
def test_probe_notices_a_schema_that_is_taken_and_not_enforced(llama_server, name, status):
    """The server answers 200 if its unbound model happens to start as JSON does, with a quote here, and else 500."""
    options = {"name": name, "as_written": True, "timeout": 600, "max_tokens": 6}
    [result] = sf.probe(DIGITS, "llamacpp", base_url=llama_server, **options)
    assert (result.status, result.unenforced) == ("accepted", True)
    assert (result.provider_error and result.provider_error.status) == status


def test_a_pattern_that_the_server_can_compile_is_enforced(llama_server):
    [result] = sf.probe(
        record(code={"type": "string", "pattern": "^[0-9]{3}$"}), "llamacpp", base_url=llama_server, **PATIENT
    )
    assert (result.status, result.arguments_valid, result.unenforced) == ("accepted", True, False)


def test_isolate_finds_what_the_server_rejects(llama_server):
    schema = record(done={"type": "boolean"}, code={"type": "string", "pattern": "[0-9]"})
    options = {"as_written": True, "isolate": True, "timeout": 600, "max_tokens": 1}
    [result] = sf.probe(schema, "llamacpp", base_url=llama_server, **options)
    assert (result.status, result.isolated.pointers) == ("rejected", [("properties", "code", "pattern")])
