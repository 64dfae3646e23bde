"""One person's work at the page: what a passage shows, and what becomes of an answer."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from ..config.corpus_file import CorpusFile, load_corpus_file
from ..corpus.codebook import read_codebook
from ..errors import InputError, listing, unknown
from ..fields.values import find_name
from ..labelling.answers import same_person
from ..labelling.entries import Answer, Mark, Passage, now_but_after
from ..labelling.importing import open_store, require_fitting_settings
from ..labelling.labels import labels_to_offer, todays_names
from ..schema import NIL
from .deciding import note_links
from .linking import Linking
from .queues import QUEUES, Queue, Waiting
from .workspace import Draft, Drafts, Labels, Suggestions, Workspace

View = dict[str, Any]


class Submission(BaseModel):
    passage: str
    queue: str = "new"
    annotations: list[Mark]
    labels: list[str] = []
    suggested: bool = False
    unsure: bool = False
    skipped: str = Field(default="", max_length=1000)
    seen: list[str] = []
    """The ids of the answers that stood when the passage was shown."""


class Edit(BaseModel):
    passage: str
    annotations: list[Mark] | None
    """None discards the draft."""
    suggested: bool = False
    unsure: bool = False
    seen: list[str] = []


class AnsweredMeanwhileError(Exception):
    """The person has answered the passage in another tab."""


class Desk:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.person = workspace, workspace.person
        self.corpus: CorpusFile = workspace.run.corpus
        self.store = open_store(self.corpus)
        self.settings = workspace.run.corpus_file.read_bytes()
        self._drafts = workspace.read(Drafts)
        self._postponed: defaultdict[str, set[str]] = defaultdict(set)
        self.linking = Linking(workspace, self.store)
        self._read_labels()

    def refresh(self) -> None:
        """Take in what colleagues, the background and an edit of the corpus file have changed."""
        self.store.refresh()
        path = self.workspace.run.corpus_file
        if (settings := path.read_bytes()) != self.settings:
            corpus = load_corpus_file(path)
            if corpus.task != self.corpus.task:
                raise InputError(
                    "The task has changed.", "Start `fairtrain label` again.", file=path
                )
            require_fitting_settings(self.store, corpus)
            self.corpus, self.settings = corpus, settings
        self._read_labels()

    def _read_labels(self) -> None:
        self.codebook, self._today = read_codebook(self.corpus), todays_names(self.corpus)
        in_the_data = list(self.workspace.read(Labels).counts)
        if self.store.rounds and (self.corpus.source or not labels_to_offer(self.corpus)):
            in_the_data += self.store.rounds[-1].labels  # a source's, or a gazetteer's
        self.labels = labels_to_offer(self.corpus, in_the_data)
        self.linking.refresh(self.corpus, self.labels)

    @property
    def waiting(self) -> Waiting:
        return Waiting(self.store, self.corpus, self.person, self.labels, self.linking)

    def next_in(self, queue: str) -> View | None:
        """Show a queue's first passage. One that stays in it though answered waits for the end."""
        postponed = self._postponed[queue]
        for passage in _queue(queue).passages(self.waiting):
            if passage.text not in postponed:
                return self.view(passage.id, queue)
        postponed.clear()
        return None

    def view(self, name: str, queue: str = "new") -> View:
        passage = self.passage(name)
        shown, own = self._shown(passage, queue), self._own(passage)
        given = [answer for answer in shown if not answer.skipped]
        draft = self._drafts.by_passage.get(name)
        draft = draft if draft and self._is_up_to_date(passage, draft.seen) else None
        answers = self.store.answers_to(passage)
        marks = answers.marks_of(given[0]) if answers and given else passage.present
        marks = list(map(self.linking.decisions.moved, draft.annotations)) if draft else marks
        suggestions: list[Mark] = []
        if passage.role == "train" and not draft and not answers:
            suggestions = self.workspace.read(Suggestions).by_passage.get(name, [])
            # Saving the passage without these would take their links away.
            linked = self.linking.excerpts_in(passage)
            suggestions = linked + [
                each
                for each in suggestions
                if not any(x.start < each.end and each.start < x.end for x in linked)
            ]
        skips = [f"Skipped by {each.by}: {each.skipped}" for each in shown if each.skipped]
        view = passage.model_dump(
            include={"id", "text", "before", "after", "document", "fields"}
        ) | {
            "is_test": passage.role == "test",
            "annotations": self._in_todays_labels(marks),
            "suggestions": [
                each for each in self._in_todays_labels(suggestions) if each["label"] in self.labels
            ],
            "is_draft": bool(draft),
            "is_answered": bool(given),
            "unsure": draft.unsure if draft else any(answer.unsure for answer in given),
            "note": " ".join(filter(None, [passage.note, *skips])),
            "others": [
                {"by": answer.by, "annotations": self._in_todays_labels(answers.marks_of(answer))}
                for answer in given
                if answers and answers.is_disputed and len(given) > 1
            ],
            "new_labels": answers.new_labels(self.labels, self._today) if answers and given else [],
            "seen": sorted({answer.id for answer in [*shown, own] if answer}),
        }
        if self.linking.is_on:
            self._add_links(view, passage, queue)
        return view

    def _add_links(self, view: View, passage: Passage, queue: str) -> None:
        """Suggest links, and describe each entry that the passage points at."""
        linking, answers = self.linking, self.store.answers_to(passage)
        linking.wait()
        marks = [*view["annotations"], *view["suggestions"]]
        if self.may_rank(passage.id, queue):
            for mark in marks:
                if not mark.get("link") and (
                    excerpt := linking.excerpt_at(passage, mark["start"], mark["end"])
                ):
                    mark["link"] = excerpt.link
            shown = map(Mark.model_validate, marks)
            for _, excerpt in linking.contradicting(passage, shown):
                author = linking.decisions.author_of(excerpt.place)
                news = (
                    f"In the list of names, {author} has linked “{excerpt.text}” here to "
                    f"{linking.name_of(excerpt.link)}. Saving settles it."
                )
                view["note"] = f"{view['note']} {news}".strip()
            suggested = linking.suggestions(passage, list(map(Mark.model_validate, marks)))
            for mark, link in zip(marks, suggested, strict=True):
                if link:
                    mark |= {"link": link, "link_is_suggested": True}
        marks += [mark for other in view["others"] for mark in other["annotations"]]
        view["entries"] = linking.described(mark.get("link", "") for mark in marks)
        if answers and view["is_answered"]:
            open_names, links = linking.open_names(answers, linking.expected), answers.links
            unlisted = [
                passage.text[x.start : x.end] for x in open_names if links.get(x.key) == NIL
            ]
            if unlisted:
                news = f"An entry has since been made that may fit {listing(unlisted)}."
                view["note"] = f"{view['note']} {news}".strip()

    def may_rank(self, name: str, queue: str = "new") -> bool:
        """Tell whether the linker may speak. A review's passage may be in the source's test set."""
        passage = self.passage(name)
        answers = self.store.answers_to(passage)
        role = (answers.offer.passage if answers else passage).role
        return role == "train" and queue != "second_opinion"

    def _shown(self, passage: Passage, queue: str) -> list[Answer]:
        """List the answers that the person gets to see."""
        answers, own = self.store.answers_to(passage), self._own(passage)
        if not answers or (queue == "second_opinion" and not own):
            return []
        is_enough = own in answers.given and not _queue(queue).settles and queue != "unsure"
        return [own] if own and is_enough else answers.standing

    def _in_todays_labels(self, marks: Sequence[Mark]) -> list[View]:
        return [
            {"label": find_name(label, self.labels) or label, "start": mark.start, "end": mark.end}
            | ({"link": self.linking.decisions.resolved(mark.link)} if mark.link else {})
            for mark in marks
            if (label := self._today(mark.label))
        ]

    def keep_draft(self, edit: Edit) -> None:
        passage = self.passage(edit.passage)
        if edit.annotations is None:
            self._drafts.by_passage.pop(passage.id, None)
        elif self._is_up_to_date(passage, edit.seen):
            self._drafts.by_passage[passage.id] = Draft(
                annotations=self._signed(edit.annotations, passage),
                suggested=edit.suggested or self._draft_was_suggested(passage),
                unsure=edit.unsure,
                seen=edit.seen,
            )
        self.workspace.write(self._drafts)

    def answer(self, submission: Submission) -> None:
        """Put an answer on the disk."""
        passage, queue = self.passage(submission.passage), _queue(submission.queue)
        answers, own = self.store.answers_to(passage), self._own(passage)
        # In a queue of answered passages, to skip means "not now", and withdraws nothing.
        if not (submission.skipped and answers and answers.given and submission.queue != "new"):
            answer = self._as_answer(submission, passage)
            if not self._is_up_to_date(passage, submission.seen):
                if own and own.content != answer.content:
                    raise AnsweredMeanwhileError
            elif not own or queue.settles or _differ(own, answer):
                self.store.add(answer)
                note_links(
                    self.linking,
                    passage,
                    answer.annotations,
                    is_tested=not self.may_rank(passage.id),
                    settles=self.may_rank(passage.id, submission.queue),
                )
        self._postponed[submission.queue].add(passage.text)
        if self._drafts.by_passage.pop(passage.id, None):
            self.workspace.write(self._drafts)

    def _as_answer(self, submission: Submission, passage: Passage) -> Answer:
        answers, own = self.store.answers_to(passage), self._own(passage)
        history = answers.history if answers else []
        seen = [each for each in history if each.id in submission.seen]
        overruled = {each.id for each in seen if not same_person(each.by, self.person)}
        overruled.update(own.overrules if own else ())
        # What the page does not show stays on a span, such as a choice made in Label Studio.
        earlier = {mark.key: mark for each in seen for mark in each.annotations}
        marks = {x.key: earlier.get(x.key, x).with_link(x.link) for x in submission.annotations}
        suggested = submission.suggested or self._draft_was_suggested(passage)
        if submission.skipped:
            marks, overruled = {}, set()
        else:
            self.check(list(marks.values()), passage)
        return Answer(
            by=self.person,
            time=now_but_after(each.time for each in history),
            passage=passage.id,
            annotations=self._signed([marks[key] for key in sorted(marks)], passage),
            labels=sorted({*(submission.labels or self.labels), *(label for *_, label in marks)}),
            suggested=(suggested and passage.role != "test")
            or passage.role == "review"
            or any(each.suggested for each in seen),
            unsure=submission.unsure,
            skipped=submission.skipped,
            overrules=sorted(overruled),
        )

    def _signed(self, marks: Sequence[Mark], passage: Passage) -> list[Mark]:
        """Note who each link means. One that was there before still means the same."""
        answers, draft = self.store.answers_to(passage), self._drafts.by_passage.get(passage.id)
        earlier = [x for each in (answers.history if answers else ()) for x in each.annotations]
        earlier += map(self.linking.decisions.moved, draft.annotations if draft else ())

        def signed(mark: Mark) -> Mark:
            for old in reversed(earlier):
                overlaps = old.start < mark.end and mark.start < old.end
                if old.linked_as and old.link == mark.link and overlaps:
                    return mark.model_copy(update={"linked_as": old.linked_as})
            excerpt = self.linking.excerpt_at(passage, mark.start, mark.end)
            if excerpt and excerpt.linked_as and excerpt.link == mark.link:
                return mark.model_copy(update={"linked_as": excerpt.linked_as})
            return self.linking.signed(mark)

        return [signed(mark) if mark.link else mark for mark in marks]

    def check(self, marks: Sequence[Mark], passage: Passage) -> None:
        task = self.corpus.task_kind
        if task.has_classes:
            fits = all(mark.start == mark.end == -1 for mark in marks)
            if task.exclusive and len(marks) != 1:
                raise InputError("Choose one label, or skip the passage.")
        else:
            fits = all(0 <= mark.start < mark.end <= len(passage.text) for mark in marks)
        if not fits or not all(mark.label.strip() for mark in marks):
            raise InputError("An annotation does not fit the passage, so nothing was stored.")

    def _draft_was_suggested(self, passage: Passage) -> bool:
        return (
            passage.id in self._drafts.by_passage and self._drafts.by_passage[passage.id].suggested
        )

    def _is_up_to_date(self, passage: Passage, seen: Sequence[str]) -> bool:
        own = self._own(passage)
        return own is None or own.id in seen

    def _own(self, passage: Passage) -> Answer | None:
        answers = self.store.answers_to(passage)
        return answers.last_by(self.person) if answers else None

    def passage(self, name: str) -> Passage:
        if name not in self.store.offers:
            raise InputError(f"There is no passage {name[:40]!r}.")
        return self.store.offers[name].passage


def _differ(old: Answer, new: Answer) -> bool:
    return (old.content, old.overrules) != (new.content, new.overrules)


def _queue(name: str) -> Queue:
    if name not in QUEUES:
        raise unknown("queue", name, QUEUES)
    return QUEUES[name]
