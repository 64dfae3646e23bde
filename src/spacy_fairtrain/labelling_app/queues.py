"""The queues of the page: which passages wait for one person, and in what order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..config.corpus_file import CorpusFile
from ..labelling.answers import Answers, same_person
from ..labelling.entries import Passage, Round
from ..labelling.labels import todays_names
from ..labelling.store import Store
from .linking import Linking


@dataclass(frozen=True)
class Waiting:
    store: Store
    corpus: CorpusFile
    person: str
    labels: Sequence[str] = ()
    linking: Linking | None = None

    def new(self) -> Iterator[Passage]:
        return self._open([each for each in self.store.rounds if self._is_own(each)])

    def left_open(self) -> Iterator[Passage]:
        return self._open([each for each in self.store.live_rounds if not self._is_own(each)])

    def suspects(self) -> Iterator[Passage]:
        for passage in (
            p for each in self.store.live_rounds if not each.design for p in each.passages
        ):
            answers = self.store.answers_to(passage)
            if not answers or all(each.passage != passage.id for each in answers.history):
                yield passage

    def disagreements(self) -> Iterator[Passage]:
        return self._answered(lambda each: each.is_disputed)

    def new_label(self) -> Iterator[Passage]:
        """Yield test passages first, since the label's score and count wait for those."""
        today = todays_names(self.corpus)
        passages = self._answered(
            lambda each: bool(each.new_labels(self.labels, today) and each.given)
        )
        drawn = (passage for passage in passages if passage.role != "review")
        return iter(sorted(drawn, key=lambda passage: passage.role != "test"))

    def links(self) -> Iterator[Passage]:
        """Yield test passages first, since the linker's score waits for all their names."""
        linking = self.linking
        if not linking or not (expected := linking.expected):
            return iter(())

        def waits(each: Answers) -> bool:
            marks = (mark for answer in each.given[:1] for mark in each.marks_of(answer))
            return bool(
                linking.open_names(each, expected)
                or (linking.decisions.excerpts and linking.contradicting(each.offer.passage, marks))
            )

        passages = self._answered(waits)
        drawn = (passage for passage in passages if passage.role != "review")
        return iter(sorted(drawn, key=lambda passage: passage.role != "test"))

    def unsure(self) -> Iterator[Passage]:
        return self._answered(
            lambda each: not each.given or any(answer.unsure for answer in each.given)
        )

    def second_opinion(self) -> Iterator[Passage]:
        passages = self._answered(
            lambda each: len(each.given) == 1 and not each.last_by(self.person)
        )
        drawn = (passage for passage in passages if passage.role != "review")
        # An id is a digest, so this is a random sample of them, which agreement needs.
        return iter(sorted(drawn, key=lambda passage: passage.id[::-1]))

    def _is_own(self, drawn: Round) -> bool:
        return same_person(drawn.by, self.person)

    def _open(self, rounds: Sequence[Round]) -> Iterator[Passage]:
        for each in rounds:
            if each.design and each.design.fits(self.corpus):
                yield from (p for p in each.passages if p.text not in self.store.answers)

    def _answered(self, is_wanted: Callable[[Answers], bool]) -> Iterator[Passage]:
        return (each.offer.passage for each in self.store.answers.values() if is_wanted(each))


class Queue(NamedTuple):
    title: str
    help: str
    passages: Callable[[Waiting], Iterator[Passage]]
    settles: bool = False
    """Whether it shows everybody's answer, which the new one then replaces."""


QUEUES = {
    "new": Queue("New", "Passages that nobody has annotated.", Waiting.new),
    "suspects": Queue(
        "Suspects",
        "Annotations that `fairtrain run review` doubts. It may be mistaken.",
        Waiting.suspects,
        settles=True,
    ),
    "disagreements": Queue(
        "Disagreements",
        "People have answered these differently. Your answer settles it.",
        Waiting.disagreements,
        settles=True,
    ),
    "new_label": Queue(
        "New label",
        "These were annotated before a label was added. Until you have been through them, they "
        "say nothing about it.",
        Waiting.new_label,
        settles=True,
    ),
    "links": Queue(
        "Links",
        "These have names that nobody has linked. Test passages come first: the linker is scored "
        "only once nearly all of their names are linked.",
        Waiting.links,
        settles=True,
    ),
    "unsure": Queue("Unsure", "Marked as unsure, or skipped.", Waiting.unsure),
    "left_open": Queue(
        "Left open",
        "Drawn for a batch or a colleague, who may still be working on them.",
        Waiting.left_open,
    ),
    "second_opinion": Queue(
        "Second opinion",
        "Annotate a colleague's passages without seeing their answer. Thirty or so tell how far "
        "you agree.",
        Waiting.second_opinion,
    ),
}
