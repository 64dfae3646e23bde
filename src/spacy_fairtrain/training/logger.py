"""A training logger that shows both losses, writes log.jsonl and ends with a diagnosis."""

import json
import math
import sys
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from spacy.language import Language
from tqdm import tqdm

from ..spacy_internals import evaluate_as_training_does
from ..storage.files import check_version, remove, strict, write_text
from .diagnosis import diagnose
from .monitor import without_monitor

_Hooks = tuple[Callable[..., None], Callable[[], None]]


def logger(score: str | None = None) -> Callable[..., _Hooks]:
    """Make the logger. `score` names the score to show, if not the one that picks model-best."""

    def setup(nlp: Language, stdout: IO[str] = sys.stdout, stderr: IO[str] = sys.stderr) -> _Hooks:
        log = _Log(nlp, score, stdout, stderr)
        return log.step, log.finish

    return setup


class _Log:
    def __init__(self, nlp: Language, score: str | None, stdout: IO[str], stderr: IO[str]) -> None:
        self.nlp, self.score, self.stdout = nlp, score, stdout
        self.config = nlp.config.interpolate()
        self.rows: list[dict[str, Any]] = []
        self.steps, self.started = 0, time.monotonic()
        self.best = -math.inf
        self.folder: Path | None = None
        self.outer_error = sys.exception()
        self.write(
            f"{'step':>7} {'epoch':>6} {'train loss':>11} {'dev loss':>11} {'dev score':>10} "
            f"{'time':>7}"
        )
        total = self.config["training"]["max_steps"] or None
        self.bar = tqdm(
            total=total, desc="Training", unit=" steps", file=stderr, disable=None, leave=False
        )

    def write(self, line: str) -> None:
        tqdm.write(line, file=self.stdout)
        self.stdout.flush()

    def step(self, info: dict[str, Any] | None) -> None:
        self.bar.update(int(self.steps > 0))
        self.steps += 1
        if info is not None:
            self.record(info)

    def record(self, info: dict[str, Any]) -> bool:
        """Print and store an evaluation, and tell whether it is the best so far."""
        scores = info["other_scores"]
        best = bool(info["score"] >= self.best)  # of equal scores, spaCy keeps the later
        self.best = max(self.best, info["score"])
        row = {
            "format_version": 1,
            "step": info["step"],
            "epoch": info["epoch"],
            "train_loss": scores.get("train_loss"),
            "dev_loss": scores.get("dev_loss"),
            "score": scores.get(self.score, 0.0) if self.score else info["score"],
            "selection_score": info["score"],
            "best": best,
            "seconds": round(time.monotonic() - self.started, 1),
        }
        self.rows.append(
            row
            | {key: scores[key] for key in ("worst_group_score", "group_scores") if key in scores}
        )
        losses = " ".join(
            f"{'–' if row[key] is None else format(row[key], '#.4g'):>11}"
            for key in ("train_loss", "dev_loss")
        )
        clock = tqdm.format_interval(row["seconds"])
        self.write(
            f"{row['step']:>7} {row['epoch']:>6} {losses} {row['score']:>10.3f} "
            f"{clock:>7}{'  best so far' if best else ''}"
        )
        self.folder = Path(info["output_path"]).parent if "output_path" in info else self.folder
        if self.folder:
            write_text(
                self.folder / "log.jsonl",
                "".join(json.dumps(strict(row)) + "\n" for row in self.rows),
            )
        return best

    def finish(self) -> None:
        self.bar.close()
        if not self.rows or sys.exception() is not self.outer_error:
            return
        if self.rows[-1]["step"] != self.steps - 1:
            self._evaluate_last_step()
        best = [row for row in self.rows if row["best"]][-1:] or self.rows[:1]
        self.write(f"model-best is from step {best[0]['step']}.")
        if self.rows[0]["dev_loss"] is not None:
            self.write(textwrap.fill(str(diagnose(self.rows)), 80))

    def _evaluate_last_step(self) -> None:
        """Evaluate the last step, which spaCy skips unless it is a multiple of eval_frequency."""
        info = evaluate_as_training_does(
            self.nlp, self.config, self.steps - 1, self.rows[-1]["epoch"]
        )
        if self.record(info) and self.folder:
            remove(self.folder / "model-best")
            without_monitor(self.nlp).to_disk(self.folder / "model-best")


def read_log(folder: Path) -> list[dict[str, Any]]:
    path = folder / "log.jsonl"
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    for row in rows:
        check_version(row, path)
    return rows
