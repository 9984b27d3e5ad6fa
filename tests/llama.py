"""A real llama.cpp server, which `.ci/llama` starts."""

import os

import pytest


@pytest.fixture(scope="session")
def llama_server():
    """The server's origin, such as `http://127.0.0.1:8080`."""
    origin = os.environ.get("SCHEMAFERRY_TEST_LLAMA_URL")
    if not origin:
        pytest.skip("SCHEMAFERRY_TEST_LLAMA_URL names no llama.cpp server; `.ci/llama pytest` starts one")
    return origin.rstrip("/")
