"""Running tasks in this process, in local processes, or on a Dask cluster."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from .errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

WORKERLESS_SECONDS = 60
"""How long a Dask cluster may take to replace its last worker."""
_CONNECT_SECONDS = 20
_CHECK_SECONDS = 2
_RESUME = "Start the cluster again and rerun the step, which resumes where it stopped."
# Thinc's random state and a loaded model belong to the process, not to a thread of a Dask worker.
_ONE_AT_A_TIME = threading.Lock()


def run_tasks(
    work: Callable[[Task], Result], tasks: Iterable[Task], *, workers: int = 1, scheduler: str = ""
) -> Iterator[Result]:
    """Yield results as they finish. Only a few tasks are drawn ahead, which bounds memory."""
    if workers < 1:
        raise InputError(f"`workers` must be 1 or more, and is {workers}.")
    if workers == 1 and not scheduler:
        yield from map(work, tasks)
        return
    with _cluster(scheduler) if scheduler else _processes(workers) as (executor, slots):
        running: set[Future[Result]] = set()

        def wait_until_fewer_than(limit: Callable[[], int]) -> Iterator[Result]:
            while running and len(running) >= limit():
                done, _ = wait(running, _CHECK_SECONDS, FIRST_COMPLETED)
                running.difference_update(done)
                yield from (future.result() for future in done)
                slots()  # fails if a cluster has been lost

        for task in tasks:
            running.add(executor.submit(_alone, work, task))
            yield from wait_until_fewer_than(lambda: 2 * slots())
        yield from wait_until_fewer_than(lambda: 1)


def usable_cores() -> int:
    """Count the cores that this process may use, which on a cluster are not all the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _alone(work: Callable[[Task], Result], task: Task) -> Result:
    with _ONE_AT_A_TIME:
        return work(task)


@contextmanager
def _processes(workers: int) -> Iterator[tuple[Executor, Callable[[], int]]]:
    threads = max(1, usable_cores() // workers)
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(
        workers, multiprocessing.get_context("spawn"), _start_worker, (threads,)
    ) as pool:
        try:
            yield pool, lambda: workers
        except BrokenProcessPool:
            remedy = "Run the step again to resume, with fewer workers if memory ran out."
            raise InputError("A worker process was ended.", remedy) from None
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()  # or leaving the pool would wait for every queued task
            raise


def _start_worker(threads: int) -> None:
    import sys

    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    if torch := sys.modules.get("torch"):  # spaCy may have imported it already
        torch.set_num_threads(int(os.environ["OMP_NUM_THREADS"]))

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, Callable[[], int]]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        remedy = 'Run `pip install ".[dask]"` in the folder of spacy-fairtrain\'s source.'
        raise InputError("A scheduler needs the extra `dask`.", remedy) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The Dask scheduler cannot be reached: {error}", "Check `scheduler`."
        ) from None
    watch = _ClusterWatch(client)
    with client:
        try:
            yield client.get_executor(pure=False), watch.slots
        except KilledWorker:
            problem = "Several Dask workers in a row were lost on the same piece of work."
            raise InputError(problem, f"They may need more memory. {_RESUME}") from None
        except Exception:
            watch.check_scheduler()  # Dask reports a lost scheduler by errors of many kinds
            raise


class _ClusterWatch:
    """Notices a lost scheduler or the loss of all workers, for which Dask would wait for ever."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self.last_seen_workers: float | None = None
        self.said_waiting = False

    def slots(self) -> int:
        """Count the tasks that the cluster can run at once."""
        workers = self.check_scheduler()
        if workers:
            self.last_seen_workers = time.monotonic()
        elif self.last_seen_workers is None:
            if not self.said_waiting:
                print("Waiting for the Dask cluster's first worker.", flush=True)
                self.said_waiting = True
        elif time.monotonic() - self.last_seen_workers > WORKERLESS_SECONDS:
            problem = f"The Dask cluster lost its last worker {WORKERLESS_SECONDS} seconds ago."
            raise InputError(problem, _RESUME)
        return max(2, workers)

    def check_scheduler(self) -> int:
        """Return the number of workers, or fail if the scheduler does not answer."""
        if self.client.status == "running":
            with suppress(OSError, RuntimeError, AttributeError):
                asked = self.client.scheduler.ncores
                return len(self.client.sync(asked, callback_timeout=_CONNECT_SECONDS))
        raise InputError("The connection to the Dask scheduler was lost.", _RESUME) from None
