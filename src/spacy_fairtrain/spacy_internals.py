"""All that relies on parts of spaCy, srsly and spacy-transformers which are not documented.

A minor release may change any of them. tests/test_spacy_internals.py then names the part.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import srsly
from spacy.language import Language
from spacy.pipeline import EntityRecognizer
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.training.loop import create_evaluation_callback, update_meta
from spacy.util import resolve_dot_names
from thinc.api import NumpyOps

PIPELINE_STATE = ("_components", "_pipe_meta", "_pipe_configs", "_disabled", "_config", "_meta")
TRANSFORMER_OUTPUT: Any = ("._.", "trf_data", None, None)
"""The key under which `doc._.trf_data` lies in a Doc's user data."""


def add_to_docbin(docbin: DocBin, doc: Doc) -> None:
    """Do what DocBin.add does, which is slow as it looks up nine strings for every token."""
    array = doc.to_array(["SPACY", *docbin.attrs]).reshape(len(doc), 1 + len(docbin.attrs))
    docbin.tokens.append(array[:, 1:])
    docbin.spaces.append(array[:, :1].astype(bool))
    docbin.flags.append({"has_unknown_spaces": doc.has_unknown_spaces})
    docbin.cats.append(doc.cats)
    docbin.user_data.append(srsly.msgpack_dumps(doc.user_data))
    docbin.span_groups.append(doc.spans.to_bytes())
    keys = np.unique(doc.to_array(["ORTH", "TAG", "ENT_TYPE", "ENT_KB_ID"])).tolist()
    docbin.strings.update(map(doc.vocab.strings.__getitem__, keys))
    spans = (span for group in doc.spans.values() for span in group)
    docbin.strings.update(text for span in spans for text in (span.label_, span.kb_id_))


def docbin_user_data(docbin: DocBin) -> list[dict[str, Any]]:
    """Return each Doc's user data, without the cost of building the Docs."""
    with codecs_found_once():
        return [srsly.msgpack_loads(data) if data else {} for data in docbin.user_data]


@contextmanager
def codecs_found_once() -> Iterator[None]:
    """Keep srsly from searching all installed packages for codecs on every call."""
    registries: list[Any] = [srsly.msgpack_encoders, srsly.msgpack_decoders]
    for registry in registries:
        registry.get_all = registry.get_all().copy
    try:
        yield
    finally:
        for registry in registries:
            vars(registry).pop("get_all", None)


def remember_more_words(nlp: Language) -> Language:
    """Enlarge the tokenizer's cache. It holds 10,000 forms, and is far slower on the rest."""
    if hasattr(nlp.tokenizer, "max_cache_size"):
        nlp.tokenizer.max_cache_size = 500_000
    return nlp


def shallow_copy(nlp: Language) -> Language:
    """Return a pipeline with the same components, from which one can be removed on its own."""
    twin = copy.copy(nlp)
    for name in PIPELINE_STATE:
        setattr(twin, name, getattr(nlp, name).copy())
    return twin


def evaluate_as_training_does(
    nlp: Language, config: Mapping[str, Any], step: int, epoch: int
) -> dict[str, Any]:
    """Score the dev set and record it in the pipeline's meta. Returns what a logger is given."""
    training = config["training"]
    (dev,) = resolve_dot_names(config, [training["dev_corpus"]])  # type: ignore[arg-type]
    score, scores = create_evaluation_callback(nlp, dev, training["score_weights"])()
    info = {"step": step, "epoch": epoch, "score": score, "other_scores": scores, "losses": {}}
    update_meta(training, nlp, info)
    return info


def transition_loss(pipe: Any, examples: Sequence[Example]) -> float:
    """Return the loss of an entity recogniser or a parser, from a forward pass alone."""
    unseen = set(pipe.model.attrs["unseen_classes"])  # get_batch_loss changes these
    states, golds, _ = pipe.moves.init_gold_batch(examples)
    model = pipe.model.predict([example.predicted for example in examples])
    losses = {pipe.name: 0.0}
    while states:
        scores = model.predict(states)
        pipe.get_batch_loss(states, golds, scores, losses)
        pipe.transition_states(states, scores)
        golds = [gold for state, gold in zip(states, golds, strict=True) if not state.is_final()]
        states = [state for state in states if not state.is_final()]
    model.clear_memory()
    pipe.model.attrs["unseen_classes"].update(unseen)
    return float(losses[pipe.name])


@dataclass(frozen=True)
class RecogniserParts:
    """The moves and the three layers of spaCy's entity recogniser."""

    moves: list[str]
    """Names such as B-PER and O, in the order of the scores."""
    tok2vec: Any
    lower: Any
    """Gives what a token adds to the hidden layer in each of its three roles."""
    upper: Any
    bias: Any

    @classmethod
    def of(cls, pipe: Any) -> Self | None:
        """Return the parts, or None unless the pipe is `ner` as configs/tasks/ner.cfg has it."""
        if type(pipe) is not EntityRecognizer or pipe.model.name != "parser_model":
            return None
        model, lower = pipe.model, pipe.model.get_ref("lower")
        is_plain = (
            pipe.cfg["beam_width"] == 1
            and isinstance(model.ops, NumpyOps)
            and model.attrs["has_upper"]
            and not model.attrs["unseen_classes"]
            and lower.get_dim("nF") == 3
            and lower.get_dim("nP") > 1
        )
        if not is_plain:
            return None
        moves = [pipe.moves.get_class_name(number) for number in range(pipe.moves.n_moves)]
        tok2vec, lower, upper = model.layers
        return cls(moves, tok2vec, lower, upper, lower.get_param("b"))
