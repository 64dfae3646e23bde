"""How far annotating has come, and how long the rest will take."""

import sys
from collections.abc import Iterable, Iterator

from tqdm import tqdm

from ..corpus.records import Record
from ..corpus.unannotated import Texts
from ..storage.sources import SourceFile

_WORTH_SAYING_SECONDS = 20


class Progress:
    """Shows a bar on a terminal, and prints an estimate once, which a log file keeps too."""

    def __init__(self, texts: Texts, workers: int | None) -> None:
        """`workers` is None for a cluster, whose size may change."""
        self._texts, self._workers = texts, workers
        self._read = self._done = 0
        self._characters_per_byte = 1.0
        self._has_estimated = False
        self.bar = tqdm(
            desc="Annotating", unit=" characters", unit_scale=True, disable=None, leave=False
        )

    def follow(self, texts: Iterable[tuple[SourceFile, Record]]) -> Iterator[Record]:
        """Pass the texts on, learning from each finished file how much of a file is markup."""
        current, finished_bytes = None, 0
        for file, record in texts:
            if current is not None and file is not current:
                finished_bytes += current.size
                self._characters_per_byte = self._read / max(1, finished_bytes)
            current = file
            self._read += len(record.text)
            yield record
        self._characters_per_byte = 0  # all is read, so there is nothing left to guess

    def advance(self, characters: int, seconds: float | None = None) -> None:
        """Count a shard as done. One that an earlier run did took no `seconds`."""
        self._done += characters
        total = max(self._read, round(self._texts.bytes * self._characters_per_byte))
        self.bar.total = total
        self.bar.update(characters)
        if seconds is None or self._has_estimated:
            return
        self._has_estimated = True
        left = (total - self._done) * seconds / characters / (self._workers or 1)
        if left >= _WORTH_SAYING_SECONDS:
            shared = "" if self._workers else ", divided among the cluster's workers"
            tqdm.write(
                f"The rest will take about {rough_duration(left)}{shared}, going by the first "
                "texts and the size of the files."
            )
            sys.stdout.flush()


def rough_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{round(seconds, -1):.0f} seconds"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds / 3600:.0f} hours" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days"
