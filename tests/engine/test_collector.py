import gc

import pytest

import schemaferry as sf


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_collector_is_left_as_it_was_found_even_by_a_failure(is_enabled):
    (gc.enable if is_enabled else gc.disable)()
    try:
        sf.compile({"type": "string"}, "gemini")
        with pytest.raises(sf.SourceError):
            sf.compile({"type": "text"}, "gemini")
        assert gc.isenabled() is is_enabled
    finally:
        gc.enable()


def passes_during(work):
    phases = []
    gc.collect()
    gc.callbacks.append(lambda phase, _: phases.append(phase))
    try:
        work()
    finally:
        gc.callbacks.pop()
    return phases.count("start")


def test_reading_a_wide_result_starts_at_most_one_pass():
    wide = {"type": "object", "properties": {f"p{n}": {"type": "number", "multipleOf": 3} for n in range(5000)}}
    adapter, checked = sf.adapt(wide, "gemini"), sf.check(wide, "gemini")
    assert passes_during(lambda: adapter.output) <= 1
    assert passes_during(lambda: adapter.schema) <= 1
    assert passes_during(lambda: checked.diagnostics) <= 1
