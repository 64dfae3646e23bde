"""Exports and sheets as people hand them in."""

import shutil
from pathlib import Path

import pytest
from annotating import ROUNDS, WORDS, save_export, save_sheet, submit, work

from spacy_fairtrain.errors import InputError
from spacy_fairtrain.storage.files import read_csv

MIXED = list("ABBABAABBAABABBA")


@pytest.fixture
def sheets(team):
    people = team()
    people.folder, passages = people.batch()
    people.texts = [each["text"] for each in passages]
    people.blank = read_csv(people.folder / "batch.csv")
    people.save = lambda name, labels, **more: save_sheet(
        people.folder / name, [dict(row) for row in people.blank], labels, **more
    )
    people.first = lambda: people.classes()[people.texts[0]]
    return people


@pytest.mark.parametrize(
    "names",
    [
        ("anna", "ben", "carl"),
        ("sheet1", "sheet2", "sheet3"),
        ("batch", "batch_b", "batch_c"),
        ("anna/batch", "ben/batch", "Jan/batch"),
    ],
)
def test_of_three_sheets_the_majority_wins(sheets, names):
    for age, name, first in zip((30, 20, 10), names, "BAA", strict=True):
        sheets.save(f"{name}.csv", [first, *MIXED], age=age)
    assert sheets.first() == "A"
    assert sheets.convert()._conversion.summary["pool"]["disputed"] == 1


@pytest.mark.parametrize("between", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("batch", "batch"),
        ("batch", "corrected"),
        ("Anna Müller", "anna_muller_v2"),
        ("anna", "anna korrigiert"),
        ("inquests Anna 3 Jan", "inquests Anna 5 Jan"),
    ],
)
def test_a_corrected_sheet_replaces_the_old_one(sheets, old, new, between):
    sheets.save(f"{old}.csv", ["B", *MIXED], age=60)
    assert not between or sheets.first() == "B"
    sheets.save(f"{new}.csv", ["A", *MIXED])
    assert sheets.first() == "A"
    if old != new:  # saving the old one again brings nothing back
        sheets.save(f"{old}.csv", ["B", *MIXED, "A"], age=-5)
        assert sheets.first() == "A"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("batch", "batch (1)"),
        ("anna", "anna2"),
        ("anna", "fixed"),
        ("anna", "inquests anna"),
        ("batch", "../batch"),
    ],
)
def test_a_name_that_may_be_a_correction_or_a_colleague_stops(sheets, old, new):
    sheets.save(f"{old}.csv", ["B", *MIXED], age=60)
    sheets.save(f"{new}.csv", ["A", *MIXED])
    with pytest.raises(InputError, match="whether it corrects them") as stop:
        sheets.convert()
    assert f"{new.removeprefix('../')}.csv" in str(stop.value)
    sheets.save(f"{new}.csv", ["A", *MIXED], annotator="Ben")
    assert [each.by for each in sheets.store.answers[sheets.texts[0]].given][1] == "Ben"


@pytest.mark.parametrize("columns", [["label"], ["passage", "label"], ["label", "text"]])
def test_a_half_sorted_sheet_stops_and_a_sorted_one_is_read(sheets, columns):
    sheets.save("batch.csv", MIXED * 2, change=lambda rows: _sort(rows, columns))
    with pytest.raises(InputError, match="select all its columns"):
        sheets.convert()
    sheets.save("batch.csv", MIXED * 2, change=lambda rows: _sort(rows, list(rows[0])))
    assert sheets.classes() == dict(zip(sheets.texts, MIXED * 2, strict=False))


def _sort(rows, columns):
    moved = sorted(rows, key=lambda row: row["label"])
    return [
        row | {name: other[name] for name in columns}
        for row, other in zip(rows, moved, strict=True)
    ]


def test_a_label_that_looks_like_a_formula_is_read_as_the_sheet_shows_it(team):
    people = team(labels=["-1", "+1"])
    folder, passages = people.batch(100)
    rows = [
        f"{each['id']},{cell}" for each, cell in zip(passages, ["''-1", "+1", "'+1"], strict=False)
    ]
    (folder / "typed.csv").write_text("\n".join(["passage,label", *rows]).replace("''", "'"))
    assert list(people.classes().values()) == ["-1", "+1", "+1"]


def test_answers_are_found_in_any_folder_and_outlive_their_files(sheets):
    sheets.save("../mine.csv", MIXED)
    sheets.folder.rename(ROUNDS / "01 done")
    answers = sheets.classes()
    assert len(answers) == len(MIXED)
    shutil.rmtree(ROUNDS / "01 done")
    (ROUNDS / "mine.csv").unlink()
    assert sheets.classes() == answers


@pytest.mark.parametrize("name", ["01/export.zip", "01/batch.numbers", "../export.json"])
def test_a_file_that_cannot_be_taken_in_stops_by_name(sheets, name):
    (ROUNDS / name).write_text("[]")
    with pytest.raises(InputError, match=Path(name).name):
        sheets.convert()


def test_a_deleted_round_is_offered_again_and_later_ones_still_count(sheets):
    second, passages = sheets.batch()
    shutil.rmtree(sheets.folder)
    save_sheet(second / "batch.csv", second, MIXED)
    assert list(sheets.classes()) == [each["text"] for each in passages[: len(MIXED)]]
    assert {each["text"] for each in sheets.batch()[1]} & set(sheets.texts)


def test_a_colleagues_export_with_the_same_numbers_is_a_second_vote(team):
    people = team("ner")
    folder, passages = people.batch(100)
    path, first = folder / "corrected.json", [work((0, 4, "A")) for _ in passages]
    save_export(path, passages, first)
    people.convert()
    save_export(path, passages, [work((5, 9, "B")) for _ in passages])
    corpus = people.convert()
    assert {span.label_ for doc in corpus.docs for span in doc.ents} == {"A"}
    assert corpus._conversion.summary["agreement"]["documents"] == len(passages)
    first[0] = work((0, 9, "A"), created=first[0]["created_at"])
    save_export(folder / "project-1-at-2026-01-01.json", passages, first)
    assert people.convert().docs[0].ents[0].end_char == 9


def test_skipped_test_passages_are_counted(team):
    people = team("ner")
    folder, passages = people.batch()
    skipped, passed_over, *_ = (n for n, each in enumerate(passages) if each["role"] == "test")
    works = [work((0, 4, "A")) for _ in passages]
    works[skipped], works[passed_over] = work(was_cancelled=True), None
    save_export(folder / "corrected.json", passages, works)
    assert people.convert()._conversion.summary["pool"]["skipped_test_passages"] == 2


def test_one_class_is_unsure_where_a_later_class_was_not_on_offer(sheets):
    sheets.save("batch.csv", MIXED)
    sheets.offer("ABC")
    assert len(sheets.classes()) == len(MIXED)  # until it is used
    desk = sheets.desk("ann")
    for label in "CA":
        submit(desk, desk.next_in("new_label"), label, queue="new_label")
    assert sorted(sheets.classes().values()) == ["A", "C"]
    assert len(list(desk.waiting.new_label())) == len(MIXED) - 2


def test_of_versions_that_arrive_together_the_final_one_wins(sheets):
    for age, name, first in ((9, "anna final", "A"), (6, "anna_v2", "B"), (3, "anna", "B")):
        sheets.save(f"{name}.csv", [first, *MIXED, *"A" * age], age=age)
    assert sheets.first() == "A"


def test_a_sheet_that_is_signed_later_is_still_one_persons(sheets):
    sheets.save("batch.csv", ["B", *MIXED], age=60)
    sheets.convert()
    sheets.save("batch.csv", ["A", *MIXED], annotator="Anna")
    assert sheets.first() == "A" and not sheets.convert()._conversion.summary["agreement"]
    sheets.save("ben.csv", ["B", *MIXED], annotator="Anna")
    with pytest.raises(InputError, match="ben.csv: .*suggests someone else"):
        sheets.convert()


def test_a_label_in_use_is_renamed_by_the_map_and_not_by_striking_it_off(sheets):
    sheets.save("batch.csv", MIXED)
    sheets.offer("AC")
    with pytest.raises(InputError, match="'B', which the corpus file no longer lists"):
        sheets.convert()
    sheets.offer("AC", labels={"B": "C"})
    assert "".join(sheets.classes().values()) == "".join(MIXED).replace("B", "C")
    assert not list(sheets.desk("ann").waiting.new_label())


def test_the_answer_to_a_removed_text_does_not_pass_to_one_in_the_same_formula(team):
    people = team(volumes=0)
    formula = " ".join(WORDS[:150])
    for number in range(40):
        path = Path(f"pool/{number % 8}/{number}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{formula} " + " ".join(people.chance.choices(WORDS, k=12)))
    people.offer("AB", split={"near_copies": "ignore"})
    folder, (removed, edited, *others) = people.batch(1500)
    save_sheet(folder / "batch.csv", folder, MIXED)
    paths = {path.read_text(): path for path in Path("pool").glob("*/*")}
    paths[removed["text"]].unlink()
    paths[edited["text"]].write_text(f"A heading. {edited['text']}")
    paths[edited["text"]].rename(paths[edited["text"]].with_name("renamed.txt"))
    assert list(people.classes()) == [each["text"] for each in (edited, *others)]
