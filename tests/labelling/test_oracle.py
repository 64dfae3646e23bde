"""Whatever people do to their files, the answers and the weights are those of a simple oracle."""

import random
import shutil
from collections import Counter
from pathlib import Path

import pytest
from annotating import ROUNDS, save_export, save_sheet, submit, work

from spacy_fairtrain import api
from spacy_fairtrain.schema import unknown_labels
from spacy_fairtrain.storage.files import read_csv


class Oracle:
    def __init__(self):
        self.votes, self.roles, self.cohort = {}, {}, {}

    def answer(self, text, person, marks, labels):
        self.votes.setdefault(text, {})[person] = (frozenset(marks), frozenset(labels))

    def majority(self, text):
        """Of those who were offered its label, most have made a mark, or half with the first."""
        votes, chosen = list(self.votes[text].values()), set()
        for mark in set().union(*(marks for marks, _ in votes)):
            made = [mark in marks for marks, labels in votes if mark[-1] in labels]
            if 2 * sum(made) + made[0] > len(made):
                chosen.add(mark)
        return chosen

    def offered(self, text):
        return set().union(*(labels for _, labels in self.votes[text].values()))


class Walk:
    """Does one thing after another to a project, and tells the oracle."""

    def __init__(self, team, seed):
        self.team, self.chance, self.oracle = team, random.Random(seed), Oracle()
        self.has_spans = team.keys["task"] == "ner"
        self.people, self.batches, self.files, self.old_copy = ["ann"], [], {}, None
        self.serial = iter(range(10**6))

    def marks(self, text, labels):
        chosen = [label for label in labels if self.chance.random() < 0.6]
        if not self.has_spans:
            return chosen
        words = {"A": 0, "B": 2, "C": 4, "D": 6}  # each word has four letters
        return [(5 * words[label], 5 * words[label] + 4, label) for label in chosen]

    def drawn(self, passages):
        cohort = next(self.serial)
        for volume in self.team.volume_of.values():
            self.oracle.cohort.setdefault(volume, cohort)
        self.oracle.roles |= {each["text"]: each["role"] for each in passages}

    def suggest(self):
        folder, passages = self.team.batch(120)
        rows = None if self.has_spans else read_csv(folder / "batch.csv")
        self.batches.append({"passages": passages, "labels": list(self.team.labels), "rows": rows})
        self.drawn(passages)

    def answer_on_the_page(self):
        person = self.chance.choice(self.people)
        desk = self.team.desk(person)
        if not any(desk.waiting.new()):
            desk = self.team.desk(person, passages=5)
            self.drawn([each.model_dump() for each in desk.waiting.new()])
        queue = self.chance.choice(["new", "new", "second_opinion"])
        for _ in range(4):
            if view := desk.next_in(queue):
                self.submit(desk, view, queue)

    def submit(self, desk, view, queue="new"):
        marks = self.marks(view["text"], desk.labels)
        submit(desk, view, *marks, queue=queue)
        self.oracle.answer(view["text"], desk.person, marks, desk.labels)

    def correct(self):
        desk = self.team.desk(self.chance.choice(self.people))
        own = [text for text, votes in self.oracle.votes.items() if desk.person in votes]
        for text in self.chance.sample(own, min(2, len(own))):
            self.submit(desk, desk.view(desk.store.answers[text].offer.passage.id))

    def hand_in(self):
        """Save a batch's answers, or save them again with some corrected and some more."""
        if not self.batches:
            return
        batch, person = self.chance.choice(self.batches), f"{self.chance.choice(self.people)}s"
        rows = batch.setdefault(person, {})
        for place, passage in enumerate(batch["passages"][: len(rows) + 4]):
            if place not in rows or self.chance.random() < 0.3:
                marks = self.marks(passage["text"], batch["labels"])
                created = rows[place][1]["created_at"] if place in rows else None
                rows[place] = (marks, work(*marks if self.has_spans else (), created=created))
                self.oracle.answer(passage["text"], person, marks, batch["labels"])
        key, suffix = (batch["passages"][0]["id"], person), ".json" if self.has_spans else ".csv"
        if key not in self.files:
            self.files[key] = self.new_folder() / f"{person}{suffix}"
        if self.has_spans:
            save_export(self.files[key], batch["passages"], [one for _, one in rows.values()])
        else:
            cells = ["; ".join(marks) or "none" for marks, _ in rows.values()]
            save_sheet(self.files[key], batch["rows"], cells)
        self.team.store  # noqa: B018  # takes it in

    def new_folder(self):
        folder = ROUNDS / f"handed in {next(self.serial)}"
        folder.mkdir()
        return folder

    def import_twice(self):
        if self.files:
            shutil.copy(self.chance.choice(list(self.files.values())), self.new_folder())
            self.team.store  # noqa: B018

    def move_a_file(self):
        if self.files:
            key = self.chance.choice(list(self.files))
            self.files[key] = self.files[key].rename(self.new_folder() / self.files[key].name)
            self.team.store  # noqa: B018

    def rename_a_round(self):
        if folders := sorted(ROUNDS.glob("[0-9]*")):
            folder = self.chance.choice(folders)
            folder.rename(folder.with_name(f"{folder.name} done"))

    def add_a_colleague(self):
        self.people = ["ann", "ben", "chloé"][: len(self.people) + 1]

    def add_a_label(self):
        self.team.offer("ABCD"[: len(self.team.labels) + 1])

    def add_volumes(self):
        self.team.add_volumes(4)

    def rename_the_pool(self):
        """Let the volumes change names with each other, and their pages too."""
        for folder in [Path("pool"), *Path("pool").iterdir()][::-1]:
            paths = sorted(folder.iterdir())
            hidden = [path.rename(path.with_name(f"x{path.name}")) for path in paths]
            for old, new in zip(hidden, self.chance.sample(paths, len(paths)), strict=True):
                old.rename(new)

    def kill(self):
        """Leave half a line, as a program does that dies while it writes."""
        if paths := sorted(ROUNDS.glob("answers/*.jsonl")):
            path = self.chance.choice(paths)
            lines = path.read_bytes().splitlines(keepends=True)
            if lines[-1].endswith(b"\n"):
                whole = [line for line in lines if line.endswith(b"}\n")]
                cut = whole[-1][: self.chance.randrange(1, len(whole[-1]) - 1)]
                path.write_bytes(b"".join(lines) + cut)

    def put_back_an_old_copy(self):
        if self.old_copy:
            self.old_copy[0].write_bytes(self.old_copy[1])
        paths = sorted(ROUNDS.glob("answers/*.jsonl"))
        self.old_copy = paths and ((path := self.chance.choice(paths)), path.read_bytes())

    def check(self):
        corpus, oracle = self.team.convert(), self.oracle
        task = corpus.settings.task_kind
        found = {
            doc.text: {a.key if self.has_spans else a.label for a in task.annotations(doc)}
            for doc in corpus.docs
        }
        assert found == {text: oracle.majority(text) for text in oracle.votes}
        used = {
            m[-1] for votes in oracle.votes.values() for marks, _ in votes.values() for m in marks
        }
        for doc in corpus.docs:
            assert set(unknown_labels(doc)) == used - oracle.offered(doc.text)
        self.check_weights(api.split(corpus))

    def check_weights(self, sets):
        """A test passage stands for the volumes that were first seen together with its own."""
        volume_of, cohort = self.team.volume_of, self.oracle.cohort
        tests = [text for text in self.oracle.votes if self.oracle.roles[text] == "test"]
        whole, sample = Counter(), Counter()
        for sizes, texts in ((whole, volume_of), (sample, tests)):
            for text in texts:
                sizes[cohort.get(volume_of[text])] += len(text) if self.has_spans else 1
        own = {text: cohort[volume_of[text]] for text in tests}
        weights = {doc.text: doc.user_data["sampling_weight"] for doc in sets.test}
        assert weights == pytest.approx({text: whole[at] / sample[at] for text, at in own.items()})
        learnt = [doc.text for doc in [*sets.train, *sets.dev]]
        assert len(learnt) + len(tests) == len(self.oracle.votes)
        assert not {volume_of[text] for text in learnt} & {volume_of[text] for text in tests}


STEPS = {
    Walk.suggest: 2,
    Walk.answer_on_the_page: 4,
    Walk.correct: 2,
    Walk.hand_in: 4,
    Walk.import_twice: 1,
    Walk.move_a_file: 1,
    Walk.rename_a_round: 1,
    Walk.add_a_colleague: 2,
    Walk.add_a_label: 1,
    Walk.add_volumes: 1,
    Walk.rename_the_pool: 2,
    Walk.kill: 2,
    Walk.put_back_an_old_copy: 2,
}


@pytest.mark.parametrize("task", ["ner", "textcat_multilabel"])
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 6))]
)
def test_any_walk_ends_with_the_oracles_answers_and_weights(team, task, seed):
    walk = Walk(team(task, seed=seed), seed)
    for _ in range(5):
        walk.answer_on_the_page()
    for _ in range(2):
        for step in walk.chance.choices(list(STEPS), list(STEPS.values()), k=15):
            step(walk)
        walk.check()
