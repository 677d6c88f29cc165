import pytest

pytest.register_assert_rewrite("crashes.promises", "crashes.world")
