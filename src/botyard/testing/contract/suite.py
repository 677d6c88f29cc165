"""Import `*` from this in a test module that has a `transport` fixture."""

from botyard.testing.contract.delivery import *  # noqa: F403
from botyard.testing.contract.enclosures import *  # noqa: F403
from botyard.testing.contract.fixtures import *  # noqa: F403
from botyard.testing.contract.formatting import *  # noqa: F403
from botyard.testing.contract.hearing import *  # noqa: F403
