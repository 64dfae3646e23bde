"""The greedy search of spaCy's entity recogniser, done for many texts at once with numpy.

spaCy tests every move at every token one by one, which takes longer than the network itself.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import EntityRecognizer
from spacy.tokens import Doc, Span
from thinc.api import NumpyOps

# In tokens. The search gains from many texts, and the network from arrays that fit the CPU's cache.
_SEARCHED_TOGETHER = 16_000
_ENCODED_TOGETHER = 1_000


def is_plain_recogniser(nlp: Language) -> bool:
    """Whether the pipeline is `ner` alone, as configs/tasks/ner.cfg sets it up, on a CPU."""
    pipes: list[Any] = [pipe for _, pipe in nlp.pipeline]
    if [type(pipe) for pipe in pipes] != [EntityRecognizer]:
        return False
    model = pipes[0].model
    return bool(
        pipes[0].cfg["beam_width"] == 1
        and model.name == "parser_model"
        and isinstance(model.ops, NumpyOps)
        and model.attrs["has_upper"]
        and not model.attrs["unseen_classes"]
        and model.get_ref("lower").get_dim("nF") == 3
        and model.get_ref("lower").get_dim("nP") > 1
    )


def recognise(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    """As `nlp.pipe`, for a plain recogniser and Docs that have no entities yet."""
    search = _Search(nlp.pipeline[0][1])
    for batch in _batches(docs, _SEARCHED_TOGETHER):
        if filled := [doc for doc in batch if len(doc)]:
            search.set_entities(filled)
        yield from batch


def _batches(docs: Iterable[Doc], tokens: int) -> Iterator[list[Doc]]:
    batch, size = [], 0
    for doc in docs:
        batch.append(doc)
        size += len(doc)
        if size >= tokens:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Search:
    """Each token gets a move: Begin, In, Last or Unit of a label, or Out."""

    def __init__(self, ner: Any) -> None:
        self.model = ner.model
        names = [ner.moves.get_class_name(n) for n in range(ner.moves.n_moves)]
        self.labels = [name[2:] for name in names]
        kind, label = np.array([name[0] for name in names]), np.array(self.labels)
        self.starts = np.isin(kind, ["B", "U"]) & (label != "")
        self.ends = np.isin(kind, ["L", "U"]) & (label != "")
        self.goes_on = np.isin(kind, ["B", "I"])
        self.out = int(np.flatnonzero(kind == "O")[0])
        # A row for each move, saying which moves may come next.
        self.may_follow = np.where(
            self.goes_on[:, None],
            np.isin(kind, ["I", "L"]) & (label[:, None] == label),
            self.starts | (kind == "O"),
        )

    def set_entities(self, docs: Sequence[Doc]) -> None:
        edges = np.cumsum([0, *map(len, docs)])
        for doc, moves in zip(docs, np.split(self._moves(docs, edges), edges[1:-1]), strict=True):
            firsts, lasts = (np.flatnonzero(k[moves]).tolist() for k in (self.starts, self.ends))
            doc.set_ents(
                [
                    Span(doc, first, last + 1, self.labels[moves[first]])
                    for first, last in zip(firsts, lasts, strict=True)
                ]
            )

    def _moves(self, docs: Sequence[Doc], edges: Any) -> Any:
        """The best allowed move at the first token of every Doc, then at the second, and so on."""
        tok2vec, lower, upper = self.model.layers
        vectors = np.concatenate([tok2vec.predict(b) for b in _batches(docs, _ENCODED_TOGETHER)])
        # What a token adds as the current one, as an open entity's first, and as its latest.
        # Row 0 stands for no token.
        adds, bias = lower.predict(vectors), lower.get_param("b")
        allowed = self._allowed_by_tokens(docs, edges)
        moves = np.empty(len(vectors), dtype=int)
        token, end = edges[:-1], edges[1:]
        previous, first = np.full(len(docs), self.out), token
        while len(token):
            is_open = self.goes_on[previous]
            first = np.where(is_open, first, token)
            pieces = adds[token + 1, 0] + adds[(first + 1) * is_open, 1] + adds[token * is_open, 2]
            scores = upper.predict(lower.ops.maxout(pieces + bias)[0])
            scores[~(self.may_follow[previous] & allowed[token])] = -np.inf
            previous = scores.argmax(axis=1)
            moves[token] = previous
            more = token + 1 < end
            token, end, previous, first = token[more] + 1, end[more], previous[more], first[more]
        return moves

    def _allowed_by_tokens(self, docs: Sequence[Doc], edges: Any) -> Any:
        """No entity starts on white space, or goes on past the end of a sentence or text."""
        flags = np.concatenate([doc.to_array(["IS_SPACE", "SENT_START"]) for doc in docs]) == 1
        is_last = np.roll(flags[:, 1], -1)
        is_last[edges[1:] - 1] = True
        return ~(flags[:, :1] & self.starts | is_last[:, None] & self.goes_on)
