import pytest


@pytest.fixture
def serve(database_url, serve):
    """Each of the runtime's tests runs on both databases."""
    return serve
