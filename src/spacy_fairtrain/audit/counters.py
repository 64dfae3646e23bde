"""A counter for each task: from spaCy Examples to counts for each example and label."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from math import comb
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..tasks import VALUE_KEY, classes_of, is_person
from .counts import Block, Counts, Forecasts, class_block, error_block, exclusive_overall, summed
from .intervals import Array
from .matching import Matched
from .metrics import ALL, DETAILS, PER_SPAN, PER_TOKEN, SEVEN

if TYPE_CHECKING:
    from spacy.training import Example

NONE = "(none)"
_SPAN_COUNTS = (
    "tp",
    "fp",
    "fn",
    "untagged",
    "wrong_label",
    "wrong_boundary",
    "seen",
    "seen_found",
    "unseen",
    "unseen_found",
    "links",
    "links_missed",
)
_CELLS = ("tp", "fp", "fn", "tn")


def name_key(text: str) -> str:
    return " ".join(text.casefold().split())


def _tally(size: int, names: Sequence[str]) -> defaultdict[str, dict[str, Array]]:
    return defaultdict(lambda: {name: np.zeros(size, dtype="int64") for name in names})


def _confusion(pairs: Counter[tuple[str, str]]) -> list[tuple[str, str, int]]:
    return [(*pair, count) for pair, count in sorted(pairs.items())]


def count_spans(
    examples: Sequence["Example"],
    matches: Sequence[Matched],
    task: str,
    known: Sequence[Collection[str]] | None,
    person_labels: Sequence[str],
) -> Counts:
    spans, tokens = _tally(len(examples), _SPAN_COUNTS), _tally(len(examples), _CELLS)
    pairs: Counter[tuple[str, str]] = Counter()
    lengths = np.zeros(len(examples), dtype="int64")
    scored = []
    for item, (example, match) in enumerate(zip(examples, matches, strict=True)):
        misses = match.misses()
        events = [(gold.label, "tp") for gold in match.hits] + [
            (false.label, "fp") for false, _ in match.false
        ]
        events += [(gold.label, name) for gold, kind, _ in misses for name in ("fn", kind)]
        for gold, span in match.gold.items() if known else ():
            novelty = "seen" if known and name_key(span.text) in known[item] else "unseen"
            events += [
                (gold.label, novelty),
                *([(gold.label, f"{novelty}_found")] if gold in match.hits else []),
            ]
        for label, name in events:
            spans[label][name][item] += 1
            spans[ALL][name][item] += 1
        persons = [
            gold in match.hits for gold in match.gold if is_person(gold.label, person_labels)
        ]
        spans[ALL]["links"][item] = comb(len(persons), 2)
        spans[ALL]["links_missed"][item] = comb(len(persons), 2) - comb(sum(persons), 2)
        lengths[item] = _count_tokens(example, match, task, tokens, item)
        unused = [false for false, _ in match.false]
        for gold, kind, near in misses:
            swapped = kind == "wrong_label" and near is not None and near[0] in unused
            pairs[
                gold.label, unused.pop(unused.index(near[0])).label if swapped and near else NONE
            ] += 1
        pairs.update(
            [(gold.label, gold.label) for gold in match.hits]
            + [(NONE, false.label) for false in unused]
        )
        right = set(match.hits.values())
        scored += [
            (item, score, n in right)
            for n, (_, score) in enumerate(match.predicted)
            if score is not None
        ]
    blocks = []
    for label in sorted(spans, key=lambda label: (label != ALL, label)):
        details = [
            n
            for n in DETAILS
            if (known or not n.startswith("recall"))
            and (n != "links_missed" or spans[label]["links"].any())
        ]
        cells = tokens[label]
        cells["tn"] = lengths - cells["tp"] - cells["fp"] - cells["fn"]
        blocks += [
            Block(label, "span", spans[label], (*PER_SPAN, *details)),
            Block(label, "token", cells, PER_TOKEN),
        ]
    forecasts = [Forecasts(ALL, *map(np.array, zip(*scored, strict=True)))] if scored else []
    return Counts(blocks, _confusion(pairs), forecasts)


def _count_tokens(
    example: "Example",
    match: Matched,
    task: str,
    tally: defaultdict[str, dict[str, Array]],
    item: int,
) -> int:
    """Counts whether each word lies in a span of each label, or of any. Returns how many words."""
    blank, annotated = example.reference.to_array(["IS_SPACE", "ENT_IOB"]).reshape(-1, 2).T
    words = (blank == 0) & ((annotated > 0) | (task != "ner"))
    inside: defaultdict[str, Array] = defaultdict(lambda: np.zeros((2, len(words)), dtype=bool))
    for side, mentions in enumerate((match.gold, [mention for mention, _ in match.predicted])):
        for start, end, label in mentions:
            inside[label][side, start:end] = inside[ALL][side, start:end] = True
    for label, (gold, predicted) in inside.items():
        for name, cell in (
            ("tp", gold & predicted),
            ("fp", ~gold & predicted),
            ("fn", gold & ~predicted),
        ):
            tally[label][name][item] = np.count_nonzero(cell & words)
    return int(words.sum())


def count_classes(examples: Sequence["Example"], task: str) -> Counts:
    if not all(example.predicted.cats for example in examples):
        raise InputError(
            "Some texts have no predicted classes.", "Does the pipeline have a classifier?"
        )
    labels = sorted(
        {
            label
            for example in examples
            for doc in (example.reference, example.predicted)
            for label in doc.cats
        }
    )
    truth, scores = (
        np.array(
            [[getattr(eg, side).cats.get(label, np.nan) for label in labels] for eg in examples]
        )
        for side in ("reference", "predicted")
    )
    chosen = [classes_of(example.predicted, task) for example in examples]
    given = np.array([[label in classes for label in labels] for classes in chosen])
    has = truth == np.nanmax(truth, axis=1, keepdims=True) if task == "textcat" else truth >= 0.5
    known = ~np.isnan(truth) | (task == "textcat")
    blocks = [
        class_block(label, has[:, n], given[:, n], known[:, n]) for n, label in enumerate(labels)
    ]
    counts = Counts(
        [block for n, block in enumerate(blocks) if has[:, n].any() or given[:, n].any()] or blocks
    )
    usable = known & ~np.isnan(scores)
    forecasts = [
        Forecasts(label, rows := np.flatnonzero(usable[:, n]), scores[rows, n], has[rows, n])
        for n, label in enumerate(labels)
    ]
    if task == "textcat":
        right = (has & given).any(axis=1)
        counts.blocks.insert(0, exclusive_overall(right, ~right))
        counts.confusion = _confusion(
            Counter(
                (labels[n], classes[0])
                for n, classes in zip(has.argmax(axis=1), chosen, strict=True)
            )
        )
        forecasts.insert(0, Forecasts(ALL, np.arange(len(right)), np.nanmax(scores, axis=1), right))
    else:
        counts.blocks.insert(0, summed(counts.blocks, SEVEN))
        forecasts.insert(0, Forecasts(ALL, np.nonzero(usable)[0], scores[usable], has[usable]))
    if not np.isin(scores[usable], (0, 1)).all():  # a bare decision is no probability
        counts.forecasts = forecasts
    return counts


def tag_pairs(example: "Example") -> list[tuple[int, str, str]]:
    """Each tagged gold word's position, its tag and the predicted one, if the tokens agree."""
    predicted = {(token.idx, len(token)): token.tag_ for token in example.predicted}
    return [
        (token.i, token.tag_, predicted.get((token.idx, len(token))) or NONE)
        for token in example.reference
        if token.tag
    ]


def count_tags(examples: Sequence["Example"]) -> Counts:
    tally = _tally(len(examples), _CELLS)
    pairs: Counter[tuple[str, str]] = Counter()
    right, lengths = np.zeros((2, len(examples)), dtype="int64")
    for item, example in enumerate(examples):
        found = Counter((gold, predicted) for _, gold, predicted in tag_pairs(example))
        pairs.update(found)
        lengths[item] = found.total()
        for (gold, predicted), count in found.items():
            right[item] += count * (gold == predicted)
            for label, name in (
                [(gold, "tp")] if gold == predicted else [(gold, "fn"), (predicted, "fp")]
            ):
                tally[label][name][item] += count
    tally.pop(NONE, None)
    blocks = [
        Block(
            label, "token", cells | {"tn": lengths - cells["tp"] - cells["fp"] - cells["fn"]}, SEVEN
        )
        for label, cells in sorted(tally.items())
    ]
    return Counts([exclusive_overall(right, lengths - right, "token"), *blocks], _confusion(pairs))


def count_errors(examples: Sequence["Example"]) -> Counts:
    if not all(VALUE_KEY in example.predicted.cats for example in examples):
        raise InputError("Some texts have no predicted number.", "Does the pipeline do regression?")
    values = np.array(
        [(eg.reference.cats[VALUE_KEY], eg.predicted.cats[VALUE_KEY]) for eg in examples]
    )
    return Counts([error_block(*values.T)])
