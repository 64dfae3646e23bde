"""The loop from a pool to a report, with the sample's annotations answering the batches."""

import contextlib
import json
import shlex
import shutil
from collections import Counter

import pytest
from helpers import Project, rows_for, small_cnn, write_jsonl
from lxml import etree
from spacy.vocab import Vocab

from spacy_fairtrain.cli import main
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.project.run import Run
from spacy_fairtrain.storage.files import read_csv, read_json, write_csv

ROWS = rows_for("ner", 200)
LABELS = sorted({label for row in ROWS for *_, label in row["entities"]})


def pool_project(root, task="ner", rows=ROWS, **keys):
    project = Project(root)
    write_pool(project, rows)
    labels = LABELS if task == "ner" else sorted({row["meta"]["genre"] for row in rows})
    project.keys = {"pool": "assets/pool.jsonl", "task": task, "unit": "writer"}
    project.keys |= {"groups": ["ocr", "gender"], "rounds": {"labels": labels}}
    if task == "ner":
        project.keys["training"] = small_cnn("ner", 30)
    return project.edit(**keys)


def write_pool(project, rows):
    bare = [{key: row[key] for key in ("id", "text", "meta")} for row in rows]
    write_jsonl(project.root / "assets/pool.jsonl", bare)


def folder_of(project, number):
    return project.root / "rounds" / "mine" / f"{number:02}"


def passages_of(project, number, role=None):
    passages = read_json(folder_of(project, number) / "round.json")["passages"]
    return [passage for passage in passages if role in (None, passage["role"])]


def answer(project, number, share=1.0, rows=ROWS, change=lambda task: task):
    """Export a batch as Label Studio does, with its first tasks done."""
    gold = {row["id"]: row for row in rows}
    tasks = json.loads((folder_of(project, number) / "batch.json").read_bytes())
    for position, task in enumerate(tasks):
        row, text = gold[task["data"]["document"]], task["data"]["text"]
        shift = row["text"].index(text)
        results = [
            {"value": {"start": start - shift, "end": end - shift, "labels": [label]}}
            for start, end, label in row["entities"]
            if shift <= start and end <= shift + len(text)
        ]
        done = [{"completed_by": 1, "result": results}] if position < share * len(tasks) else []
        task |= {"id": 1000 * number + position, "annotations": done}
    (folder_of(project, number) / "corrected.json").write_text(json.dumps(list(map(change, tasks))))
    return sum(bool(task["annotations"]) for task in tasks)


def docs_of(project, name):
    return read_docs(project.data / f"{name}.spacy", Vocab())


def units_of(project, name):
    return {doc.user_data["unit"] for doc in docs_of(project, name)}


@pytest.fixture(scope="module")
def after_two_rounds(tmp_path_factory):
    project = pool_project(tmp_path_factory.mktemp("rounds"))
    project.printed = project.run("suggest", words=1200)
    answer(project, 1)
    project.run()
    project.printed += project.run("suggest", words=1500)
    project.answered = answer(project, 2, share=0.8)
    project.printed += project.run("convert", "split", "train", "evaluate", "report")
    return project


@pytest.fixture
def later(after_two_rounds, tmp_path):
    project = Project(shutil.copytree(after_two_rounds.root, tmp_path / "copy"))
    project.keys = dict(after_two_rounds.keys)
    return project


@pytest.fixture
def first_round(tmp_path):
    project = pool_project(tmp_path)
    project.run("suggest", words=1200)
    return project


def test_only_random_passages_are_scored_and_they_carry_no_suggestion(after_two_rounds):
    project = after_two_rounds
    tasks = json.loads((folder_of(project, 2) / "batch.json").read_bytes())
    prompted = {task["data"]["passage"] for task in tasks if "predictions" in task}
    assert prompted and prompted <= {p["id"] for p in passages_of(project, 2, "train")}
    answered = passages_of(project, 1) + passages_of(project, 2)[: project.answered]
    assert len({passage["text"] for passage in answered}) == len(answered)
    for role, names in (("test", ["test"]), ("train", ["train", "dev"])):
        texts = {doc.text for name in names for doc in docs_of(project, name)}
        assert texts == {passage["text"] for passage in answered if passage["role"] == role}
    assert not units_of(project, "test") & (units_of(project, "train") | units_of(project, "dev"))
    assert "chosen by the model's doubt" in " ".join(project.printed.split())


def test_passages_keep_their_spans_their_place_and_their_metadata(after_two_rounds):
    gold = {row["id"]: row for row in ROWS}
    for doc in docs_of(after_two_rounds, "all"):
        row, offset = gold[doc.user_data["id"]], doc.user_data["offset"]
        assert row["text"].startswith(doc.text, offset)
        assert doc.user_data["meta"]["gender"] == row["meta"]["gender"]
        inside = [e for e in row["entities"] if offset <= e[0] < offset + len(doc.text)]
        assert [[offset + e.start_char, offset + e.end_char, e.label_] for e in doc.ents] == inside


def test_the_weights_of_the_test_set_add_up_to_the_pool(after_two_rounds):
    test = docs_of(after_two_rounds, "test")
    total = sum(doc.user_data["sampling_weight"] * len(doc.text) for doc in test)
    assert total == pytest.approx(sum(len(row["text"]) for row in ROWS))


def test_the_report_shows_each_round_on_one_test_set(after_two_rounds):
    project = after_two_rounds
    first, second = project.read("rounds.csv")
    f_score = next(row for row in project.read("overall.csv") if row["metric"] == "f1")
    assert (second["value"], second["low"]) == (f_score["value"], f_score["low"])
    assert first["value"] != second["value"]
    words = sum(len(p["text"].split()) for p in passages_of(project, 1, "train"))
    assert int(first["training_words"]) == words < int(second["training_words"])
    assert "Training the model of round" not in project.printed  # it was kept
    page = (project.output / "report.html").read_text("utf-8")
    assert 'id="rounds"' in page and "The next hour is best spent" in page
    assert "annotated without suggestions" in page and "crossval" not in page


def test_the_methods_tell_how_the_passages_were_chosen_and_what_suggested(after_two_rounds):
    project = after_two_rounds
    first = len(passages_of(project, 1, "train"))
    second = sum(each["role"] == "train" for each in passages_of(project, 2)[: project.answered])
    answered = len(passages_of(project, 1)) + project.answered
    tasks = json.loads((folder_of(project, 2) / "corrected.json").read_bytes())
    prompted = sum(bool(task["annotations"] and task.get("predictions")) for task in tasks)
    page = (project.output / "report.html").read_text("utf-8")
    for words in (
        f"One annotator labelled {answered} passages of the pool in 2 rounds.",
        f"Of the {first + second} passages for training and development",
        f"we chose {first} for their variety alone and {second} for their variety and the uncer",
        f"On {prompted} passages, suggestions were on screen.",
        "these came from the model trained so far.",
    ):
        assert words in page


def test_no_more_test_units_are_asked_for_than_the_pool_has(after_two_rounds):
    spare = read_json(after_two_rounds.data / "conversion.json")["pool"]["spare_test_units"]
    rows = [row for row in after_two_rounds.read("ratios.csv") if row["more_units"]]
    asked = [(float(row["more_units"]), sum(spare[row["attribute"]].values())) for row in rows]
    assert asked and all(needed <= left or needed == float("inf") for needed, left in asked)


def test_annotate_counts_the_pool_with_the_annotated_passages_as_gold(later, monkeypatch):
    # A random sample differs from its pool only by chance, which must withhold no count.
    monkeypatch.delattr("spacy_fairtrain.estimation.counts.with_unlike_labels")
    assert "random sample of the pool" in later.run("annotate")
    counts = read_csv(later.output / "annotations/counts.csv")
    annotated = Counter(span.label_ for doc in docs_of(later, "all") for span in doc.ents)
    for row in (row for row in counts if row["attribute"] == "(all)"):
        assert int(row["documents"]) == len(ROWS) and float(row["low"]) >= annotated[row["label"]]
    assert "needs a checked `source`" in later.error("crossval")


def test_an_open_batch_leaves_the_results_current_and_focus_draws_one_group(later):
    later.run("suggest", words=150, focus="OCR=poor")
    assert later.run().count("Skipping") == 4
    ocr = {row["id"]: row["meta"]["ocr"] for row in ROWS}
    assert {(p["role"], ocr[p["document"]]) for p in passages_of(later, 3)} == {("test", "poor")}
    assert "Choose from: 'good', 'poor'" in later.error("suggest", focus="ocr=bad")


def test_a_grown_and_renamed_pool_keeps_its_test_units(first_round):
    project = first_round
    writers = {row["id"]: row["meta"]["writer"] for row in rows_for("ner", 280)}
    grown = rows_for("ner", 280)[::-1]
    for row in grown:
        row["meta"]["writer"] = f"Dr {row['meta']['writer']}"
    write_pool(project, grown)
    project.run("suggest", words=6000)
    sides = [
        {writers[p["document"]] for n in (1, 2) for p in passages_of(project, n, role)}
        for role in ("train", "test")
    ]
    assert all(sides) and not sides[0] & sides[1]
    texts = [p["text"] for n in (1, 2) for p in passages_of(project, n)]
    assert len(set(texts)) == len(texts)


def test_an_edit_of_the_same_size_is_seen_beside_a_huge_scan(first_round):
    project, pool = first_round, first_round.root / "assets/pool.jsonl"
    answer(project, 1)
    (project.root / "texts").mkdir()
    pool = pool.rename(project.root / "texts/pool.jsonl")
    with (project.root / "texts/page.tif").open("wb") as scan:
        scan.truncate(210 * 2**20)
    project.edit(pool="texts").run("convert")
    pool.write_bytes(pool.read_bytes().replace(b'"good"', b'"fine"'))
    project.run("convert")
    assert {doc.user_data["meta"]["ocr"] for doc in docs_of(project, "all")} == {"fine", "poor"}


def test_a_test_passage_that_was_shown_with_suggestions_is_not_scored(first_round):
    victim = passages_of(first_round, 1, "test")[0]

    def prompt(task):
        return task | {"predictions": [7]} if task["data"]["passage"] == victim["id"] else task

    answer(first_round, 1, change=prompt)
    assert "shown with suggestions" in " ".join(first_round.run("convert", "split").split())
    assert victim["text"] not in [doc.text for doc in docs_of(first_round, "all")]


def test_what_is_no_answer_is_refused_with_its_cause(first_round):
    project, folder = first_round, folder_of(first_round, 1)
    assert "No passage has an answer yet" in project.error("convert")
    answer(project, 1, share=0.01)
    assert "Annotate more passages" in project.error("convert", "split")
    answer(project, 1, change=lambda task: task | {"data": {"text": task["data"]["text"] + "!"}})
    assert "No round has offered this text" in project.error("convert")
    (folder / "round.json").write_text("")
    assert "round.json: The file is damaged" in project.error("convert")


def test_another_unit_begins_a_new_test_set_and_keeps_the_work(first_round):
    project = first_round
    answer(project, 1)
    project.edit(unit="none")
    assert "No test passage has been annotated yet" in project.error("convert", "split")
    assert "test set begins anew" in " ".join(project.run("suggest", words=600).split())
    answer(project, 2)
    project.run("convert", "split")
    assert {d.text for d in docs_of(project, "test")} == {
        p["text"] for p in passages_of(project, 2, "test")
    }
    assert any(doc.user_data["drawn"]["round"] == 1 for doc in docs_of(project, "train"))


def test_a_list_of_names_gives_the_first_suggestions(tmp_path):
    rows = [
        {"id": f"n{n}", "text": f"On day {n}, Franz\nMarc wrote from BERLIN to Marc & <b>co</b>."}
        for n in range(12)
    ]
    project = pool_project(
        tmp_path, rows=[row | {"meta": {}} for row in rows], unit="none", groups=[]
    )
    names = tmp_path / "names.csv"
    names.write_text('Name;Type\n"Marc, Franz (painter)";per\nBerlin;<L&C>\n', "utf-8")
    project.edit(rounds={"labels": ["PER", "<L&C>"], "names": "names.csv"})
    project.run("suggest", words=30, focus="training")
    task = json.loads((folder_of(project, 1) / "batch.json").read_bytes())[0]
    values = [result["value"] for result in task["predictions"][0]["result"]]
    assert [(task["data"]["text"][v["start"] : v["end"]], *v["labels"]) for v in values] == [
        ("Franz\nMarc", "PER"),
        ("BERLIN", "<L&C>"),
        ("Marc", "PER"),
    ]
    interface = etree.parse(folder_of(project, 1) / "labeling.xml")
    assert interface.xpath("//Labels[@name='label']/Label/@value") == ["PER", "<L&C>"]
    names.write_text("name,label\nBonn,PLACE\n")
    assert "line 2: The label 'PLACE' of 'Bonn' is not among" in project.error("suggest")


def test_a_few_long_books_are_divided_into_runs(tmp_path):
    books = [
        {"id": f"book{n}", "text": " ".join(row["text"] for row in ROWS[n::2]), "meta": {}}
        for n in range(2)
    ]
    project = pool_project(tmp_path, rows=books, unit="none", groups=[], passage_characters=200)
    project.run("suggest", words=900)
    sides = [{p["unit"] for p in passages_of(project, 1, role)} for role in ("train", "test")]
    assert min(map(len, sides)) > 1 and not sides[0] & sides[1]


@pytest.mark.parametrize("task", ["textcat", "textcat_multilabel"])
def test_classes_are_answered_in_a_sheet(tmp_path, task):
    project = pool_project(tmp_path, task)
    genres = {row["id"]: row["meta"]["genre"] for row in ROWS}

    def fill_in(number, typed=str.upper):
        path = folder_of(project, number) / "batch.csv"
        rows = read_csv(path)
        for row in rows[:-5]:
            row["label"] = typed(genres[row["document"]])
        write_csv(path, list(rows[0]), [list(row.values()) for row in rows])
        return rows

    project.run("suggest", words=2000)
    fill_in(1, lambda genre: genre[:-1])
    assert "batch.csv, line 2: There is no label" in project.error("convert")
    rows = fill_in(1)
    project.run()
    docs = docs_of(project, "all")
    assert len(docs) == len(rows) - 5
    assert all(doc.cats[genres[doc.user_data["id"]]] == sum(doc.cats.values()) for doc in docs)
    project.run("suggest", words=600)
    roles = {passage["id"]: passage["role"] for passage in passages_of(project, 2)}
    prompted = {roles[row["passage"]] for row in fill_in(2) if row["suggestion"]}
    assert "test" not in prompted and (prompted or task == "textcat_multilabel")


def test_a_source_gains_a_pool_and_keeps_its_test_set(tmp_path):
    project = pool_project(tmp_path)
    keys = dict(project.keys)
    project.corpus("ner", ROWS[:90]).run("convert", "split")
    before = units_of(project, "test")
    project.edit(**keys).run("convert", "split", "suggest", words=1200)
    assert not {p["document"] for p in passages_of(project, 1)} & {row["id"] for row in ROWS[:90]}
    answer(project, 1)
    project.run("convert", "split")
    assert before <= units_of(project, "test")
    assert len(docs_of(project, "all")) == sum(
        len(docs_of(project, name)) for name in ("train", "dev", "test")
    )
    assert not units_of(project, "test") & units_of(project, "train")


def test_unchecked_labels_train_and_are_never_scored(first_round):
    project = first_round
    write_jsonl(project.root / "listed.jsonl", ROWS)
    answer(project, 1)
    project.edit(unchecked="listed.jsonl").run("convert", "split")
    marks = {
        name: {bool(doc.user_data.get("unchecked")) for doc in docs_of(project, name)}
        for name in ("train", "dev", "test")
    }
    assert marks == {"train": {True, False}, "dev": {False}, "test": {False}}
    assert not units_of(project, "train") & (units_of(project, "test") | units_of(project, "dev"))
    shutil.rmtree(project.root / "rounds")
    assert "Nobody has checked any" in project.edit(pool=None, rounds=None).error(
        "convert", "split"
    )


@pytest.mark.slow
def test_a_review_corrects_on_top_of_the_source_and_spares_the_test_set(project):
    rows = [row for row in rows_for("textcat", 280) if row["meta"]["ocr"] == "good"]
    truth = {row["id"]: row["label"] for row in rows}
    genres = sorted(set(truth.values()))
    for row in rows[::20]:
        row["label"] = genres[genres.index(row["label"]) - 1]
    project.corpus("textcat", rows).run("convert", "split", "review", folds=2)
    source = (project.root / "assets/mine.jsonl").read_bytes()
    test = {doc.user_data["id"] for doc in docs_of(project, "test")}
    spoiled = {row["id"] for row in rows[::20]} - test
    listed = [row["document"] for row in read_csv(folder_of(project, 1) / "review.csv")]
    assert not test & set(listed) and spoiled <= set(listed[: 2 * len(spoiled)])
    sheet = read_csv(folder_of(project, 1) / "batch.csv")
    answers = [(row["passage"], truth[row["document"]]) for row in sheet]
    write_csv(folder_of(project, 1) / "done.csv", ("passage", "label"), answers)
    project.run("convert", "split")
    offered = {row["document"] for row in sheet}
    given = {row["id"]: truth[row["id"]] if row["id"] in offered else row["label"] for row in rows}
    assert len(offered & spoiled) > len(spoiled) / 2
    for doc in docs_of(project, "all"):
        assert doc.cats[given[doc.user_data["id"]]] == sum(doc.cats.values()) == 1
    assert (project.root / "assets/mine.jsonl").read_bytes() == source
    assert {doc.user_data["id"] for doc in docs_of(project, "test")} == test
    assert "corrected in a review" in " ".join(project.run("crossval", folds=2).split())
    page = (project.output / "crossval/report.html").read_text("utf-8")
    assert f"We checked {len(sheet)} passages again" in page
    assert f"into doubt, and corrected {len(offered & spoiled)}." in page
    assert "2-fold cross-validation (seed 0), keeping each writer within one fold, and str" in page


def test_a_review_of_spans_finds_a_wrong_label_and_restores_it(project):
    rows = [row for row in rows_for("ner", 60) if row["meta"]["ocr"] == "good"]
    project.corpus("ner", rows, training=small_cnn("ner", 90)).run("convert", "split")
    victim = next(d for d in docs_of(project, "train") if d.ents and d.ents[0].label_ == "PER")
    row = next(row for row in rows if row["id"] == victim.user_data["id"])
    row["entities"][0][2] = "LOC"
    project.corpus("ner", rows, training=small_cnn("ner", 90))
    project.run("convert", "split", "review", folds=2, words=1500)
    findings = read_csv(folder_of(project, 1) / "review.csv")[:10]
    assert (row["id"], "LOC", "PER") in [
        (each["document"], each["label"], each["proposed_label"]) for each in findings
    ]
    answer(project, 1)
    project.run("convert")
    (corrected,) = [doc for doc in docs_of(project, "all") if doc.user_data.get("reviewed")]
    assert [(s.text, s.label_) for s in corrected.ents] == [(s.text, s.label_) for s in victim.ents]


def test_the_printed_command_for_a_group_with_a_shells_sign_in_its_name_works(tmp_path):
    rows = rows_for("ner", 120)
    for row in rows:
        row["meta"]["ocr"] = {"poor": "below 80%", "good": "above"}[row["meta"]["ocr"]]
    project = pool_project(tmp_path, rows=rows)
    with contextlib.chdir(tmp_path):
        command = Run(corpus_name="mine").command("suggest", focus="ocr=below 80%")
        main([*shlex.split(command)[1:], "--words", "100"])
    ocr = {row["id"]: row["meta"]["ocr"] for row in rows}
    assert {ocr[each["document"]] for each in passages_of(project, 1)} == {"below 80%"}
