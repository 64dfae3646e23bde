"""The audit's speed beside fairlearn's MetricFrame, and how its time and memory grow.

With the argument `command`: `fairtrain audit` on a file, beside `read_csv` and `audit_table`.
"""

import sys
import timeit
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate
from harness import WORK, measure, peak_megabytes, row
from sklearn.metrics import accuracy_score, precision_score, recall_score

from spacy_fairtrain import audit_table

METRICS = (selection_rate, recall_score, false_positive_rate, precision_score, accuracy_score)
RESAMPLES = 100


def table(rows):
    """Two groups, and a unit for every 100 rows."""
    rng = np.random.default_rng(0)
    gold, unit = rng.integers(2, size=rows), rng.integers(rows // 100, size=rows)
    group = np.array(["female", "male"], dtype=object)[unit % 2]
    guess = gold ^ (rng.random(rows) < 0.2)
    return pd.DataFrame({"gold": gold, "guess": guess, "unit": unit, "group": group})


def ours(frame):
    audit_table(frame, gold="gold", predicted="guess", groups=["group"], unit="unit", positive=1)


def peer(frame, **options):
    metrics = {metric.__name__: metric for metric in METRICS}
    columns = {"y_true": frame.gold, "y_pred": frame.guess, "sensitive_features": frame.group}
    MetricFrame(metrics=metrics, **columns, **options)


def seconds(work, repeat):
    return min(timeit.repeat(work, number=1, repeat=repeat))


def main():
    small, large = table(10_000), table(1_000_000)
    row("", "MetricFrame, seconds", "audit with intervals, seconds", "ratio")
    resampled = partial(peer, small, n_boot=RESAMPLES, ci_quantiles=[0.025, 0.975], random_state=0)
    times = seconds(resampled, 1) * 1000 / RESAMPLES, seconds(partial(ours, small), 9)
    row(f"10,000 rows, 1,000 resamples (scaled from {RESAMPLES})", *times, times[0] / times[1])
    times = seconds(partial(peer, large), 2), seconds(partial(ours, large), 5)
    row("a million rows, MetricFrame without intervals", *times, times[0] / times[1])
    row("rows", "seconds", "peak MB beyond the table")
    for rows in (10**5, 10**6, 10**7):
        frame = table(rows)
        spent = seconds(partial(ours, frame), 2)
        tracemalloc.start()
        ours(frame)
        row(f"{rows:,}", spent, tracemalloc.get_traced_memory()[1] / 2**20)
        tracemalloc.stop()


def command(rows=5_000_000):
    WORK.mkdir(parents=True, exist_ok=True)
    path = WORK / "predictions.csv"
    frame = table(rows)
    frame.assign(p=np.random.default_rng(0).random(rows).round(6)).to_csv(path, index=False)
    row("columns", "in Python, CPU seconds", "the command", "ratio", "MB", "the command", "ratio")
    for title, keywords in (("labels", {}), ("with probabilities", {"probability": "p"})):
        keywords = {"gold": "gold", "predicted": "guess", "unit": "unit"} | keywords
        in_python = (
            "import pandas, spacy_fairtrain; spacy_fairtrain.audit_table("
            f"pandas.read_csv({str(path)!r}), groups=['group'], **{keywords})"
        )
        options = [f"--{name}={value}" for name, value in keywords.items()]
        options += ["--group=group", f"--output={WORK / 'audit'}"]
        by_command = "from spacy_fairtrain.cli import main; main()"
        runs = [("-c", in_python), ("-c", by_command, "audit", path, *options)]
        times = [min(measure(*run).cpu_seconds for _ in range(2)) for run in runs]
        peaks = [peak_megabytes(*run)[0] for run in runs]
        row(title, *times, times[1] / times[0], *peaks, peaks[1] / peaks[0])


if __name__ == "__main__":
    command() if sys.argv[1:] == ["command"] else main()
