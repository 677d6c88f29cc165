import pytest

from botyard.testing.contract.fixtures import chat, fake, model, stage  # noqa: F401
from contract.transports import TRANSPORTS


@pytest.fixture(params=TRANSPORTS, ids=lambda transport: transport.name)
def transport(request):
    return request.param
