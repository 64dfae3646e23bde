"""A last pipe that leaves Docs alone, and adds a training and a dev loss to the scores."""

import random
from collections.abc import Callable, Iterable
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..spacy_internals import shallow_copy
from .corpus_reader import sample_words
from .losses import mean_loss
from .unknown_labels import scores_of_known_labels, without_unknown_predictions

FACTORY = "fairtrain_monitor"


@Language.factory(
    FACTORY,
    default_config={"train_words": 5000, "dev_words": 20000, "scorer": None},
    default_score_weights={"train_loss": 0.0, "dev_loss": 0.0},
)
def make_monitor(
    nlp: Language,
    name: str,
    train_words: int,
    dev_words: int,
    scorer: Callable[..., dict[str, Any]] | None,
) -> "Monitor":
    return Monitor(nlp, train_words=train_words, dev_words=dev_words, scorer=scorer)


class Monitor:
    """Measures the train and dev losses alike: without dropout, on a fixed sample of each."""

    def __init__(
        self,
        nlp: Language,
        *,
        train_words: int,
        dev_words: int,
        scorer: Callable[..., dict[str, Any]] | None,
    ) -> None:
        self.nlp, self.scorer = nlp, scorer
        self.train_words, self.dev_words = train_words, dev_words
        self.sample: list[Example] = []

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        # Repeated and changed copies would make the sample unlike the dev set.
        originals = [
            example for example in get_examples() if not example.reference.user_data.get("copy")
        ]
        self.sample = sample_words(originals, self.train_words)

    def __call__(self, doc: Doc) -> Doc:
        return doc

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return no bytes: the monitor learns nothing, and its settings are in the config."""
        return b""

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        examples = list(examples)
        state = random.getstate()  # spacy-transformers draws from it on every forward pass
        dev = list(map(without_unknown_predictions, sample_words(examples, self.dev_words)))
        train_loss, dev_loss = (mean_loss(self.nlp, part) for part in (self.sample, dev))
        random.setstate(state)
        scores = {
            "train_loss": train_loss,
            "dev_loss": dev_loss,
            "negative_dev_loss": None if dev_loss is None else -dev_loss,
            **scores_of_known_labels(self.nlp, examples),
        }
        return scores | (self.scorer(examples, groups_only=True) if self.scorer else {})


def without_monitor(nlp: Language) -> Language:
    """Return the pipeline as it is saved. Training goes on with the original."""
    shipped = shallow_copy(nlp)
    for name in nlp.component_names:
        if nlp.get_pipe_meta(name).factory == FACTORY:
            shipped.remove_pipe(name)
    return shipped


def without_monitor_callback() -> Callable[[Language], Language]:
    return without_monitor
