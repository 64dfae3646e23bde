"""The job that finds the pool's most frequent uncertain names. It reads no unit that is tested."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..active_learning.exclusions import Barred
from ..active_learning.knowledge import Knowledge, survey
from ..active_learning.pool import PoolText
from ..active_learning.test_units import extended
from ..config.corpus_file import CorpusFile
from ..corpus.decisions import Decisions, Excerpt
from ..corpus.records import Record
from ..corpus.registers import read_register
from ..labelling.entries import Mark, Passage
from ..labelling.store import Store
from ..linking.linker import Linker
from ..linking.mentions import Document, Link, mention_at
from ..linking.proposals import propose
from ..linking.register import Kind
from ..schema import NIL
from ..storage.files import read_csv
from .drawing import knowledge_of
from .known_links import SURE_ENOUGH, documents_to_learn_from, training_answers
from .workspace import Name, Names, Suggestions, Workspace

_NAMES, _EXCERPTS, _SPELLINGS = 300, 5, 9
_CONTEXT = 90

Spelling = tuple[str, str]


@dataclass
class _Tally:
    """The mentions of one spelling that nobody has linked."""

    mentions: int = 0
    uncertain: int = 0
    unlisted: int = 0
    scores: Counter[str] = field(default_factory=Counter)
    sample: list[Excerpt] = field(default_factory=list)


def find_names(workspace: Workspace) -> None:
    corpus, known = workspace.run.corpus, knowledge_of(workspace)
    store, chance = known.store, random.Random(0)
    decisions = Decisions(store.decisions, corpus)
    register = read_register(corpus.register_files) | decisions.entries()
    documents = documents_to_learn_from(
        training_answers(store, corpus), decisions, corpus, workspace
    )
    linker = Linker(register, corpus.person_labels).fit(documents, always=decisions.always)
    tallies = defaultdict[Spelling, _Tally](_Tally)
    for text, marks in _in_training_units(corpus, known, _KnownNames(workspace, store)):
        marks = [_with_decision(mark, text, decisions) for mark in marks]
        excerpts = [_excerpt(text, mark) for mark in marks]
        mentions = (
            replace(mention_at(text.record.text, x.start, x.end, x.label), link=x.as_mention().link)
            for x in excerpts
        )
        document = Document(text.record.id, tuple(mentions), text.record.meta)
        for excerpt, ranked in zip(excerpts, linker.candidates(document), strict=True):
            if ranked and not excerpt.link and excerpt.spelling not in decisions.rules:
                _count(tallies[excerpt.spelling], excerpt, ranked, chance)
    names = sorted(_grouped(tallies, linker), key=lambda each: (-each.uncertain, each.name))
    workspace.write(Names(names=names[:_NAMES], is_of_whole_pool=workspace.annotations.exists()))


class _KnownNames:
    """The names that `annotate` has found or else that are suggested, and people's marks."""

    def __init__(self, workspace: Workspace, store: Store) -> None:
        self._found = defaultdict[tuple[str, str], list[tuple[int, int, str, str]]](list)
        for row in read_csv(workspace.annotations) if workspace.annotations.exists() else ():
            span = int(row["start"]), int(row["end"]), row["label"], row["text"]
            self._found[row["file"], row["document"]].append(span)
        self._marked = defaultdict[str, dict[str, tuple[Passage, list[Mark]]]](dict)
        for name, marks in workspace.read(Suggestions).by_passage.items():
            if not self._found and (offer := store.offers.get(name)):
                self._marked[offer.passage.document][offer.passage.text] = offer.passage, marks
        for answers in (each for each in store.answers.values() if each.given):
            passage, marks = answers.offer.passage, answers.marks_of(answers.given[0])
            self._marked[passage.document][passage.text] = passage, marks

    def in_text(self, record: Record) -> list[Mark]:
        names = {record.id, record.id.rpartition("#")[0]}  # the pool numbers repeated ids
        marks = [
            Mark(label=label, start=start, end=end)
            for name in names
            for start, end, label, words in self._found.get((record.file, name), ())
            if record.text[start:end].split() == words.split()
        ]
        for passage, own in self._marked.get(record.id, {}).values():
            start, end = passage.start, passage.start + len(passage.text)
            if record.text[start:end] == passage.text:
                marks = [each for each in marks if each.end <= start or each.start >= end] + [
                    each.model_copy(update={"start": start + each.start, "end": start + each.end})
                    for each in own
                ]
        return sorted({each.key: each for each in marks}.values(), key=lambda each: each.key)


def _in_training_units(
    corpus: CorpusFile, known: Knowledge, names: _KnownNames
) -> Iterator[tuple[PoolText, list[Mark]]]:
    """Yield the names that stand where a training passage could be drawn."""
    today = survey(corpus, known)
    if not today.design:  # no unit has been set aside yet
        return
    design = extended(today.design, today.census, today.roles, corpus.split.test, 0)
    of_source = list(known.source_uses(corpus))
    uses = [(x.document_key, x.unit, x.role) for x in today.offered if x.role != "review"]
    barred = Barred.of(today.census, design, [*of_source, *uses])
    annotated = {key for key, _, _ in of_source}  # cross-validation tests on all of these
    for text in today.pool.read("Reading the pool"):
        marks = [
            mark
            for mark in names.in_text(text.record)
            if (unit := text.unit_at(mark.start)) in today.design.units
            if design.units[unit][0] == "train" and not barred.bars(text.key, unit, "train")
        ]
        if marks and text.key not in annotated:
            yield text, marks


def _with_decision(mark: Mark, text: PoolText, decisions: Decisions) -> Mark:
    decided = decisions.excerpts.get((text.key, mark.start, mark.end))
    return mark.with_link(decisions.resolved(mark.link) or (decided.link if decided else ""))


def _excerpt(text: PoolText, mark: Mark) -> Excerpt:
    whole, (start, end, label) = text.record.text, mark.key
    return Excerpt(
        document=text.record.id,
        document_key=text.key,
        start=start,
        end=end,
        label=label,
        text=whole[start:end],
        before=whole[max(0, start - _CONTEXT) : start],
        after=whole[end : end + _CONTEXT],
        fields=text.record.meta,
        link=mark.link,
    )


def _count(tally: _Tally, excerpt: Excerpt, ranked: Sequence[Link], chance: random.Random) -> None:
    tally.mentions += 1
    tally.unlisted += ranked[0].entity == NIL
    tally.scores.update(dict(ranked))
    if ranked[0].entity == NIL or ranked[0].score < SURE_ENOUGH:
        tally.uncertain += 1
        if len(tally.sample) < _EXCERPTS:
            tally.sample.append(excerpt)
        elif (place := chance.randrange(tally.uncertain)) < _EXCERPTS:
            tally.sample[place] = excerpt


def _grouped(tallies: Mapping[Spelling, _Tally], linker: Linker) -> Iterator[Name]:
    """Make a name of each proposed entry, and of each other spelling."""
    unlisted: dict[Spelling, tuple[Kind, str]] = {
        (label, text): (kind, text)
        for (label, text), tally in tallies.items()
        if 2 * tally.unlisted > tally.mentions and (kind := linker.kind_of(label))
    }
    counts = Counter[tuple[Kind, str]]()
    for spelling, name in unlisted.items():
        counts[name] += tallies[spelling].mentions
    proposals, groups = propose(counts, linker.register), defaultdict[object, list[Spelling]](list)
    for spelling in sorted(tallies, key=lambda each: (-tallies[each].mentions, each)):
        if tallies[spelling].uncertain:
            key = proposals.id_of(*unlisted[spelling]) if spelling in unlisted else spelling
            groups[key].append(spelling)
    for group, spellings in groups.items():
        own, proposed = (
            [tallies[x] for x in spellings[:_SPELLINGS]],
            proposals.entries.get(str(group)),
        )
        mentions = sum(each.mentions for each in own)
        scores = sum((each.scores for each in own), Counter[str]())
        uncertain = sum(each.uncertain for each in own)
        yield Name(
            name=proposed.name if proposed else spellings[0][1],
            is_proposed=proposed is not None,
            uncertain=uncertain,
            mentions=[(*x, tallies[x].mentions) for x in spellings[:_SPELLINGS]],
            ranked=[(entity, total / mentions) for entity, total in scores.most_common(9)],
            # Each spelling is shown, and a frequent one more often: most depends on it.
            excerpts=[
                excerpt
                for each in own
                for excerpt in each.sample[: max(1, round(_EXCERPTS * each.uncertain / uncertain))]
            ],
        )
