"""Running a Hugging Face QA model over texts of any length, and finding the best answer in each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from spacy.util import minibatch

from ..encoders.torch_loading import has_bfloat16, load_network, load_tokenizer, longest_input
from ..errors import InputError

_BATCH_TOKENS = 2048
_WINDOWS_IN_MEMORY = 256


@dataclass(frozen=True)
class Window:
    """A question with as much of its text as the QA model takes at once."""

    inputs: dict[str, list[int]]
    first: int
    """The position of the text's first subword."""
    offsets: Any
    """The start and the end in the text of each of its subwords."""

    def __len__(self) -> int:
        return len(self.inputs["input_ids"])

    def token_range(self, start: int, end: int) -> tuple[int, int] | None:
        """Return the first and the last position of a span, if the window holds all of it."""
        starts, ends = self.offsets.T
        inside = np.flatnonzero((ends > start) & (starts < end))
        if not len(inside) or start < starts[0] or end > ends[-1]:
            return None
        return self.first + int(inside[0]), self.first + int(inside[-1])


@dataclass
class Candidate:
    """The best span for a question in any window, and the least support for "no answer"."""

    start: int = -1
    end: int = -1
    logit: float = -np.inf
    probability: float = 0.0
    none_logit: float = np.inf
    none_probability: float = 1.0

    @property
    def margin(self) -> float:
        """How much likelier the span is than no answer, in log odds."""
        return self.logit - self.none_logit


class QaModel:
    """A model that rates each subword as an answer's start and end. The first means "none"."""

    def __init__(self, name: str, *, window: int, precision: str, device: str) -> None:
        self.tokenizer = load_tokenizer(name)
        network, is_trained = load_network(name, "QuestionAnswering")
        self.model = network.to(device)
        self.is_trained = is_trained
        """False for a plain encoder, whose layer for answers starts at random."""
        self.half = precision == "auto" and device == "cpu" and has_bfloat16()
        self.window = min(window, longest_input(self.tokenizer, self.model.config))

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def windows(self, question: str, text: str) -> Iterator[Window]:
        """Cover a text with windows that overlap by a third, each after the question."""
        whole = self.tokenizer(question.strip(), text, return_offsets_mapping=True, verbose=False)
        of_text = [n for n, part in enumerate(whole.sequence_ids()) if part == 1]
        if not of_text:
            return
        first, stop = of_text[0], of_text[-1] + 1
        room = self.window - (len(whole["input_ids"]) - len(of_text))
        if room < self.window // 2:
            problem = f"The question {question[:60]!r}… is too long for the reader."
            raise InputError(problem, f"Keep it under {self.window // 4} words.")
        offsets = np.array(whole.pop("offset_mapping"))
        for start in range(first, stop, room - room // 3):
            end = min(start + room, stop)
            inputs = {
                name: values[:first] + values[start:end] + values[stop:]
                for name, values in whole.items()
            }
            yield Window(inputs, first, offsets[start:end])
            if end == stop:
                break

    def logits(self, windows: Sequence[Window]) -> Any:
        """Rate each position of each window as a start and as an end. Only the text can be one."""
        import torch

        inputs = self.tokenizer.pad(
            [window.inputs for window in windows], padding_side="right", return_tensors="pt"
        ).to(self.model.device)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.half):
            output = self.model(**inputs)
        logits = torch.stack([output.start_logits, output.end_logits], dim=1).float()
        possible = torch.zeros_like(logits, dtype=torch.bool)
        for row, window in zip(possible, windows, strict=True):
            row[:, 0] = True
            row[:, window.first : window.first + len(window.offsets)] = True
        return logits.masked_fill(~possible, -1e4)

    def candidates(self, asked: Sequence[tuple[str, str]], longest: int) -> list[Candidate]:
        """Find for each question and text the best span of at most `longest` subwords."""
        import torch

        found = [Candidate() for _ in asked]
        stream = ((n, window) for n, pair in enumerate(asked) for window in self.windows(*pair))
        for windows in minibatch(stream, _WINDOWS_IN_MEMORY):
            windows.sort(key=lambda each: len(each[1]))
            for batch in in_batches([window for _, window in windows]):
                numbers, chosen = zip(*windows[batch], strict=True)
                with torch.no_grad():
                    logits = self.logits(chosen).cpu()
                rows = zip(numbers, chosen, logits.numpy(), logits.softmax(2).numpy(), strict=True)
                for number, *read in rows:
                    _improve(found[number], *read, longest=longest)
        return found


def in_batches(windows: Sequence[Window]) -> Iterator[slice]:
    """Divide windows, the shortest first, into batches of about the same number of subwords."""
    start = 0
    for end in range(1, len(windows) + 1):
        if end == len(windows) or (end + 1 - start) * len(windows[end]) > _BATCH_TOKENS:
            yield slice(start, end)
            start = end


def _improve(best: Candidate, window: Window, logits: Any, chances: Any, *, longest: int) -> None:
    """Take a window's best span, and its "no answer", where they beat those of other windows."""
    if (none_logit := float(logits[:, 0].sum())) < best.none_logit:
        best.none_logit, best.none_probability = none_logit, float(chances[:, 0].prod())
    of_text = slice(window.first, window.first + len(window.offsets))
    sums = np.add.outer(*logits[:, of_text])
    allowed = np.tril(np.triu(np.ones_like(sums, dtype=bool)), longest - 1)
    first, last = np.unravel_index(np.where(allowed, sums, -np.inf).argmax(), sums.shape)
    if sums[first, last] > best.logit:
        best.logit = float(sums[first, last])
        best.start, best.end = int(window.offsets[first, 0]), int(window.offsets[last, 1])
        best.probability = float(chances[0, of_text][first] * chances[1, of_text][last])
