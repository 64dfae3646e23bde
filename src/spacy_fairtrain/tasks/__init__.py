"""The tasks. Each file that lists some in `TASKS` says all that is particular to them.

spaCy imports this package whenever it starts, so its files import heavy libraries only when used.
"""

from functools import cache

from ..discovery import declared_in
from ..errors import unknown
from .base import Level, Task

__all__ = ["Level", "Task", "all_tasks", "get_task"]


@cache
def all_tasks() -> dict[str, Task]:
    """Return every task by its name."""
    tasks: list[Task] = declared_in(__name__, "TASKS")
    return {task.name: task for task in sorted(tasks, key=lambda task: task.name)}


def get_task(name: str) -> Task:
    """Return the task of this name, with its default settings."""
    if name not in all_tasks():
        raise unknown("task", name, all_tasks())
    return all_tasks()[name]
