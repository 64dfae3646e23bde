"""What the benchmarks share. Run them from the repository's root, one at a time."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from spacy_fairtrain.config.corpus_file import load_corpus_file
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.fetch import fetch

WORK = Path("benchmarks/work")


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float


def measure(*arguments: object) -> Cost:
    """Run Python with these arguments on one thread, start-up included."""
    started = time.perf_counter()
    process = _start(arguments)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{process.args} failed")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime)


def peak_megabytes(*arguments: object) -> list[float]:
    """The peak of all resident memory, and of the part that no file backs. Needs Linux.

    The system may drop idle pages of libraries in a long run, which hides growth in the first.
    `ru_maxrss` will not do, since a child's starts from its parent's.
    """
    process, peaks = _start(arguments), {"VmHWM": 0, "RssAnon": 0}
    while process.poll() is None:
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            name, _, value = line.partition(":")
            if name in peaks:
                peaks[name] = max(peaks[name], int(value.split()[0]))
        time.sleep(0.01)
    if process.returncode:
        raise SystemExit(f"{process.args} failed")
    return [kilobytes / 1024 for kilobytes in peaks.values()]


def _start(arguments: tuple[object, ...]) -> subprocess.Popen[bytes]:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, stdout=sys.stderr)


def public_corpus(name: str):
    """The corpus file and the converted Docs."""
    corpus = load_corpus_file(Path(f"configs/corpora/{name}.yml"))
    fetch(corpus.download, Path("assets"))
    return corpus, convert(corpus).docs


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(
            f"{c:.3g}"
            if isinstance(c, float) and c < 100
            else f"{c:,.0f}"
            if isinstance(c, float)
            else str(c)
            for c in cells
        ),
        "|",
        flush=True,
    )
