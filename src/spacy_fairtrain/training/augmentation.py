"""Data augmentation word by word, so that annotations stay right: names, pairs, OCR, spelling."""

import random
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..components.long_texts import unsolved
from ..errors import listing
from ..fields.values import common_spellings
from ..schema import is_person, move_answers
from ..text.cutting import CUTS

Change = Callable[[Doc, list[str], random.Random], list[str]]
"""From a gold Doc and its words so far to as many new words."""

_CONFUSIONS = (
    "a:o,u b:h c:e,o d:cl e:c,o f:t g:q h:b,li i:l,1 l:1,I m:rn,in n:u,ii o:0,c r:t s:f,5 t:l,f "
    "u:n v:y w:vv y:v B:8,R C:G,c D:O E:F G:C H:II I:l,1 M:N O:0,o P:F R:K S:5,s T:I W:VV,w"
)
OCR_CONFUSIONS = {entry[0]: entry[2:].split(",") for entry in _CONFUSIONS.split()}
OLD_SPELLINGS = [
    ("s(?=.)", "ſ"),
    ("^u", "v"),
    ("(?<=.)v(?=.)", "u"),
    ("j", "i"),
    ("y$", "ie"),
    ("ic$", "ick"),
    ("(?<=[dgkmnpr])$", "e"),
    ("(?<=[aeu])l$", "ll"),
]


def ocr_damage(rate: float) -> Change:
    """Make a change that replaces letters as OCR does, each with probability `rate`."""

    def damaged(word: str, rng: random.Random) -> str:
        return "".join(
            rng.choice(OCR_CONFUSIONS[c]) if c in OCR_CONFUSIONS and rng.random() < rate else c
            for c in word
        )

    return lambda doc, words, rng: [damaged(word, rng) for word in words]


def respell(rate: float) -> Change:
    """Make a change that gives words early modern spellings, each with probability `rate`."""

    def respelt(word: str, rng: random.Random) -> str:
        if not word.isalpha() or rng.random() >= rate:
            return word
        forms = [
            new
            for pattern, letters in OLD_SPELLINGS
            if (new := re.sub(pattern, letters, word)) != word
        ]
        return rng.choice(forms) if forms else word

    return lambda doc, words, rng: [respelt(word, rng) for word in words]


def swap_pairs(pairs: Sequence[tuple[str, str]]) -> Change:
    """Make a change that swaps words both ways. One in several pairs takes its first partner."""
    partners: dict[str, str] = {}
    for first, second in pairs:
        partners.setdefault(first.casefold(), second)
        partners.setdefault(second.casefold(), first)
    return lambda doc, words, rng: [
        _cased(partners[w.casefold()], w) if w.casefold() in partners else w for w in words
    ]


def swap_names(
    names: Sequence[tuple[str, str]], target: str | None, person_labels: Sequence[str] = ()
) -> Change:
    """Replace each listed name with another from the list `target`, or from a random list.

    Where the Doc has spans, only words in a person's span change, so Florence stays a city.
    """
    listed = {name.casefold() for name, _ in names}
    by_group: dict[str, list[str]] = {}
    for name, group in names:
        by_group.setdefault(group, []).append(name)

    def change(doc: Doc, words: list[str], rng: random.Random) -> list[str]:
        spans = [*doc.ents, *(span for group in doc.spans.values() for span in group)]
        inside = {
            token.i for span in spans if is_person(span.label_, person_labels) for token in span
        }
        anywhere = not doc.has_annotation("ENT_IOB") and not doc.spans
        chosen: dict[str, str] = {}
        changed = list(words)
        for position, word in enumerate(words):
            key = word.casefold()
            if key in listed and word[0].isupper() and (anywhere or position in inside):
                pool = by_group[target or rng.choice(sorted(by_group))]
                chosen.setdefault(
                    key, rng.choice([name for name in pool if name.casefold() != key] or pool)
                )
                changed[position] = _cased(chosen[key], word)
        return changed

    return change


def _cased(new: str, like: str) -> str:
    """Give a new word the capitals of the one that it replaces."""
    if like.isupper() and len(like) > 1:
        return new.upper()
    return new[0].upper() + new[1:] if like[0].isupper() else new


def read_pairs(path: str, first: str, second: str) -> list[tuple[str, str]]:
    """Read two columns of a word list."""
    from ..corpus.tables.rows import read_table
    from ..storage.sources import single_file

    table = read_table(single_file(path), [first, second])
    columns = table.column(first), table.column(second)
    pairs = []
    for line, row in table.rows:
        pair = row[columns[0]].strip(), row[columns[1]].strip()
        words = pair[:1] if second == "group" else pair
        if not all(pair) or any(len(word.split()) > 1 for word in words):
            raise table.file.error(
                f"{listing(pair)} cannot be used.", "Fill both columns, with single words.", line
            )
        pairs.append(pair)
    if not pairs:
        raise table.file.error("The list has no words.")
    if second != "group":
        return pairs
    spellings = common_spellings(Counter(group for _, group in pairs))
    return [(word, spellings[group]) for word, group in pairs]


def apply_changes(doc: Doc, changes: Sequence[Change], rng: random.Random) -> Doc:
    """Return a copy with the new words and all of the annotations, which stay on their tokens."""
    words = [token.text for token in doc]
    for change in changes:
        words = change(doc, words, rng)
    changed = Doc(
        doc.vocab,
        words=words,
        spaces=[bool(token.whitespace_) for token in doc],
        user_data=dict(doc.user_data),
    )
    kept = [
        name
        for name in ("TAG", "POS", "MORPH", "LEMMA", "ENT_IOB", "ENT_TYPE")
        if doc.has_annotation(name)
    ]
    kept += ["HEAD", "DEP"] if doc.has_annotation("DEP") else ["SENT_START"]
    changed.from_array([*kept, "SPACY"], cast(Any, doc.to_array([*kept, "SPACY"])))
    changed.cats = dict(doc.cats)
    for key, group in doc.spans.items():
        changed.spans[key] = [Span(changed, span.start, span.end, span.label_) for span in group]
    move_answers(doc, changed)
    if cuts := doc.user_data.get(CUTS):
        starts = [token.idx for token in doc]
        changed.user_data[CUTS] = [changed[bisect_right(starts, cut) - 1].idx for cut in cuts]
    return changed


def changes_augmenter(
    names: str | None = None,
    pairs: str | None = None,
    ocr: float = 0.0,
    old_spelling: float = 0.0,
    copies: int = 2,
    person_labels: Sequence[str] = (),
    seed: int = 0,
) -> Callable[[Language, Example], Iterator[Example]]:
    """Make an augmenter that yields each example, and then `copies` changed versions of it."""
    changes = []
    if names:
        changes.append(swap_names(read_pairs(names, "word", "group"), None, person_labels))
    if pairs:
        changes.append(swap_pairs(read_pairs(pairs, "first", "second")))
    if old_spelling:
        changes.append(respell(old_spelling))
    if ocr:
        changes.append(ocr_damage(ocr))
    times_seen: Counter[int] = Counter()

    def augment(nlp: Language, example: Example) -> Iterator[Example]:
        yield example
        text = example.reference.text
        # A text's copies do not depend on the other texts, so all folds share their embeddings.
        times_seen[hash(text)] += 1
        rng = random.Random(f"{seed} {times_seen[hash(text)]} {text}")
        texts = {text}
        for _ in range(copies):
            doc = apply_changes(example.reference, changes, rng)
            if doc.text not in texts:
                texts.add(doc.text)
                doc.user_data["copy"] = True
                yield unsolved(nlp, doc)

    return augment
