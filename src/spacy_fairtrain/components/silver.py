"""Teaching a new network silver labels, before `spacy train` gives it the gold."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import DocBin
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from thinc.api import Adam
from tqdm import tqdm

from .encoder import FrozenEncoder
from .fast_matrices import use_fast_matrices
from .long_texts import unsolved

_BATCH_WORDS = 300
_LEARN_RATE = 0.002
_DROPOUT = 0.3


def read_silver(nlp: Language, path: str) -> list[Example]:
    """Make an example of each Doc, with the hidden states of the pipeline's encoder."""
    docs = DocBin(store_user_data=True).from_disk(Path(path)).get_docs(nlp.vocab)
    examples = [unsolved(nlp, doc) for doc in docs if len(doc)]
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, FrozenEncoder):
            embedded = pipe.pipe((example.predicted for example in examples), batch_size=8)
            list(tqdm(embedded, "Embedding", len(examples), disable=None, delay=1, leave=False))
    return examples


def learn_silver(nlp: Language, pipe: Any, examples: Sequence[Example], steps: int) -> None:
    """Update an initialised component, at a rate that rises briefly and then falls to nothing."""
    use_fast_matrices(nlp)
    optimizer, warmup = (
        Adam(_LEARN_RATE, L2=0.01, grad_clip=1.0, use_averages=False),
        1 + steps / 20,
    )
    batches = _batches(list(examples))
    for step in tqdm(range(1, steps + 1), "Silver labels", disable=None, delay=1, leave=False):
        optimizer.learn_rate = _LEARN_RATE * min(step / warmup, 1 - step / (steps + 1))
        pipe.update(next(batches), drop=_DROPOUT, sgd=optimizer)


def _batches(examples: list[Example]) -> Iterator[list[Example]]:
    while True:
        random.shuffle(examples)  # spaCy has seeded it
        yield from minibatch_by_words(examples, _BATCH_WORDS)
