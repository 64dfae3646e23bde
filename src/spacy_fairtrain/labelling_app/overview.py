"""What the page shows around a passage: the queues, the score, and the earlier answers."""

from collections import Counter
from functools import cache

from ..corpus.codebook import Entry
from ..labelling.answers import Answers, same_person
from ..text.cutting import count_words
from .desk import Desk, View
from .queues import QUEUES
from .workspace import Progress

_ENOUGH = 20
_ROWS = 50
_OPENING = 160
_words = cache(count_words)


def state(desk: Desk) -> View:
    corpus, progress = desk.corpus, desk.workspace.read(Progress)
    done = [each for each in desk.store.answers.values() if each.given]
    counts = {name: sum(1 for _ in queue.passages(desk.waiting)) for name, queue in QUEUES.items()}
    return {
        "title": corpus.title or desk.workspace.run.corpus_name,
        "annotator": desk.person,
        "lang": corpus.lang,
        "task": {
            "spans": not corpus.task_kind.has_classes,
            "exclusive": corpus.task_kind.exclusive,
        },
        "labels": [
            {"name": name} | desk.codebook.get(name, Entry()).model_dump() for name in desk.labels
        ],
        "linking": {
            "is_on": desk.linking.is_on,
            "kinds": desk.linking.kinds,
            "expected": desk.linking.expected,
            "has_names": bool(desk.linking.kinds and (corpus.pool or desk.linking.changes)),
        },
        "queues": [
            {"name": name, "title": queue.title, "help": queue.help, "count": counts[name]}
            for name, queue in QUEUES.items()
        ],
        "done": {
            "passages": len(done),
            "words": sum(_words(each.offer.passage.text) for each in done),
            "own": sum(bool(each.last_by(desk.person)) for each in done),
        },
        "score": progress.score and progress.score.model_dump(),
        "advice": _advice(desk, progress, counts),
    }


def _advice(desk: Desk, progress: Progress, counts: dict[str, int]) -> str:
    if desk.linking.changes:
        return "Some links have lost their entries in the register. Shift+P lists them."
    if desk.linking.decisions.disputed:
        return "Colleagues have linked some names differently. Shift+P lists them."
    if counts["new_label"]:
        return (
            "The next hour is best spent on the queue New label. Its passages say nothing about "
            "that label until then."
        )
    if counts["links"] and (tests := sum(x.role == "test" for x in desk.waiting.links())):
        return (
            f"{tests:,} test passage(s) have names that nobody has linked. The linker's score "
            "waits for them, in the queue Links."
        )
    if not desk.corpus.pool:
        return "This corpus has no `pool` of new passages. `fairtrain run review` finds suspects."
    if progress.advice or len(desk.store.answers) >= _ENOUGH:
        return progress.advice or "Go on. The score comes when a model has learnt from the answers."
    return "Annotate about twenty passages. A first model then learns from them."


def history(desk: Desk, search: str, offset: int, *, own: bool) -> View:
    """List answered passages, the latest first."""
    timed = []
    for each in desk.store.answers.values():
        passage = each.offer.passage
        times = [one.time for one in each.history if not own or same_person(one.by, desk.person)]
        if times and (
            not search or search.casefold() in f"{passage.document}\n{passage.text}".casefold()
        ):
            timed.append((times[0 if own else -1], each))
    timed.sort(key=lambda pair: pair[0], reverse=True)
    return {"total": len(timed), "rows": [_row(each) for _, each in timed[offset : offset + _ROWS]]}


def _row(answers: Answers) -> View:
    passage, given = answers.offer.passage, answers.given
    labels = Counter(mark.label for answer in given[:1] for mark in answer.annotations)
    return {
        "id": passage.id,
        "document": passage.document,
        "opening": passage.text[:_OPENING],
        "summary": ", ".join(f"{n} {label}" if n > 1 else label for label, n in labels.items()),
        "by": [answer.by for answer in answers.standing],
        "time": answers.history[-1].time.isoformat(),
        "unsure": any(answer.unsure for answer in given),
        "skipped": not given,
    }
