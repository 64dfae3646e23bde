"""The store's files, through git, a shared folder and accidents."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from annotating import ROUNDS, submit

from spacy_fairtrain.errors import InputError

ANNS = ROUNDS / "answers/by-ann.jsonl"


def annotate(people, person, count=4, label="A"):
    desk = people.desk(person, passages=count + 2)
    for _ in range(count):
        submit(desk, desk.next_in("new"), label)
    return desk


def test_a_line_says_who_when_what_and_what_was_on_offer(team):
    people = team()
    desk = people.desk("Ann", passages=5)
    view = next(desk.view(each.id) for each in desk.waiting.new() if each.role == "train")
    submit(desk, view, "B", suggested=True)
    line = json.loads(ANNS.read_text("utf-8").splitlines()[-1])
    assert line.pop("id") and line.pop("time")
    assert line == {
        "format_version": 1,
        "kind": "answer",
        "by": "Ann",
        "passage": view["id"],
        "annotations": [{"label": "B"}],
        "labels": ["A", "B"],
        "suggested": True,
        "text": view["text"],
    }


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_one_persons_work_on_two_branches_merges_without_a_conflict(team):
    def git(*words):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *words], check=True)
        shutil.rmtree("rounds/.backup", ignore_errors=True)  # as on another computer

    people = team()
    desk = annotate(people, "ann", 1)
    first, second = (desk.view(each.id) for each in list(desk.waiting.new())[:2])
    for words in (
        ["init", "-qb", "one"],
        ["add", "rounds"],
        ["commit", "-qm", "."],
        ["branch", "two"],
    ):
        git(*words)
    for branch, view in (("one", first), ("two", second)):
        git("checkout", "-q", branch)
        submit(people.desk("ann"), view, "B")
        git("commit", "-qam", branch)
    git("merge", "-q", "one", "-m", ".")
    assert sorted(people.classes().values()) == ["A", "B", "B"]


def test_copies_other_line_ends_and_conflict_marks_change_nothing(team):
    people = team()
    annotate(people, "ann", label="B")
    annotate(people, "ben")
    answers, lines = people.classes(), ANNS.read_bytes().splitlines()
    shutil.copy(ANNS, ROUNDS / "by-ann (conflicted copy).jsonl")
    marked = [b"\xef\xbb\xbf" + lines[0], b"<<<<<<< HEAD", *lines[:0:-1], b"=======", b">>>>>>> x"]
    ANNS.write_bytes(b"\r\n".join(marked))
    assert people.classes() == answers and len(answers) == 8


def test_a_damaged_or_lost_file_stops_and_its_answers_come_back(team):
    people = team()
    annotate(people, "ann", label="B")
    annotate(people, "ben")
    answers, lines = people.classes(), ANNS.read_bytes().splitlines(keepends=True)
    ANNS.write_bytes(b"".join([*lines[:2], lines[2][20:], *lines[3:]]))
    with pytest.raises(InputError, match="by-ann.jsonl, line 3: .*damaged"):
        people.convert()
    ANNS.write_bytes(b"".join([*lines[:2], *lines[3:]]))
    assert people.classes() == answers
    ANNS.unlink()
    with pytest.raises(InputError, match=r"with it 4 answer"):
        people.convert()
    shutil.copy(Path("rounds/.backup/mine") / ANNS.name, ANNS)
    assert people.classes() == answers


def test_a_newer_format_is_refused(team):
    people = team()
    annotate(people, "ann", 1)
    ANNS.write_bytes(ANNS.read_bytes().replace(b'"format_version":1', b'"format_version":2'))
    with pytest.raises(InputError, match="Upgrade"):
        people.convert()


def test_settling_a_disagreement_wins_and_leaves_the_agreement_as_it_was(team):
    people = team()
    annotate(people, "ann", 3)
    ann = people.desk("ann")
    submit(ann, ann.next_in("new"), "B")
    ben = people.desk("ben")
    for text, label in zip(list(ben.store.answers), "BBAB", strict=True):
        view = ben.view(ben.store.answers[text].offer.passage.id, "second_opinion")
        assert not view["annotations"] and not view["others"]
        submit(ben, view, label, queue="second_opinion")
    agreement = people.convert()._conversion.summary["agreement"]
    submit(ben, ben.next_in("disagreements"), skipped="later", queue="disagreements")
    view = ben.next_in("disagreements")
    assert [each["by"] for each in view["others"]] == ["ann", "ben"]
    submit(ben, view, "B", queue="disagreements")
    assert people.classes()[view["text"]] == "B" and len(list(ben.waiting.disagreements())) == 1
    assert people.convert()._conversion.summary["agreement"] == agreement
