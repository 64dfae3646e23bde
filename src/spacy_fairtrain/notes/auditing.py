"""Notes on how an audit read its input."""

from collections.abc import Mapping, Sequence

from ..errors import listing
from ..formatting import number
from .base import note_kind

_MOST_SPELLINGS = 5


def _spellings(read_as: Mapping[str, str]) -> str:
    pairs = list(read_as.items())[:_MOST_SPELLINGS]
    return ", ".join(f"{old!r} as {new!r}" for old, new in pairs)


@note_kind
def rows_as_units() -> str:
    return (
        "Each row counts as independent. If some column says which rows share an author or a "
        "source, name it as the unit."
    )


@note_kind
def unit_chosen(field: str) -> str:
    return (
        f"Texts with the same {field!r} count as one unit in the intervals. `unit` names another "
        'field, or "none".'
    )


@note_kind
def documents_independent() -> str:
    return "No unit was given, so each document counts as independent."


@note_kind
def unit_spellings_joined(attribute: str, count: int) -> str:
    return (
        f"{count} spelling(s) of {attribute} differ from another only in case, accents, marks, "
        "initials or the order of words, and count as that one."
    )


@note_kind
def items_without_unit(attribute: str, count: int) -> str:
    return f"{count} item(s) have no {attribute}; each counts as a unit of its own."


@note_kind
def group_spellings_joined(attribute: str, read_as: Mapping[str, str]) -> str:
    more = " and more" if len(read_as) > _MOST_SPELLINGS else ""
    return f"In {attribute}, spellings were read as one: {_spellings(read_as)}{more}."


@note_kind
def label_spellings_joined(read_as: Mapping[str, str]) -> str:
    return f"Labels that differ only in spelling were read as one: {_spellings(read_as)}."


@note_kind
def binned(attribute: str, values: int) -> str:
    return f"{attribute} has {values} values, which were put in bins."


@note_kind
def counted_as_missing(attribute: str, counts: Mapping[str, int], reason: str) -> str:
    return (
        f"{sum(counts.values()):,} text(s) are in the group (missing), since their {attribute} "
        f"{reason}: {listing(counts, 5)}."
    )


@note_kind
def labels_not_in_gold(labels: Sequence[str], never_predicted: Sequence[str]) -> str:
    sentence = f"Predicted but in no gold annotation, and so always wrong: {listing(labels)}."
    if never_predicted:
        sentence += f" Never predicted: {listing(never_predicted)}."
    return sentence


@note_kind
def one_gold_class() -> str:
    return "Every row has the same gold class, so the scores say nothing of any other."


@note_kind
def examples_without_gold(count: int) -> str:
    return f"{count} example(s) have no gold annotation set, and were not scored."


@note_kind
def no_mention_has_value(attribute: str) -> str:
    return f"No gold span has a value for {attribute}."


@note_kind
def overlap_counts() -> str:
    return "A span counts as found if it overlaps a gold span of its label, one to one."


@note_kind
def perhaps_trained_on_these() -> str:
    return "If the model was trained on any of these texts, its scores are too high."


@note_kind
def about_file(file: str, remark: str) -> str:
    return f"{file}: {remark}."


@note_kind
def passages_weighted() -> str:
    return (
        "The texts had unequal chances of being drawn for testing, and all scores are weighted to "
        "allow for that. The counts beside a score, and in the confusion matrix, are then what an "
        "even sample of the same precision would have."
    )


@note_kind
def weights_set_aside() -> str:
    return (
        "Only some of these texts are from a test set with sampling weights, so every text counts "
        "once. The scores describe these texts. For the pool's, audit that test set alone."
    )


@note_kind
def unchecked_left_out(count: int) -> str:
    return f"{count:,} text(s) were not scored, because nobody has checked their labels."


@note_kind
def reviewed_texts_scored(count: int) -> str:
    return (
        f"WARNING: {count:,} of the scored documents were corrected in a review. A review finds "
        "only the slips that a model disagrees with, so the scores may be too high."
    )


@note_kind
def chosen_passages_scored(count: int) -> str:
    return (
        f"WARNING: {count:,} of the scored passages were chosen for being hard, and not at random, "
        "so the scores do not hold for the pool."
    )


@note_kind
def too_rare_to_learn(labels: Sequence[str]) -> str:
    return (
        f"{len(labels):,} label(s) have fewer than five training texts, too few to learn. They "
        "count in the overall scores, but not in the means over labels (mean F-score, balanced "
        f"accuracy and AUC): {listing(labels, 12)}."
    )


@note_kind
def no_better_than_baseline(words: str, value: float, baseline: float, description: str) -> str:
    return (
        f"WARNING: the model does not beat a trivial baseline ({description}): its {words} is "
        f"{number(value)}, against {number(baseline)}. Do not use its output."
    )


@note_kind
def no_conclusion_on_fairness() -> str:
    return (
        "No conclusion on fairness is drawn, since the model does not beat the trivial baseline. "
        "Groups can look equally well served only because all are served badly."
    )


@note_kind
def accuracy_follows_the_mix() -> str:
    return (
        "The classes are uneven, so a group's accuracy also depends on how much of the commonest "
        "class it has. Each class's recall does not: compare that too."
    )
