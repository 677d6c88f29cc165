"""The tests that every channel must pass. `suite` has them, and `Transport` describes a channel to them."""

import pytest

from botyard.testing.contract.transport import Transport

pytest.register_assert_rewrite(__name__)

__all__ = ["Transport"]
