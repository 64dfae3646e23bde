"""What the benchmarks share. Run them from the repository's root, one at a time."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.fetch import fetch
from spacy_fairtrain.corpus.settings import load_corpus_file

WORK = Path("benchmarks/work")


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def measure(*arguments: object) -> Cost:
    """Run Python with these arguments on one thread, start-up included."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(
        command, env=os.environ | {"OMP_NUM_THREADS": "1"}, stdout=sys.stderr
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Cost(
        time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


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
