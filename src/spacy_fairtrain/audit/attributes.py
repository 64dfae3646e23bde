"""One attribute of an audit, with the counts that its groups are compared on."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..metrics import ALL
from ..tasks import Task
from ..tasks.counts import Block
from .groups import Coded, Options, reference_of
from .stats.averages import label_means
from .stats.intervals import Array, Sample
from .stats.unit_counts import Cells, Items


class GroupSamples(NamedTuple):
    """The rates of one block, for each group by its number."""

    block: Block
    samples: dict[int, Sample]
    note: str = ""


@dataclass(frozen=True)
class Attribute:
    name: str
    groups: Coded
    items: Items
    blocks: Sequence[Block]
    reference: int
    cells: Cells
    averaging: Task | None
    """The task, if it has means over the labels and the items are its texts."""
    rare_labels: Collection[str]

    @classmethod
    def of(
        cls,
        name: str,
        groups: Coded,
        items: Items,
        blocks: Sequence[Block],
        options: Options,
        task: Task | None = None,
    ) -> "Attribute":
        sizes = np.bincount(groups.codes, items.weights, len(groups.names))
        reference = reference_of(name, groups, sizes, options)
        cells = Cells(items, groups.codes, len(groups.names))
        averaging = task if task and task.has_macro_average else None
        return cls(name, groups, items, blocks, reference, cells, averaging, options.rare_labels)

    @property
    def sizes(self) -> Array:
        """The number of items in each group."""
        return np.bincount(self.groups.codes, self.items.weights, len(self.groups.names))

    @property
    def units(self) -> Array:
        """The number of units in each group."""
        return np.asarray(np.add.reduceat(self.cells.copies, self.cells.edges[:-1]))

    def samples(self) -> Iterator[GroupSamples]:
        """Yield each block's samples, and then those of the means over the labels."""
        by_block = [self.cells.samples(block) for block in self.blocks]
        for block, by_group in zip(self.blocks, by_block, strict=True):
            yield GroupSamples(block, dict(enumerate(by_group)))
        if self.averaging:
            compared = np.flatnonzero(self.units > 1).tolist()
            labels, means = label_means(
                self.blocks, by_block, compared, self.averaging, self.rare_labels
            )
            for metric, of_groups in means.items():
                block = Block(ALL, self.blocks[0].level, {}, [metric])
                yield GroupSamples(block, of_groups, f"over {', '.join(labels)}")
