"""Loading a trained pipeline, and running it over texts that carry their metadata."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import starmap
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import require_gpu

from ..encoders.embedding_cache import ArrayCache
from ..errors import InputError
from .encoder import FrozenEncoder
from .fast_matrices import use_fast_matrices
from .linker import linker_pipes
from .long_texts import PassageReading, TextReading, TextWithData, blank_doc
from .passages import (
    DIVIDER,
    JOINER,
    divided,
    divider_config,
    drop_hidden_states,
    joined,
    passage_pipes,
    reading_of,
)


def select_device(gpu_id: int) -> None:
    if gpu_id >= 0:
        try:
            require_gpu(gpu_id)
        except (ValueError, RuntimeError) as error:
            remedy = "Install cupy for your CUDA version, or set gpu_id to -1."
            raise InputError(f"GPU {gpu_id} cannot be used: {error}.", remedy) from None


def load_model(name: str | Path, *, gpu_id: int = -1, cache: Path | None = None) -> Language:
    select_device(gpu_id)
    try:
        nlp = spacy.load(name)
    except OSError:
        remedy = "Give the folder of a trained pipeline, or the name of an installed one."
        raise InputError(f"There is no spaCy pipeline {str(name)!r}.", remedy) from None
    nlp.max_length = sys.maxsize  # reading a corpus has set the limit already
    for _, pipe in nlp.pipeline:
        if cache and isinstance(pipe, FrozenEncoder):
            pipe.cache = ArrayCache(cache)
    if (reading := TextReading.of(nlp.meta)) and not passage_pipes(nlp):  # an earlier release's
        nlp.add_pipe(DIVIDER, "divider", first=True, config=divider_config(reading))
        nlp.add_pipe(JOINER, "joiner")
    return use_fast_matrices(nlp)


def predict(
    nlp: Language, texts: Iterable[TextWithData], batch_size: int | None = None
) -> Iterator[Doc]:
    """Yield a predicted Doc for each text, read as the model read in training.

    The texts come from our readers, so their paratext is left out and, for spans and tags, they
    are passages. A book's Doc holds only its sample, which spares tokenizing the rest. Names are
    not linked, since that takes all the passages of a document.
    """
    reading = reading_of(nlp)
    if isinstance(reading, TextReading):
        reading, batch_size = replace(reading, paratext="keep"), None
        texts = starmap(reading.sampled, texts)
    else:
        reading = PassageReading()
    parts = divided(nlp, reading, (blank_doc(nlp, *each) for each in texts))
    skipped = passage_pipes(nlp) + linker_pipes(nlp)
    for doc in joined(nlp.pipe(parts, batch_size=batch_size, disable=skipped)):
        drop_hidden_states(doc)
        yield doc
