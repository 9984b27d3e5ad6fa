import pytest
from audit.support import TICKET


@pytest.fixture
def run(cli, folder):
    """Audits answers to the ticket schema on Gemini."""
    folder("ticket.json", TICKET)
    return lambda *arguments, **options: cli("audit", "ticket.json", "--target", "gemini", *arguments, **options)


@pytest.fixture
def report(run):
    return lambda *arguments, **options: run(*arguments, "--format", "json", **options).json
