"""Running tasks in this process, in local processes, or on a Dask cluster."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import TypeVar

from .errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

# Thinc's random state and a loaded model belong to the process, not to a thread of a Dask worker.
_ONE_AT_A_TIME = threading.Lock()


def run_tasks(
    work: Callable[[Task], Result], tasks: Iterable[Task], *, workers: int = 1, scheduler: str = ""
) -> Iterator[Result]:
    """Results in the order of finishing. Only a few tasks are drawn ahead, which bounds memory."""
    if workers < 1:
        raise InputError(f"`workers` must be 1 or more, and is {workers}.")
    if workers == 1 and not scheduler:
        yield from map(work, tasks)
        return
    with _cluster(scheduler) if scheduler else _processes(workers) as (executor, slots):
        running: set[Future[Result]] = set()
        for task in tasks:
            running.add(executor.submit(_alone, work, task))
            if len(running) >= 2 * slots():
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)


def _alone(work: Callable[[Task], Result], task: Task) -> Result:
    with _ONE_AT_A_TIME:
        return work(task)


@contextmanager
def _processes(workers: int) -> Iterator[tuple[Executor, Callable[[], int]]]:
    threads = max(1, (os.cpu_count() or 1) // workers)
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
        from distributed import Client
    except ImportError:
        remedy = 'Run `pip install ".[dask]"` in the folder of spacy-fairtrain\'s source.'
        raise InputError("A scheduler needs the extra `dask`.", remedy) from None
    try:
        client = Client(address, timeout=20)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The Dask scheduler cannot be reached: {error}", "Check `scheduler`."
        ) from None
    with client:
        yield client.get_executor(pure=False), lambda: max(2, len(client.nthreads()))
