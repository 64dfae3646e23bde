"""Deciding when to draw passages and when to train. Other processes do it, at a low priority."""

import math
import subprocess
import sys
import time
from dataclasses import dataclass, field

from .desk import Desk
from .workspace import Activity, Progress, Suggestions, Workspace

_PASSAGES = 20
_MOST_PASSAGES = 200
_SECONDS_A_PASSAGE = 4
"""Nobody is much quicker. So many passages are kept ready that they last while more are drawn."""
_FEWEST_NEW_ANSWERS = 8
_GROWTH = 0.03
_PAUSE = 45
"""After so many seconds, even one new answer is learnt from, and a failed draw is tried again."""


@dataclass
class _Lane:
    """Runs one job at a time."""

    name: str
    workspace: Workspace
    process: subprocess.Popen[bytes] | None = None
    problem: str = ""
    started: float = field(default_factory=time.monotonic)
    seconds: float = 0
    """How long the last job took."""

    def start(self, *arguments: object) -> None:
        job = [sys.executable, "-m", f"{__package__}.jobs", self.name, self.workspace.person]
        with (self.workspace.folder / f"{self.name}.log").open("wb") as log:
            self.process = subprocess.Popen(
                [*job, *map(str, arguments), "--", *self.workspace.run.arguments()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
            )
        self.started = time.monotonic()

    def is_busy(self) -> bool:
        if self.process and self.process.poll() is not None:
            self.seconds = time.monotonic() - self.started
            self.problem = self._last_words() if self.process.returncode else ""
            self.process = None
            if self.problem:
                print(self.problem, file=sys.stderr, flush=True)
        return self.process is not None

    def _last_words(self) -> str:
        log = self.workspace.folder / f"{self.name}.log"
        _, found, message = log.read_text("utf-8", "replace").rpartition("\nError: ")
        return message.strip() if found else f"The background work has failed. See {log}"

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait()


class Background:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.workspace = desk, desk.workspace
        self.drawing, self.learning = _Lane("draw", desk.workspace), _Lane("learn", desk.workspace)
        self.naming = _Lane("names", desk.workspace)
        self._named_with: object = None
        self._drawn_with: tuple[bytes, str] | None = None
        self._learnt_with: bytes | None = None
        self._answers = self._answers_learnt = 0
        self._last_answer = time.monotonic()

    def attend(self) -> None:
        """Start whatever is due."""
        if self.desk.corpus.pool:
            if not self.drawing.is_busy():
                self._draw_if_due()
            if not self.learning.is_busy():
                self._learn_if_due()

    def _draw_if_due(self) -> None:
        self.desk.store.refresh()  # for what the last job has drawn
        state = (self.desk.settings, self.workspace.read(Progress).latest_model)
        has_changed = state != self._drawn_with
        if self.drawing.problem and not has_changed:
            has_changed = time.monotonic() > self.drawing.started + self.drawing.seconds + _PAUSE
        if not has_changed and self._cannot_draw():
            return
        size = math.ceil(2 * self.drawing.seconds / _SECONDS_A_PASSAGE)
        size = min(max(_PASSAGES, size), _MOST_PASSAGES)
        is_low = sum(1 for _ in self.desk.waiting.new()) <= size / 2
        if is_low or has_changed:
            self._drawn_with = state
            self.drawing.start(size if is_low else 0)

    def _cannot_draw(self) -> bool:
        return bool(self.drawing.problem) or self.workspace.read(Suggestions).pool_is_used_up

    def _learn_if_due(self) -> None:
        answers = sum(len(each.history) for each in self.desk.store.answers.values())
        if answers != self._answers:
            self._answers, self._last_answer = answers, time.monotonic()
        new = answers - self._answers_learnt
        is_due = (
            self._learnt_with != self.desk.settings
            or new >= max(_FEWEST_NEW_ANSWERS, _GROWTH * answers)
            or (new > 0 and time.monotonic() > self._last_answer + _PAUSE)
        )
        # The passages come first: on a laptop, the two would slow each other.
        is_waited_for = self.drawing.is_busy() and not any(self.desk.waiting.new())
        if is_due and not is_waited_for:
            self._learnt_with, self._answers_learnt = self.desk.settings, answers
            if answers >= _FEWEST_NEW_ANSWERS or self.desk.corpus.source:
                self.learning.start()

    def find_names(self) -> None:
        """List the pool's names anew, if anything has changed that they depend on."""
        table = self.workspace.annotations
        annotated = table.exists() and table.stat().st_mtime_ns
        state = (self.desk.settings, len(self.desk.store.ids), annotated)
        if not self.naming.is_busy() and (state != self._named_with or self.naming.problem):
            self._named_with = state
            self.naming.start()

    @property
    def expects_passages(self) -> bool:
        return bool(self.desk.corpus.pool) and (self.drawing.is_busy() or not self._cannot_draw())

    @property
    def activity(self) -> str:
        if self.learning.is_busy():
            return self.workspace.read(Activity).doing or "Reading the answers"
        if not self.drawing.is_busy():
            return ""
        if self.desk.corpus.start and not self.desk.store.rounds:
            return "Choosing passages. The starting model may have to be downloaded first."
        return "Choosing passages"

    @property
    def problem(self) -> str:
        return self.drawing.problem or self.learning.problem

    def stop(self) -> None:
        self.drawing.stop()
        self.learning.stop()
        self.naming.stop()
