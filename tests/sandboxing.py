"""For tests that need a real sandbox."""

import pytest

from botyard.common.errors import BotyardError
from botyard.toolsets.sandbox import bubblewrap


def _why_no_sandbox():
    try:
        bubblewrap.find()
    except BotyardError as error:
        return str(error)
    return ""


_REASON = _why_no_sandbox()
needs_bubblewrap = pytest.mark.skipif(bool(_REASON), reason=_REASON)
