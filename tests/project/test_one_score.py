"""A model that is tested on weighted passages of a pool has one score, wherever it is given."""

import json
import zipfile

import pytest
from helpers import Project, rows_for, small_cnn, write_jsonl
from spacy.vocab import Vocab

from spacy_fairtrain.cli import main
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.storage.files import read_csv, read_json, write_csv
from spacy_fairtrain.tasks import get_task

pytestmark = pytest.mark.slow

ROWS = {row["id"]: row for row in rows_for("ner", 240)}
GENRES = sorted({row["meta"]["genre"] for row in ROWS.values()})
KEYS = {"ner": "ents_f", "textcat": "cats_micro_f"}


def answer_spans(folder):
    tasks = json.loads((folder / "batch.json").read_bytes())
    for number, task in enumerate(tasks):
        row, text = ROWS[task["data"]["document"]], task["data"]["text"]
        shift = row["text"].index(text)
        results = [
            {"value": {"start": start - shift, "end": end - shift, "labels": [label]}}
            for start, end, label in row["entities"]
            if shift <= start and end <= shift + len(text)
        ]
        task |= {"id": number, "annotations": [{"completed_by": 1, "result": results}]}
    (folder / "corrected.json").write_text(json.dumps(tasks))


def answer_classes(folder):
    """Poor OCR gets its classes by chance, so that the groups differ."""
    rows = read_csv(folder / "batch.csv")
    for number, row in enumerate(rows):
        meta = ROWS[row["document"]]["meta"]
        row["label"] = meta["genre"] if meta["ocr"] == "good" else GENRES[number % len(GENRES)]
    write_csv(folder / "batch.csv", list(rows[0]), [list(row.values()) for row in rows])


@pytest.fixture(scope="module", params=KEYS)
def pooled(request, tmp_path_factory):
    project, task = Project(tmp_path_factory.mktemp("pool")), request.param
    bare = [{key: row[key] for key in ("id", "text", "meta")} for row in ROWS.values()]
    write_jsonl(project.root / "assets/pool.jsonl", bare)
    labels = {label for row in ROWS.values() for *_, label in row["entities"]}
    if task == "textcat":
        labels = GENRES
    project.keys = {"pool": "assets/pool.jsonl", "task": task, "unit": "writer"}
    project.keys |= {"groups": ["ocr", "gender"], "rounds": {"labels": sorted(labels)}}
    project.edit(**{"training": small_cnn("ner", 30)} if task == "ner" else {})
    project.run("suggest", words=4000)
    (answer_spans if task == "ner" else answer_classes)(project.root / "rounds/mine/01")
    project.printed = project.run("convert", "split", "train", "evaluate", "report")
    project.task, project.key = task, KEYS[task]
    project.score = by_hand(project, lambda doc: doc.user_data["sampling_weight"])
    assert project.score != pytest.approx(by_hand(project, lambda doc: 1), abs=0.002)
    return project


def by_hand(project, weight):
    """Twice the answers that both sides give, over all answers: F, and for classes accuracy."""

    def answers(doc):
        if doc.cats:
            return {max(doc.cats, key=doc.cats.get)}
        return {(span.start_char, span.end_char, span.label_) for span in doc.ents}

    files = (project.data / "test.spacy", project.output / "predictions.spacy")
    pairs = list(zip(*(read_docs(file, Vocab()) for file in files), strict=True))
    shared = sum(weight(gold) * len(answers(gold) & answers(given)) for gold, given in pairs)
    total = sum(weight(gold) * (len(answers(gold)) + len(answers(given))) for gold, given in pairs)
    return 2 * shared / total


def headline(folder, task):
    metric = "f1" if task == "ner" else "accuracy"
    rows = read_json(folder / "metrics.json")["fairness"]["overall"]
    row = next(row for row in rows if (row["label"], row["metric"]) == ("(all)", metric))
    return [row["value"], row["low"], row["high"]]


def test_the_projects_own_results(pooled):
    metrics = pooled.read("metrics.json")
    baseline = metrics["baseline"]
    scores = [
        metrics[pooled.key],
        headline(pooled.output, pooled.task)[0],
        metrics["rounds"]["table"][-1]["value"],
        baseline["value"] + baseline["gain"]["value"],
    ]
    assert scores == pytest.approx([pooled.score] * 4)
    assert f"{pooled.score:.3f}" in pooled.printed


@pytest.mark.parametrize("system", ["--model=model-best", "--predicted=predictions.spacy"])
def test_an_audit_of_the_test_set(pooled, system, tmp_path):
    option, name = system.split("=")
    arguments = [pooled.data / "test.spacy", option, pooled.output / name, "--output", tmp_path]
    main(["audit", *map(str, arguments), "--task", pooled.task])
    assert read_json(tmp_path / "metrics.json")[pooled.key] == pytest.approx(pooled.score)
    assert headline(tmp_path, pooled.task) == pytest.approx(headline(pooled.output, pooled.task))


def test_an_audit_of_the_table_of_predictions(pooled, tmp_path):
    table = pooled.output / "predictions.csv"
    assert table.exists() == (pooled.task == "textcat")
    if table.exists():
        columns = ["--gold=gold", "--predicted=prediction", "--unit=unit"]
        main(["audit", str(table), *columns, f"--output={tmp_path}"])
        assert headline(tmp_path, "textcat") == pytest.approx(headline(pooled.output, "textcat"))


def test_compare_and_probe(pooled):
    pooled.edit(probe={"ocr": 0.9}).run("compare", models=pooled.output.name, seeds=1)
    compared = (pooled.root / "training/mine/compare").rename(pooled.root / "compared")
    assert float(read_csv(compared / "compare.csv")[0]["value"]) == pytest.approx(pooled.score)
    pooled.run("probe")
    assert float(pooled.read("probe.csv")[0]["before"]) == pytest.approx(pooled.score)


def test_the_package(pooled):
    pooled.run("package")
    with zipfile.ZipFile(next(pooled.root.glob("packages/*/*/xx_*.whl"))) as wheel:
        metas = [wheel.read(name) for name in wheel.namelist() if name.endswith("/meta.json")]
    key = get_task(pooled.task).score_key
    scores = [json.loads(meta)["performance"][key] for meta in metas]
    assert scores and scores == pytest.approx([pooled.read("metrics.json")[key]] * len(metas))
