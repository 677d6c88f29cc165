import pytest

from processes import reserved_port
from triggers.hooks import Hooked


@pytest.fixture
def hook():
    with reserved_port() as port:
        yield Hooked(port)
