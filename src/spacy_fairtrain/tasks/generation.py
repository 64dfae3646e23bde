"""Texts that a system wrote, such as translations, against references (`generation`)."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein

from ..errors import InputError
from ..messages import Message
from ..metrics import ALL
from ..text.cutting import WITHOUT_SPACES, spaced_out
from .annotations import Annotation
from .base import WholeTexts
from .counts import Array, Block, Counts
from .mistakes import Mistake
from .weighted_scores import weights_of

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.training import Example

References = Sequence[Sequence[str]]
"""For each output, the one or more texts that would be right."""

MOST_CHARACTERS = 200_000
_CHRF_ORDERS = range(1, 7)
_BLEU_ORDERS = range(1, 5)
_CHRF_COUNTS = [f"chrf_{side}_{n}" for n in _CHRF_ORDERS for side in ("given", "wanted", "shared")]
_BLEU_COUNTS = [
    "bleu_length",
    "bleu_wanted",
    *(f"bleu_{side}_{n}" for side in ("shared", "given") for n in _BLEU_ORDERS),
]
_CHINESE = re.compile("[\u3400-\u9fff]")
_EMPTY = "{:,} output(s) are empty, and count as wholly wrong."
_COMPOSED = (
    "{:,} text(s) were put in Unicode's usual form (NFC), so that a letter with an accent is the "
    "same however it was stored."
)
_WITHOUT_SPACES = (
    "The references are written without spaces, so each character counts as a word. Do not "
    "compare BLEU, ROUGE-L or the word error rate with those of a language that has spaces."
)
_NO_BLEU = "BLEU is left out: it counts runs of four words, and no reference is so long."


class Generation(WholeTexts):
    """The gold Doc's text is a reference, and the predicted Doc's is the output.

    Further references are in the gold Doc's `user_data["references"]`.
    """

    name = "generation"
    hub_head = "Seq2SeqLM"
    errors_have_size = True
    is_trainable = False
    has_labels = False
    score_key = "chrf"
    headline_metric = "chrf"

    def set_gold(self, doc: Doc, annotations: Sequence[Annotation], absent: Sequence[str]) -> None:
        doc.user_data["references"] = [annotation.label for annotation in annotations]

    def annotations(self, doc: Doc) -> list[Annotation]:
        texts = [doc.text, *doc.user_data.get("references", ())]
        return [Annotation(text) for text in texts if text.strip()]

    def is_annotated(self, doc: Doc) -> bool:
        return bool(self.annotations(doc))

    def count(self, examples: Sequence[Example], known: Sequence[Collection[str]] = ()) -> Counts:
        return self.count_texts(*self._texts(examples))

    def check_predictions(self, examples: Sequence[Example]) -> list[Message]:
        return self.notes_on_texts(*self._texts(examples))

    def mistakes(self, example: Example) -> Iterator[Mistake]:
        texts = self._texts([example])
        for _, mistake in self.mistakes_in_texts(*texts, self.count_texts(*texts)):
            yield mistake

    def baseline(self, train: Sequence[Doc]) -> Callable[[Doc], None]:
        raise InputError(f"No model is trained for {self.name}, so there is no baseline.")

    def spacy_scores(self, examples: Sequence[Example], **options: Any) -> dict[str, Any]:
        counts = self.count(examples).blocks[0].counts
        weights = weights_of(examples)
        weights = np.ones(len(examples)) if weights is None else weights
        pooled = {name: np.atleast_1d(values @ weights) for name, values in counts.items()}
        return {self.score_key: float(chrf(pooled)[0])}

    def _texts(self, examples: Sequence[Example]) -> tuple[References, list[str]]:
        references = [self.labels(example.reference) for example in examples]
        return references, [example.predicted.text for example in examples]

    def count_texts(self, references: References, outputs: Sequence[str]) -> Counts:
        """Count, for each output, all that the five scores are made of."""
        from tqdm import tqdm

        references, outputs = [_all_tidy(each) for each in references], _all_tidy(outputs)
        _refuse_whole_books(references, outputs)
        scorers = _sacrebleu_scorers(references)
        pairs = zip(references, outputs, strict=True)
        rows = [
            _counts_of(*pair, *scorers)
            for pair in tqdm(
                pairs, "Scoring", len(outputs), unit=" texts", disable=None, delay=1, leave=False
            )
        ]
        counts = {name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]}
        metrics = ["chrf", "bleu", "rouge_l", "cer", "wer"]
        if _is_too_short_for_bleu(references):
            metrics.remove("bleu")
        formulas = {"chrf": chrf, "bleu": bleu, "rouge_l": mean_rouge_l}
        return Counts([Block(ALL, "document", counts, metrics, formulas)])

    def notes_on_texts(self, references: References, outputs: Sequence[str]) -> list[Message]:
        """Say how the scores were computed, and what was odd about the texts."""
        notes = []
        if empty := sum(not output.strip() for output in outputs):
            notes.append(Message("empty_outputs", _EMPTY.format(empty)))
        texts = [*outputs, *(text for each in references for text in each)]
        if decomposed := sum(not unicodedata.is_normalized("NFC", text) for text in texts):
            notes.append(Message("accents_composed", _COMPOSED.format(decomposed)))
        if _bleu_tokenizer(references) != "13a":
            notes.append(Message("characters_as_words", _WITHOUT_SPACES))
        if _is_too_short_for_bleu(references):
            notes.append(Message("too_short_for_bleu", _NO_BLEU))
        sizes = {len(each) for each in references}
        scorers = _sacrebleu_scorers(references)
        for scorer in scorers:
            scorer.num_refs = sizes.copy().pop() if len(sizes) == 1 else -1
        chrf, bleu = (each.get_signature() for each in scorers)
        text = f"To cite the scores, sacreBLEU's signatures are: chrF2 {chrf} and BLEU {bleu}"
        return [*notes, Message("signatures", text)]

    def mistakes_in_texts(
        self, references: References, outputs: Sequence[str], counts: Counts
    ) -> Iterator[tuple[int, Mistake]]:
        """Yield the position of each output that is no reference, beside the nearest one."""
        cells = counts.blocks[0].counts
        scores = chrf(cells)
        for position in np.flatnonzero(cells["character_edits"]).tolist():
            output = _tidy(outputs[position])
            nearest, _ = _nearest(_all_tidy(references[position]), output)
            mistake = {"kind": "differs", "confidence": round(1 - float(scores[position]), 6)}
            yield position, mistake | {"gold_text": nearest, "predicted_text": output}


def chrf(counts: Mapping[str, Array]) -> Array:
    """Return the F-score, with beta 2, of the mean precision and recall of character n-grams."""
    given, wanted, shared = (
        np.array([counts[f"chrf_{side}_{n}"] for n in _CHRF_ORDERS])
        for side in ("given", "wanted", "shared")
    )
    orders = ((given > 0) & (wanted > 0)).sum(axis=0)
    precision = _divided(_divided(shared, given).sum(axis=0), orders)
    recall = _divided(_divided(shared, wanted).sum(axis=0), orders)
    return _divided(5 * precision * recall, 4 * precision + recall)


def bleu(counts: Mapping[str, Array]) -> Array:
    """Return the geometric mean of the word n-grams' precisions, less a penalty for brevity."""
    shared, given = (
        np.array([counts[f"bleu_{side}_{n}"] for n in _BLEU_ORDERS]) for side in ("shared", "given")
    )
    # With sampling weights, less than one n-gram can be given.
    stand_in = 0.5 ** (shared <= 0).cumsum(axis=0) * np.minimum(given, 1)
    smoothed = np.where(shared > 0, shared, stand_in)
    mean_precision = _divided(smoothed, given).prod(axis=0) ** (1 / len(_BLEU_ORDERS))
    brevity = np.exp(np.minimum(0, 1 - _divided(counts["bleu_wanted"], counts["bleu_length"])))
    return np.where(shared[0] > 0, brevity * mean_precision, 0)


def mean_rouge_l(counts: Mapping[str, Array]) -> Array:
    return _divided(counts["rouge_l"], counts["count"])


def _divided(above: Array, below: Array) -> Array:
    """Divide, with 0 where there is nothing to divide by."""
    return np.asarray(np.divide(above, below, out=np.zeros(np.shape(above)), where=below > 0))


def _counts_of(
    references: Sequence[str], output: str, chrf_scorer: Any, bleu_scorer: Any
) -> dict[str, float]:
    streams = [[reference] for reference in references]
    counts: dict[str, float] = {"count": 1}
    for names, scorer in ((_CHRF_COUNTS, chrf_scorer), (_BLEU_COUNTS, bleu_scorer)):
        # sacreBLEU has no public way to a text's counts. A test compares the scores with its own.
        counts |= zip(names, scorer._extract_corpus_statistics([output], streams)[0], strict=True)
    for piece, divide in (("character", str), ("word", _words)):
        nearest, edits = _nearest([divide(text) for text in references], divide(output))
        counts |= {f"{piece}s": len(nearest), f"{piece}_edits": edits}
    words = _plain_words(output)
    rouge = max(_rouge_l(_plain_words(text), words) for text in references)
    return counts | {"rouge_l": rouge}


def _nearest(references: Sequence[Sequence[str]], output: Sequence[str]) -> tuple[Any, int]:
    """Return the reference that takes the fewest edits for its length, and their number."""
    edits = [(each, Levenshtein.distance(each, output)) for each in references]
    return min(edits, key=lambda pair: pair[1] / len(pair[0]))


def _rouge_l(reference: list[str], output: list[str]) -> float:
    if not reference and not output:  # both are only punctuation
        return 1.0
    return 2 * LCSseq.similarity(reference, output) / (len(reference) + len(output))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()


def _all_tidy(texts: Sequence[str]) -> list[str]:
    return [_tidy(text) for text in texts]


def _words(text: str) -> list[str]:
    """Divide at spaces. In a script without them, each character is a word."""
    return spaced_out(text).split()


def _plain_words(text: str) -> list[str]:
    """List the words in lower case and without punctuation, as ROUGE has them, in any script."""
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in text.lower())
    return _words("".join(kept))


def _sacrebleu_scorers(references: References) -> tuple[Any, Any]:
    from sacrebleu import BLEU, CHRF

    return CHRF(), BLEU(tokenize=_bleu_tokenizer(references), force=True)


def _bleu_tokenizer(references: References) -> str:
    """Choose sacreBLEU's usual tokenizer, unless much is written without spaces."""
    text = "".join(each[0] for each in references)
    without_spaces = len(WITHOUT_SPACES.findall(text))
    if without_spaces <= 0.1 * len(text):
        return "13a"
    return "zh" if len(_CHINESE.findall(text)) > 0.95 * without_spaces else "char"


def _is_too_short_for_bleu(references: References) -> bool:
    return all(len(_words(each[0])) < len(_BLEU_ORDERS) for each in references)


def _refuse_whole_books(references: References, outputs: Sequence[str]) -> None:
    for number, (texts, output) in enumerate(zip(references, outputs, strict=True), 1):
        if (length := max(map(len, [*texts, output]))) > MOST_CHARACTERS:
            raise InputError(
                f"Text {number:,} has {length:,} characters; the limit is {MOST_CHARACTERS:,}.",
                "Divide the texts into pages or chapters, and name the book as the unit.",
            )


TASKS = [Generation()]
