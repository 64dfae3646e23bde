"""One attribute of an audit, with the counts that its groups are compared on."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..metrics import ALL
from ..tasks import Task
from ..tasks.counts import Block
from .groups import Coded, Options, reference_of
from .stats.averages import MEANS, LabelMeans
from .stats.intervals import Array, Sample
from .stats.unit_counts import Cells, Items


class GroupSamples(NamedTuple):
    """The rates of one block, for each group by its number."""

    block: Block
    samples: dict[int, Sample]
    note: str = ""
    reports_reference: bool = True
    """False where the reference group's sample was made only to be compared with the others."""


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
            yield from self._means(
                LabelMeans(self.blocks, by_block, self.averaging, self.rare_labels)
            )

    def _means(self, means: LabelMeans) -> Iterator[GroupSamples]:
        """Compare each group over the labels that it shares with the reference group.

        What a third group lacks must not hide a gap between these two.
        """
        of_reference = means.labels_of(self.reference)
        if len(of_reference) < 2:
            return
        compared = np.flatnonzero(self.units > 1).tolist()
        by_labels: dict[tuple[str, ...], list[int]] = {of_reference: []}
        for group in compared:
            by_labels.setdefault(means.labels_of(group, self.reference), []).append(group)
        for metric in MEANS:
            block = Block(ALL, self.blocks[0].level, {}, [metric])
            for labels, groups in by_labels.items():
                both = sorted({*groups, *{self.reference}.intersection(compared)})
                if groups:
                    samples = {group: means.sample(metric, group, labels) for group in both}
                    note = f"over {', '.join(labels)}"
                    yield GroupSamples(block, samples, note, labels == of_reference)
