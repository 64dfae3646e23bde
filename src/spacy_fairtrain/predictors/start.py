"""The starting model: what pretrained recognisers and lists find, in the user's own terms."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc

from ..config.corpus_file import LANGUAGE_MODEL, REGISTER, CorpusFile
from ..config.fingerprint import fingerprint
from ..corpus.codebook import named_labels, read_codebook
from ..corpus.records import Annotation, Record
from ..encoders.embedding_cache import ArrayCache
from ..encoders.hub import WITHOUT_DOWNLOAD
from ..errors import InputError, listing
from ..fields.values import find_name, require_name
from ..schema import drawn, is_unchecked
from ..storage.files import digest, digest_path
from ..text.batches import batches_of_size
from ..text.cutting import count_words
from .base import Prediction, Unanswered
from .boundaries import Boundaries
from .gazetteer import names_in_register
from .label_matching import closest, match_label
from .members import LanguageModelMember, Member, gazetteer_member, member_for
from .suggestions import worth_suggesting

_MOST_GOLD_WORDS = 4000
_SURE = 0.9
_CHANCES = {
    "several members": 0.85,
    "a sure model": 0.7,
    "an unsure model": 0.45,
    "a listed name": 0.6,
    "a listed word": 0.5,
    "a listed word that a model passed over": 0.25,
}
"""How often a span is taken to be exactly right, by what speaks for it, before there is gold."""
_WEIGHT_OF_ASSUMPTION = 6
"""As so many spans."""

Found = Sequence[Sequence[Annotation]]
"""The spans of one text, a list for each member."""


class _Candidate(NamedTuple):
    span: Annotation
    evidence: str


def starting_model(
    corpus: CorpusFile,
    labels: Sequence[str] = (),
    *,
    gold: Sequence[Doc] = (),
    cache: Path | None = None,
) -> "StartingModel | None":
    """Return what `start`, `rounds.names` and `register` name, if anything.

    `gold` are annotated Docs, never test Docs, from which it learns the user's conventions. Their
    labels and those of the corpus file are added to `labels`.
    """
    task = corpus.task_kind
    annotated = sorted({label for doc in gold for label in task.labels(doc)})
    labels = list(dict.fromkeys([*labels, *named_labels(corpus), *annotated]))
    members = []
    for entry in corpus.start:
        with _offering_none(entry):
            members.append(member_for(entry, corpus, labels))
    if corpus.rounds.names and corpus.rounds.names not in corpus.start:
        members.append(gazetteer_member(corpus.rounds.names, corpus, labels))
    if corpus.register_files and REGISTER not in corpus.start:
        members.append(member_for(REGISTER, corpus, labels))
    if not members:
        return None
    if not labels:
        lists = [member for member in members if member.is_list]
        labels = list(dict.fromkeys(label for each in lists or members for label in each.labels))
    return StartingModel(corpus, members, labels, gold, ArrayCache(cache) if cache else None)


def start_fingerprint(corpus: CorpusFile) -> object:
    """Return plain data that change with the settings of the starting model, and its files."""
    paths = filter(None, [*corpus.start, corpus.rounds.names])
    keys = {"start", "start_labels", "person_labels"}
    digests = [digest_path(Path(path)) for path in paths]
    if corpus.register_files:
        digests.append(digest(names_in_register(corpus, ())))
    if LANGUAGE_MODEL in corpus.start and corpus.language_model:  # its prompt holds the codebook
        digests.append(digest(corpus.language_model.deciding, fingerprint(read_codebook(corpus))))
    return fingerprint(corpus, keys), named_labels(corpus), digests


@contextmanager
def _offering_none(entry: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        cause = str(error).replace(WITHOUT_DOWNLOAD, "Connect to the network for one run.")
        raise InputError(
            f"The starting model {entry!r} cannot be used. {cause}\nTo go on without one, set "
            "`start: none` in the corpus file, or give `init` the option --start none."
        ) from None


@dataclass(eq=False)
class StartingModel:
    """A Predictor of flat spans. A span's score is its estimated chance of being exactly right.

    A language model alone may give classes instead, which are passed on as they are.
    """

    corpus: CorpusFile
    members: Sequence[Member]
    labels: Sequence[str]
    gold: Sequence[Doc] = ()
    cache: ArrayCache | None = None

    def __post_init__(self) -> None:
        self.task = self.corpus.task_kind
        own = [label for member in self.members for label in member.labels]
        self._overrides = {
            require_name("label of the starting model called", theirs, own): ours
            and require_name("label of yours called", ours, self.labels)
            for theirs, ours in self.corpus.start_labels.items()
        }

    @property
    def name(self) -> str:
        return " and ".join(member.name for member in self.members)

    @property
    def identity(self) -> str:
        """A digest of all that decides its predictions, apart from the gold and the code."""
        members = [member.identity for member in self.members]
        return digest(members, self.labels, self._overrides, self.corpus.person_labels)

    @cached_property
    def label_maps(self) -> list[dict[str, str]]:
        """For each member, the user's label for each of its own that has one."""
        if self.task.has_classes:
            return [{label: label for label in member.labels} for member in self.members]
        maps = []
        for number, member in enumerate(self.members):
            pairs = [(found[number], gold) for _, found, gold in self._examples]
            matched = {
                label: self._overrides[given]
                if (given := find_name(label, self._overrides))
                else match_label(label, self.labels, pairs, self.corpus.person_labels)
                for label in member.labels
            }
            maps.append({theirs: ours for theirs, ours in matched.items() if ours})
        return maps

    def describe_labels(self) -> str:
        """Say how its labels are read, and which of the user's it cannot find."""
        pairs = dict.fromkeys(pair for each in self.label_maps for pair in each.items())
        if not pairs:
            own = listing(dict.fromkeys(x for member in self.members for x in member.labels))
            return (
                f"None of its labels ({own}) is known to mean one of yours. If one does, say so in "
                "the corpus file, as in `start_labels: {THEIRS: YOURS}`."
            )
        theirs = {ours: [a for a, b in pairs if b == ours] for _, ours in pairs}
        read = ", ".join(
            ours if own == [ours] else f"{ours} (its {' and '.join(own)})"
            for ours, own in theirs.items()
        )
        lacking = [label for label in self.labels if label not in {ours for _, ours in pairs}]
        return f"It gives {read}{f', and no {listing(lacking, quote=str)}' if lacking else ''}."

    def load(self) -> None:
        """Load the members now, which otherwise waits for the first text that is not cached."""
        for member in self.members:
            with _offering_none(member.name):
                member.predictor  # noqa: B018

    def predict(self, texts: Sequence[Record]) -> Iterator[Prediction]:
        for text, found in zip(texts, self._find(texts), strict=True):
            gaps = self.unanswered(text.text)
            if self.task.has_classes:
                yield Prediction(list(found[0]), unanswered=gaps)
                continue
            spans = (
                replace(span, score=self._chance(span.label, evidence))
                for span, evidence in self._candidates(text.text, found)
            )
            yield Prediction(worth_suggesting(spans), unanswered=gaps)

    @property
    def _asked(self) -> LanguageModelMember | None:
        return next((x for x in self.members if isinstance(x, LanguageModelMember)), None)

    def unanswered(self, text: str) -> list[Unanswered]:
        """List where its language model gave no answer, in a text that it was given."""
        return self._asked.unanswered.get(text, []) if self._asked else []

    def provenance(self) -> dict[str, str]:
        """Return what the methods say of its language model, if it has one, and the prompt."""
        model = self._asked and self._asked.model
        return {"language_model": model.methods(), "prompt": model.prompt.text} if model else {}

    def _find(self, texts: Sequence[Record]) -> list[Found]:
        by_member = []
        for member in self.members:
            with _offering_none(member.name):
                by_member.append(member.find(texts, self.cache))
        return list(zip(*by_member, strict=True))

    @cached_property
    def _examples(self) -> list[tuple[str, Found, list[Annotation]]]:
        """Run the members on a sample of the gold, which later rounds leave as it is."""
        checked = [doc for doc in self.gold if not is_unchecked(doc)]
        checked.sort(key=lambda doc: (drawn(doc).get("round", 0), digest(doc.text)))
        docs = next(batches_of_size(checked, _MOST_GOLD_WORDS, lambda d: count_words(d.text)), [])
        found = self._find([Record("", doc.text, "") for doc in docs])
        return [
            (doc.text, each, self.task.annotations(doc))
            for doc, each in zip(docs, found, strict=True)
        ]

    @cached_property
    def _boundaries(self) -> Boundaries:
        boundaries = Boundaries(self.labels, self.corpus.person_labels)
        for text, found, gold in self._examples:
            boundaries.learn(text, [each.span for each in self._combined(text, found)], gold)
        return boundaries

    @cached_property
    def _record(self) -> Mapping[tuple[str, str, bool], int]:
        """Count the right and the wrong spans in the gold, by label and evidence."""
        return Counter(
            (span.label, evidence, any(span.key == each.key for each in gold))
            for text, found, gold in self._examples
            for span, evidence in self._candidates(text, found)
        )

    def _chance(self, label: str, evidence: str) -> float:
        right, wrong = (self._record[label, evidence, is_right] for is_right in (True, False))
        assumed = _WEIGHT_OF_ASSUMPTION * _CHANCES[evidence]
        return (right + assumed) / (right + wrong + _WEIGHT_OF_ASSUMPTION)

    def _candidates(self, text: str, found: Found) -> list[_Candidate]:
        """List the spans with their final edges. Of two that then overlap, the longer stays."""
        moved = [
            _Candidate(self._boundaries.moved(text, span), evidence)
            for span, evidence in self._combined(text, found)
        ]
        taken, kept = set[int](), []
        for each in sorted(moved, key=lambda each: each.span.start - each.span.end):
            if taken.isdisjoint(place := range(each.span.start, each.span.end)):
                taken.update(place)
                kept.append(each)
        return sorted(kept, key=lambda each: each.span.key)

    def _combined(self, text: str, found: Found) -> list[_Candidate]:
        """Join the members' spans: first the models', in their order, and then the lists'."""
        has_model = not all(member.is_list for member in self.members)
        parts = zip(self.members, self.label_maps, found, strict=True)
        candidates: list[_Candidate] = []
        for member, labels, spans in sorted(parts, key=lambda part: part[0].is_list):
            earlier = {each.span.key: each for each in candidates}
            spans_before, new = [each.span for each in candidates], []
            for span in (replace(x, label=labels[x.label]) for x in spans if x.label in labels):
                other = closest(span, spans_before)
                if other is None:
                    new.append(_Candidate(span, _evidence(text, span, member, has_model)))
                elif other.label == span.label:
                    so_far = earlier[other.key].span
                    start, end = min(so_far.start, span.start), max(so_far.end, span.end)
                    joined = replace(so_far, start=start, end=end) if member.is_list else so_far
                    earlier[other.key] = _Candidate(joined, "several members")
                elif member.is_list and span.start <= other.start and other.end <= span.end:
                    # The user's list knows better whether Murray is a person or a place.
                    earlier[other.key] = _Candidate(span, "a listed name")
            candidates = [*earlier.values(), *new]
        return candidates


def _evidence(text: str, span: Annotation, member: Member, has_model: bool) -> str:
    if not member.is_list:
        return "a sure model" if span.score is None or span.score >= _SURE else "an unsure model"
    if len(text[span.start : span.end].split()) > 1:
        return "a listed name"
    return "a listed word that a model passed over" if has_model else "a listed word"
