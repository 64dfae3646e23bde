"""The greedy search of spaCy's entity recogniser, done for many texts at once with numpy.

spaCy tests every move at every token one by one, which takes longer than the network itself.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span

from ..spacy_internals import RecogniserParts
from ..text.batches import batches_of_size

# In tokens. The search gains from many texts, and the network from arrays that fit the CPU's cache.
_SEARCHED_TOGETHER = 16_000
_ENCODED_TOGETHER = 1_000


def is_plain_recogniser(nlp: Language) -> bool:
    """Tell whether the pipeline is `ner` alone, as configs/tasks/ner.cfg sets it up, on a CPU."""
    return len(nlp.pipeline) == 1 and RecogniserParts.of(nlp.pipeline[0][1]) is not None


def recognise(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    """Do what `nlp.pipe` does, for a plain recogniser and Docs that have no entities yet."""
    search = _Search(_parts(nlp))
    for batch in batches_of_size(docs, _SEARCHED_TOGETHER, len):
        if filled := [doc for doc in batch if len(doc)]:
            search.set_entities(filled)
        yield from batch


def token_uncertainties(nlp: Language, docs: Sequence[Doc]) -> Iterator[list[tuple[str, float]]]:
    """Yield for each Doc, token by token, the likeliest label and the chance of another move.

    The pipeline must be a plain recogniser, and no Doc may be empty.
    """
    search = _Search(_parts(nlp))
    for batch in batches_of_size(docs, _SEARCHED_TOGETHER, len):
        yield from search.uncertainties(batch)


def _parts(nlp: Language) -> RecogniserParts:
    parts = RecogniserParts.of(nlp.pipeline[0][1])
    if parts is None:
        raise ValueError("The pipeline is no plain entity recogniser.")
    return parts


class _Search:
    """Each token gets a move: Begin, In, Last or Unit of a label, or Out."""

    def __init__(self, parts: RecogniserParts) -> None:
        self.parts = parts
        names = parts.moves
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

    def uncertainties(self, docs: Sequence[Doc]) -> Iterator[list[tuple[str, float]]]:
        edges = np.cumsum([0, *map(len, docs)])
        scores = np.empty((edges[-1], len(self.labels)), dtype="float32")
        self._moves(docs, edges, scores)
        uncertainty = 1 - 1 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1)
        scores[:, self.out] = -np.inf
        labels = np.array(self.labels)[scores.argmax(axis=1)]
        tokens = list(zip(labels.tolist(), uncertainty.tolist(), strict=True))
        for start, end in pairwise(edges):
            yield tokens[start:end]

    def _moves(self, docs: Sequence[Doc], edges: Any, all_scores: Any = None) -> Any:
        """Choose the best allowed move at the first token of every Doc, then at the next.

        `all_scores` is an array to fill with each token's scores, if they are wanted.
        """
        lower, upper, bias = self.parts.lower, self.parts.upper, self.parts.bias
        batches = batches_of_size(docs, _ENCODED_TOGETHER, len)
        vectors = np.concatenate([self.parts.tok2vec.predict(batch) for batch in batches])
        # What a token adds as the current one, as an open entity's first, and as its latest.
        # Row 0 stands for no token.
        adds = lower.predict(vectors)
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
            if all_scores is not None:
                all_scores[token] = scores
            more = token + 1 < end
            token, end, previous, first = token[more] + 1, end[more], previous[more], first[more]
        return moves

    def _allowed_by_tokens(self, docs: Sequence[Doc], edges: Any) -> Any:
        """Mark the moves that neither start on white space nor go on past a sentence's end."""
        flags = np.concatenate([doc.to_array(["IS_SPACE", "SENT_START"]) for doc in docs]) == 1
        is_last = np.roll(flags[:, 1], -1)
        is_last[edges[1:] - 1] = True
        return ~(flags[:, :1] & self.starts | is_last[:, None] & self.goes_on)
