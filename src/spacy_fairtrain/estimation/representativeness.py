"""Signs that the annotated texts are no random sample of those that are counted."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import stdtrit

from ..errors import listing
from ..fields.bins import MISSING
from ..messages import Message
from ..metrics import ALL
from .study import Study
from .unseen_words import Vocabulary

_FAR_APART = 0.2
"""The share of a corpus that would have to change group, from which the user is warned."""
_FEWEST_SAMPLED_WORDS = 200
_BY_CHANCE = 0.002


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


def unlike_in_predictions(study: Study) -> list[Message]:
    """Warn where the model finds a label plainly more or less often than in the held-out texts.

    Calibration would then pull the count towards that of the annotated sample.
    """
    unlike = []
    for label in study.labels:
        amounts = study.amounts(label)
        sizes = np.bincount(study.sample.units, amounts.weights * study.sample.sizes)
        units, open_size = np.count_nonzero(sizes), amounts.open_sizes.sum()
        if units < 3 or not open_size:
            continue
        found = np.bincount(study.sample.units, amounts.weights * amounts.predicted)
        rate = amounts.open_raw.sum() / open_size
        deviations = found - found.sum() / sizes.sum() * sizes
        variance = deviations @ deviations / sizes.sum() ** 2 * units / (units - 1)
        size = sizes.sum() ** 2 / (amounts.weights**2 @ study.sample.sizes)
        if study.kind != "number":  # a rare label's few hits show too little variance
            variance = max(
                variance, (rate * (1 - rate * (study.kind == "share")) + 2 / size) / size
            )
        quantile = stdtrit(units - 1, 1 - _BY_CHANCE / len(study.labels))
        if (rate - found.sum() / sizes.sum()) ** 2 > quantile**2 * variance * (
            1 + size / open_size
        ):
            unlike.append(label)
    sentence = (
        f"WARNING: The model finds {listing(unlike, 5)} at a plainly different rate in these texts "
        "than in the held-out ones, which are therefore no random sample of them. The corrected "
        "counts lean towards the annotated corpus. Before you cite them, check a sample of these "
        "texts, as a `pool` or with `fairtrain count`."
    )
    return [Message("predictions_far_apart", sentence, "warning")] if unlike else []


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
