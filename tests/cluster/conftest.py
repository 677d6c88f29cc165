from contextlib import AsyncExitStack

import pytest

from botyard.runtime.cluster import jobs, recovery
from botyard.store import workers
from cluster.nodes import Cluster


@pytest.fixture
async def cluster(postgres_url, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "BEAT_S", 0.1)
    monkeypatch.setattr(recovery, "LOOK_EVERY_S", 0.1)
    monkeypatch.setattr(workers, "SETTLING_S", 0.5)
    really_init = jobs.SharedJobs.__init__

    def noting(source, facilities, *rest):
        really_init(source, facilities, *rest)
        made.sources[facilities.store] = source

    monkeypatch.setattr(jobs.SharedJobs, "__init__", noting)
    async with AsyncExitStack() as stack:
        made = Cluster(postgres_url, tmp_path, stack)
        yield made
