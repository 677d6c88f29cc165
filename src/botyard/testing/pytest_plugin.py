"""The `botyard_test` fixture. Every pytest run loads this, so the rest is imported on use."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import pytest

if TYPE_CHECKING:
    from botyard.testing.scenarios import Result


class RunScenarios(Protocol):
    def __call__(
        self, path: str | Path = ".", *, named: str = "", channel: str | None = None
    ) -> "list[Result]": ...


@pytest.fixture
def botyard_test(request: pytest.FixtureRequest) -> RunScenarios:
    """Run scenarios as `botyard test` does, and fail if one does. A path starts at pytest's root folder."""

    def run(path: str | Path = ".", *, named: str = "", channel: str | None = None) -> "list[Result]":
        __tracebackhide__ = True
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        from botyard.testing.scenarios import load_scenarios, run_scenario

        scenarios = load_scenarios(request.config.rootpath / path, named=named)
        with ThreadPoolExecutor(1) as thread:  # The test may have an event loop of its own.
            results = list(
                thread.map(lambda each: asyncio.run(run_scenario(each, channel=channel)), scenarios)
            )
        if reports := [f"{each.scenario.name}\n\n{each.report()}" for each in results if not each.passed]:
            pytest.fail("\n\n".join(reports), pytrace=False)
        return results

    return run
