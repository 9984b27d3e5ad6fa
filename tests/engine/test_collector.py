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
