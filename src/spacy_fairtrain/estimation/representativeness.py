"""Signs that the annotated texts are no random sample of those that are counted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..errors import listing
from ..fields.bins import MISSING
from ..messages import Message
from ..metrics import ALL
from .study import Amounts, Grouping, Study
from .unseen_words import Vocabulary

_FAR_APART = 0.2
"""The share of a corpus that would have to change group, from which the user is warned."""
_FEWEST_SAMPLED_WORDS = 200
_BY_CHANCE = 0.002
_FEWEST_UNITS = 3


def unlike_in_groups(study: Study) -> Iterator[Message]:
    """Warn where the new texts divide into groups otherwise than the annotated ones."""
    if not study.labels:
        return
    amounts = study.amounts(study.labels[0])
    held_out = amounts.weights * study.sample.sizes
    if not amounts.open_sizes.any() or not held_out.any():
        return
    for name, grouping in study.groupings.items():
        shares = grouping.sums(amounts.open_sizes) / amounts.open_sizes.sum()
        annotated = np.bincount(grouping.sample_codes + 1, held_out, len(shares) + 1)[1:]
        apart = np.maximum(0, shares - annotated / held_out.sum()).sum()
        groups = np.array(grouping.names, dtype=object)
        if groups[shares > 0].tolist() == [MISSING]:
            sentence = (
                f"The texts have no {name}. To count by it, give their metadata under "
                "`annotate` in the corpus file."
            )
            yield Message("texts_lack_attribute", sentence)
        elif apart > _FAR_APART:
            sentence = (
                f"By {name}, the corpus is far from the annotated sample: {apart:.0%} of it "
                "would have to change group to match. Trust the groups' counts more than the "
                "total."
            )
            yield Message("groups_far_apart", sentence)
        if lacking := groups[(shares > 0) & (annotated == 0) & (groups != MISSING)].tolist():
            sentence = (
                f"No held-out unit has {name} = {listing(lacking, 5)}, so there is no "
                "corrected count for it."
            )
            yield Message("groups_not_annotated", sentence)


def with_unlike_labels(study: Study) -> Study:
    """Mark the labels that the model finds plainly more or less often than in the held-out texts.

    Calibration would pull their counts towards those of the annotated sample. An attribute's
    groups are spared if the mix of them explains the difference.
    """
    unlike: dict[str, list[str]] = {name: [] for name in study.groupings}
    for label in study.labels:
        amounts = study.amounts(label)
        if (overall := _difference(study, amounts, study.groupings[ALL])) is None:
            continue
        for name, grouping in study.groupings.items():
            if overall.is_plain and (_difference(study, amounts, grouping) or overall).is_plain:
                unlike[name].append(label)
    if study.classes is not None:  # classes add up, so none is right without the others
        unlike = {name: list(study.labels) if labels else [] for name, labels in unlike.items()}
    marked = {name: replace(x, unlike_labels=unlike[name]) for name, x in study.groupings.items()}
    return replace(study, groupings=marked)


class _Difference(NamedTuple):
    """What the model finds in the corpus, less what the held-out texts lead one to expect."""

    value: float
    limit: float

    @property
    def is_plain(self) -> bool:
        return abs(self.value) > self.limit


def _difference(study: Study, amounts: Amounts, grouping: Grouping) -> _Difference | None:
    """Compare group by group. It is None if most texts are in groups with too few units."""
    sample, value, variance, dof, compared = study.sample, 0.0, 0.0, 0, 0.0
    in_corpus = zip(grouping.sums(amounts.open_sizes), grouping.sums(amounts.open_raw), strict=True)
    for code, (open_size, raw) in enumerate(in_corpus):
        weights = amounts.weights * (grouping.sample_codes == code)
        sizes = np.bincount(sample.units, weights * sample.sizes)
        if (units := int(np.count_nonzero(sizes))) < _FEWEST_UNITS or not open_size:
            continue
        found, rate = np.bincount(sample.units, weights * amounts.predicted), raw / open_size
        deviations = found - found.sum() / sizes.sum() * sizes
        own = deviations @ deviations / sizes.sum() ** 2 * units / (units - 1)
        size = sizes.sum() ** 2 / (weights**2 @ sample.sizes)
        if study.kind != "number":  # a rare label's few hits show too little variance
            own = max(own, (rate * (1 - rate * (study.kind == "share")) + 2 / size) / size)
        value += raw - open_size * found.sum() / sizes.sum()
        variance += open_size**2 * own * (1 + size / open_size)
        dof, compared = dof + units - 1, compared + open_size
    if compared <= amounts.open_sizes.sum() / 2:
        return None
    return _Difference(value, stdtrit(dof, 1 - _BY_CHANCE / len(study.labels)) * variance**0.5)


def unlike_in_predictions(study: Study) -> Iterator[Message]:
    """Say why the marked labels have no corrected count."""
    if not (labels := study.groupings[ALL].unlike_labels):
        return
    spared = [name for name, each in study.groupings.items() if not each.unlike_labels]
    sentence = (
        "WARNING: The model's labels are plainly more or less frequent in these texts than in the "
        "held-out ones, which are therefore no random sample of them. So there is no corrected "
        f"count for {listing(labels, 5)}"
    )
    sentence += f", but within the groups by {listing(spared, 5, str)}." if spared else "."
    sentence += " To get one, check a sample of these texts, as a `pool` or with `fairtrain count`."
    yield Message("predictions_far_apart", sentence, "warning")


class Excerpts:
    """Counts by group how many words of the new texts the annotated ones lack."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.words, self.new = Counter[tuple[str, str]](), Counter[tuple[str, str]]()

    def add(self, excerpt: str, groups: Sequence[tuple[str, str]]) -> None:
        words, new = self.vocabulary.count_new(excerpt)
        for key in ((ALL, ALL), *groups):
            self.words[key] += words
            self.new[key] += new

    def warnings(self) -> list[Message]:
        """Warn where far more words are new than in one annotated text beside the others."""
        usual = self.vocabulary.usual_share_of_new
        shares = {
            key: self.new[key] / words
            for key, words in self.words.items()
            if words >= _FEWEST_SAMPLED_WORDS
        }
        strange = {key: share for key, share in shares.items() if share > 1.5 * usual + 0.05}
        if not strange:
            return []
        where = "the corpus" if (ALL, ALL) in strange else listing(map(" = ".join, strange), 5, str)
        sentence = (
            f"The vocabulary of {where} is far from the annotated sample's: up to "
            f"{max(strange.values()):.0%} of its words are new, where {usual:.0%} is usual. The "
            "model may err there in ways that were not measured."
        )
        return [Message("vocabulary_far_apart", sentence)]
