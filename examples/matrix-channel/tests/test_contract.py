import pytest
from fake_matrix import FakeMatrix

from botyard.testing.contract import Transport
from botyard.testing.contract.suite import *  # noqa: F403


@pytest.fixture
def transport() -> Transport:
    return Transport(
        "matrix",
        lambda clock, webhooks: FakeMatrix(),
        limit=2_000,
        pings="@room @person2:example.org",
        lacks=("buttons", "files", "typing", "quotes", "thread history"),
    )
