"""Cutting a stream into lists of a given total size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batches_of_size(
    items: Iterable[Item], least: int, size_of: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """Yield lists that each end with the item that brings their size to `least`."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= least:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
