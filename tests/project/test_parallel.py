import os
import time

import pytest

from spacy_fairtrain import InputError, parallel


def test_a_workers_threads_come_from_the_cores_that_we_may_use(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)), raising=False)
    assert list(parallel.run_tasks(os.getenv, ["OMP_NUM_THREADS"], workers=2)) == ["3"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lost", "message"),
    [
        ("scheduler", "scheduler was lost"),
        ("workers", "lost its last worker"),
        ("each", "in a row"),
    ],
)
def test_a_lost_cluster_gives_a_clear_error(lost, message, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "WORKERLESS_SECONDS", 20 if lost == "each" else 1)
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1"}
    with distributed.LocalCluster(**options, dashboard_address=None) as cluster:
        work = os._exit if lost == "each" else time.sleep
        results = parallel.run_tasks(work, [1] * 30, scheduler=cluster.scheduler_address)
        with pytest.raises(InputError, match=message):
            for _ in results:
                cluster.sync(cluster.scheduler.close) if lost == "scheduler" else cluster.scale(0)
