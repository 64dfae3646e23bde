"""A component that answers questions with words from a Doc, or says that there is no answer."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Optimizer
from tqdm import tqdm

from ..encoders.hub import ENGLISH_READER, hub_source, pinned
from ..errors import InputError
from ..schema import answers_of, questions_of
from ..storage.files import read_json, write_json
from ..tasks.questions import Questions, match
from .answer_search import Candidate, QaModel, Window, in_batches
from .fast_matrices import torch_device
from .scoring import DEFAULT_SCORER, Scorer, run_scorer
from .serialization import BytesThroughDisk

SPANS_KEY = "answers"
FORMAT_VERSION = 1
_USUAL_LONGEST_ANSWER = 30
_ANSWERS_COVERED = 0.995
_FEWEST_OF_EACH_KIND = 5
_MOST_FOR_THE_MARGIN = 300
_MOST_EMPTY_WINDOWS = 2
"""Of a long text, training reads the windows with the answer and so many without."""


@Language.factory(
    "fairtrain_reader",
    assigns=["doc.spans"],
    default_config={
        "reader": ENGLISH_READER,
        "questions": [],
        "tune": False,
        "no_answer_margin": None,
        "window": 384,
        "longest_answer": None,
        "precision": "auto",
        "scorer": DEFAULT_SCORER,
    },
    default_score_weights={Questions.score_key: 1.0, "qa_exact_match": 0.0},
)
def make_reader(
    nlp: Language,
    name: str,
    reader: str,
    questions: list[str],
    tune: bool,
    no_answer_margin: float | None,
    window: int,
    longest_answer: int | None,
    precision: str,
    scorer: Scorer | None,
) -> "Reader":
    if precision not in ("auto", "float32"):
        raise InputError(f"precision must be 'auto' or 'float32', not {precision!r}.")
    if window < 32 or (longest_answer is not None and longest_answer < 1):
        raise InputError("`window` must be 32 or more, and `longest_answer` 1 or more.")
    kind = TunedReader if tune else Reader
    return kind(reader, questions, no_answer_margin, window, longest_answer, precision, scorer)


@dataclass(eq=False)
class Reader(BytesThroughDisk):
    """Answers `doc.user_data["questions"]`, or else its own, with a pretrained QA model as it is.

    The answers go to `doc.user_data["answers"]` and, widened to tokens, `doc.spans["answers"]`.
    """

    reader: str
    questions: list[str]
    no_answer_margin: float | None
    window: int
    longest_answer: int | None
    precision: str
    scorer: Scorer | None
    cfg: dict[str, Any] = field(default_factory=dict)
    _pretrained: QaModel | None = None

    @property
    def pretrained(self) -> QaModel:
        if self._pretrained is None:
            raise InputError("The reader is not loaded.", "Call nlp.initialize() first.")
        return self._pretrained

    @property
    def margin(self) -> float:
        """By how much a span must beat "no answer": as set, or else as found in training."""
        chosen = self.cfg["margin"] if self.no_answer_margin is None else self.no_answer_margin
        return float(chosen)

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Load the QA model, and learn from the examples when to say that there is no answer."""
        gold = self._start(get_examples())
        if not self.pretrained.is_trained:
            raise InputError(
                f"{self.reader!r} has not been trained to answer questions.",
                f"Name a reader, such as {ENGLISH_READER}, or choose the model tuned_reader.",
            )
        if self.no_answer_margin is None:
            self.cfg["margin"] = self._best_margin(gold)

    def _best_margin(self, gold: list[Doc]) -> float:
        """Choose the margin with the best F1. Without both kinds of question, the reader's own."""
        gold = random.Random(0).sample(gold, min(len(gold), _MOST_FOR_THE_MARGIN))
        right = [[answer["text"] for answer in answers_of(doc)] for doc in gold]
        answerable = sum(map(any, right))
        if min(answerable, len(gold) - answerable) < _FEWEST_OF_EACH_KIND:
            return 0.0
        asked = [(questions_of(doc)[0], doc.text) for doc in gold]
        progress = tqdm(asked, "Trying the reader", unit=" questions", disable=None, leave=False)
        found = [each for batch in minibatch(progress, 32) for each in self._candidates(batch)]
        gains = [
            match(text[each.start : each.end], answers).f1 - (not any(answers))
            for (_, text), each, answers in zip(asked, found, right, strict=True)
        ]
        return best_margin([each.margin for each in found], gains)

    def _candidates(self, asked: Sequence[tuple[str, str]]) -> list[Candidate]:
        longest = self.longest_answer or self.cfg.get("longest_answer", _USUAL_LONGEST_ANSWER)
        return self.pretrained.candidates(asked, longest)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 32) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            questions = [questions_of(doc) or self.questions for doc in docs]
            if not all(questions):
                raise InputError(
                    "This model answers questions, and none is asked.",
                    'Set doc.user_data["questions"], or the component\'s `questions`.',
                )
            texts = [doc.text for doc in docs]
            asked = [(q, text) for own, text in zip(questions, texts, strict=True) for q in own]
            found = iter(self._candidates(asked))
            for doc, text, own in zip(docs, texts, questions, strict=True):
                _set_answers(doc, [self._answer(question, text, next(found)) for question in own])
                yield doc

    def _answer(self, question: str, text: str, found: Candidate) -> dict[str, Any]:
        words = text[found.start : found.end]
        if found.margin < self.margin or not words.strip():
            answer = {"text": "", "start": -1, "end": -1, "score": found.none_probability}
        else:
            start = found.start + len(words) - len(words.lstrip())
            words = words.strip()
            answer = {"text": words, "start": start, "end": start + len(words)}
            answer["score"] = found.probability
        return {"question": question, **answer}

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return run_scorer(self.scorer, examples, Questions.name, Questions.score_key)

    def _start(self, examples: Iterable[Example]) -> list[Doc]:
        """Load the QA model, and let it give answers as long as the gold's. Returns the gold."""
        name = pinned(self.reader)
        self._load(name)
        gold = [each.reference for each in examples if answers_of(each.reference)]
        lengths = [
            len(self.pretrained.tokenizer.tokenize(f" {answer['text']}"))
            for doc in gold
            for answer in answers_of(doc)
        ]
        covering = int(np.quantile(lengths or [0], _ANSWERS_COVERED, method="higher"))
        self.cfg = {
            "format_version": FORMAT_VERSION,
            "margin": 0.0,
            "longest_answer": max(covering, _USUAL_LONGEST_ANSWER),
            "source": hub_source(name),
        }
        return gold

    def _load(self, name: str) -> None:
        self._pretrained = QaModel(
            name, window=self.window, precision=self.precision, device=torch_device()
        )

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        if self.cfg:  # before initialisation there are no weights
            self.pretrained.save(Path(path) / "weights")
        write_json(Path(path) / "cfg", self.cfg)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.cfg = read_json(Path(path) / "cfg", FORMAT_VERSION)
        if self.cfg:
            self._load(str(Path(path) / "weights"))
        return self


class TunedReader(Reader):
    """A QA model that `spacy train` updates, all but its word embeddings."""

    is_trainable = True
    _optimizer: Any = None

    @property
    def model(self) -> Any:
        """The torch module. spaCy finishes the updates only of a component that has a `model`."""
        return self._pretrained and self._pretrained.model

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        self._start(get_examples())

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Add up the gradients of a batch. Dropout is the pretrained model's own."""
        examples = list(examples)
        losses = {} if losses is None else losses
        # The word embeddings are much of the weights, and a small corpus touches few of them.
        self.model.get_input_embeddings().requires_grad_(False)
        self.model.train()
        for loss in self._losses(examples, random.Random(random.random())):
            (loss / len(examples)).backward()
            losses[Questions.name] = losses.get(Questions.name, 0.0) + loss.item()
        self.model.eval()
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        """Take a step with torch's AdamW, at the rate and with the decay of spaCy's optimizer."""
        import torch

        weights = [each for each in self.model.parameters() if each.requires_grad]
        if self._optimizer is None:
            self._optimizer = torch.optim.AdamW(weights, weight_decay=sgd.L2, fused=True)
        self._optimizer.param_groups[0]["lr"] = sgd.learn_rate
        if sgd.grad_clip:
            torch.nn.utils.clip_grad_norm_(weights, sgd.grad_clip)
        self._optimizer.step()
        self._optimizer.zero_grad()

    def forward_loss(self, examples: Sequence[Example]) -> float:
        import torch

        with torch.no_grad():
            return float(sum(loss.item() for loss in self._losses(examples, random.Random(0))))

    def _losses(self, examples: Sequence[Example], rng: random.Random) -> Iterator[Any]:
        """Yield the summed cross-entropy of the starts and ends, for each batch of windows."""
        import torch

        taught = [each for example in examples for each in self._taught(example.reference, rng)]
        taught.sort(key=lambda each: len(each[0]))
        for batch in in_batches([window for window, _ in taught]):
            windows, places = zip(*taught[batch], strict=True)
            logits = self.pretrained.logits(windows)
            targets = torch.tensor(places, device=logits.device)
            yield -logits.log_softmax(2).gather(2, targets[..., None]).sum() / 2

    def _taught(self, gold: Doc, rng: random.Random) -> list[tuple[Window, tuple[int, int]]]:
        """Pair windows with an answer's first and last position. (0, 0) says that none is there."""
        if not (answers := answers_of(gold)):
            return []
        with_answer, without = [], []
        for window in self.pretrained.windows(questions_of(gold)[0], gold.text):
            places = (window.token_range(answer["start"], answer["end"]) for answer in answers)
            if place := next(filter(None, places), None):
                with_answer.append((window, place))
            else:
                without.append((window, (0, 0)))
        return with_answer + rng.sample(without, min(len(without), _MOST_EMPTY_WINDOWS))


def best_margin(margins: Sequence[float], gains: Sequence[float]) -> float:
    """Find where to stop answering, given what each question gains by an answer over none."""
    order = np.argsort(margins)[::-1]
    ranked = np.clip(np.array(margins)[order], -100, 100)
    between = (np.r_[ranked[0] + 2, ranked] + np.r_[ranked, ranked[-1] - 2]) / 2
    totals = np.r_[0, np.cumsum(np.array(gains)[order])]
    return float(min(between[np.isclose(totals, totals.max())], key=abs))


def _set_answers(doc: Doc, answers: list[dict[str, Any]]) -> None:
    doc.user_data["answers"] = answers
    spans = (
        doc.char_span(each["start"], each["end"], each["question"], alignment_mode="expand")
        for each in answers
        if each["text"]
    )
    doc.spans[SPANS_KEY] = [span for span in spans if span]
