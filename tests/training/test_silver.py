"""A project with a starting model: day one, silver labels, and the baseline to beat."""

import contextlib
import copy
import random
import shutil
import string

import pytest
import spacy
import yaml
from helpers import Project, write_jsonl
from spacy.scorer import get_ner_prf
from spacy.tokens import Span
from spacy.training import Example
from spacy.vocab import Vocab
from starting import ROWS, answer_first_round, pool_project, sample_recogniser

from spacy_fairtrain import cli
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.project.run import Run
from spacy_fairtrain.storage.files import read_csv
from spacy_fairtrain.training.logger import read_log
from spacy_fairtrain.training.silver import silver_labels


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Two steps on the gold teach nothing, so what the model knows is from the silver."""
    project = pool_project(tmp_path_factory.mktemp("silver"))
    project.keys["training"]["overrides"]["initialize.components.ner.silver_steps"] = 80
    project.edit().run("suggest", words=600)
    answer_first_round(project)
    project.printed = project.run()
    return project


def docs_of(project, name):
    return read_docs(project.data / f"{name}.spacy", Vocab())


def silver_texts(project, held_out=()):
    with contextlib.chdir(project.root):
        return Run(corpus_name="mine").recipe.unlabelled.passages(held_out)


def test_on_day_one_annotate_gives_the_starting_models_names(tmp_path):
    project = pool_project(tmp_path, groups=["gender"])
    printed = " ".join(project.run("annotate", export="brat").split())
    assert "LOC (its GPE), PER (its PERSON), and no ORG" in printed and "unchecked" in printed
    folder = project.output / "annotations"
    rows = read_csv(folder / "annotations.csv")
    assert {
        (row["document"], int(row["start"]), int(row["end"]), row["label"]) for row in rows
    } >= {(row["id"], *span) for row in ROWS for span in row["entities"] if span[2] == "LOC"}
    assert all(
        doc.user_data["unchecked"] for doc in read_docs(folder / "docs/000000.spacy", Vocab())
    )
    assert not (folder / "counts.csv").exists() and not (folder / "OUT-OF-DATE.txt").exists()
    assert "None of its labels" in project.edit(rounds={"labels": ["ship"]}).error("annotate")
    assert "names none to `start` from" in project.edit(start="none").error("annotate")


def test_on_day_one_a_persons_answer_stands(tmp_path):
    project = pool_project(tmp_path, ROWS[:20])
    project.run("suggest", words=200)
    answer_first_round(project)
    project.run("annotate")
    rows = read_csv(project.output / "annotations/annotations.csv")
    by_people = {row["label"] for row in rows if row["annotator"] != "model"}
    assert "ORG" in by_people - {row["label"] for row in rows if row["annotator"] == "model"}


def test_the_model_learns_the_silver_labels(trained):
    assert trained.read("training.json")["silver"]["labels"] == [{"GPE": "LOC", "PERSON": "PER"}]
    assert trained.read("metrics.json")["ents_per_type"]["LOC"]["f"] > 0.5


def test_a_small_dev_set_chooses_no_step(trained):
    summary = trained.read("training.json")
    assert summary["settings"]["select"] == "last" and summary["best_step"] == summary["steps"]
    assert {row["selection_score"] for row in read_log(trained.output)} == {0}


def test_no_silver_text_is_from_a_held_out_unit(trained):
    config = spacy.util.load_config(trained.output / "config.cfg")
    path = trained.root / config["initialize"]["components"]["ner"]["silver"]
    texts = [doc.text for doc in read_docs(path, Vocab())]
    writers = {row["meta"]["writer"] for row in ROWS for text in texts if text in row["text"]}
    with contextlib.chdir(trained.root):
        design = Run(corpus_name="mine").recipe.unlabelled._design()
    held_out = {key for key, (role, _) in design.units.items() if role == "test"}
    assert len(held_out) > len({doc.user_data["unit"] for doc in docs_of(trained, "test")})
    held_out |= {doc.user_data["unit"].casefold() for doc in docs_of(trained, "dev")}
    assert len(writers) > 10 and held_out.isdisjoint(map(str.casefold, writers))
    assert held_out <= {row["meta"]["writer"].casefold() for row in ROWS}


@pytest.mark.parametrize(("held_out", "misread"), [("test", "c"), ("dev", "e")])
def test_nor_is_it_a_copy_of_such_a_units_text(trained, tmp_path, held_out, misread):
    """The copied text is one that nobody has annotated, so no set holds it."""
    project = Project(shutil.copytree(trained.root, tmp_path / "copy"))
    rng = random.Random(0)
    secret, other = (
        " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(60))
        for _ in range(2)
    )
    theirs, ours = (docs_of(project, name)[0].user_data["meta"] for name in (held_out, "train"))
    reprint = secret.replace("c", misread)
    new = [(secret, theirs), (reprint, ours), (other, ours)]
    rows = [{"id": f"new-{n}", "text": text, "meta": meta} for n, (text, meta) in enumerate(new)]
    write_jsonl(project.root / "assets/pool.jsonl", ROWS + rows)
    assert {secret, reprint, other} & {*silver_texts(project, docs_of(project, "dev"))} == {other}


def test_beside_a_source_its_held_out_units_are_kept_out_under_any_spelling(tmp_path):
    rows = copy.deepcopy(ROWS)
    for number, row in enumerate(rows):
        surname = f"{string.ascii_uppercase[number % 20]}alton"
        row["meta"]["writer"] = f"Mary {surname}" if number < 40 else f"{surname}, Mary"
    project = pool_project(tmp_path, rows[40:], source="assets/gold.jsonl")
    write_jsonl(tmp_path / "assets/gold.jsonl", rows[:40])
    project.run("convert", "split")
    texts = silver_texts(project)
    pooled = {row["text"]: row["meta"]["writer"].split(",")[0] for row in rows[40:]}
    tested = {doc.user_data["unit"].split()[1] for doc in docs_of(project, "test")}
    assert tested & set(pooled.values())
    assert texts and tested.isdisjoint(
        pooled[whole] for whole in pooled for x in texts if x in whole
    )


def test_with_no_pool_the_training_texts_get_the_silver_labels(tmp_path):
    project = pool_project(tmp_path, pool=None, rounds=None, source="assets/gold.jsonl")
    write_jsonl(tmp_path / "assets/gold.jsonl", ROWS[:20])
    project.run("convert", "split")
    with contextlib.chdir(tmp_path):
        run = Run(corpus_name="mine")
        silver = read_docs(silver_labels(run.recipe, run.data).path, Vocab())
    assert [doc.text for doc in silver] == [doc.text for doc in docs_of(project, "train")]
    assert {span.label_ for doc in silver for span in doc.ents} == {"PER", "LOC"}


def test_the_starting_model_is_scored_beside_ours_and_named_in_the_methods(trained):
    scores = trained.read("metrics.json")
    start, nlp = scores["start"], spacy.load(trained.root / "assets/recogniser")
    examples = [Example(nlp(doc.text), doc) for doc in docs_of(trained, "test")]
    for doc in (example.predicted for example in examples):
        doc.ents = [
            Span(doc, x.start, x.end, "LOC" if x.label_ == "GPE" else "PER") for x in doc.ents
        ]
    assert start["value"] == pytest.approx(get_ner_prf(examples)["ents_f"])
    assert start["value"] + start["gain"]["value"] == pytest.approx(scores["ents_f"])
    assert "The starting model alone (assets/recogniser)" in " ".join(trained.printed.split())


@pytest.mark.slow
def test_the_report_names_it(trained):
    trained.run("report")
    page = (trained.output / "report.html").read_text("utf-8")
    assert "The starting model alone" in page and "as labelled by assets/recogniser" in page


def test_another_start_makes_the_model_out_of_date(trained, tmp_path):
    project = Project(shutil.copytree(trained.root, tmp_path / "copy"))
    project.keys = dict(trained.keys)
    assert "'train' is out of date" in project.edit(start_labels={"GPE": None}).error("evaluate")


@pytest.mark.parametrize(
    ("options", "start", "said"),
    [
        (["--lang", "en"], "dslim/bert-base-NER", "430 MB, licence MIT"),
        (["--lang", "pt"], "none", "python -m spacy download pt_core_news_md"),
        (["--lang", "en", "--start", "none"], "none", "roberta-base"),
        (["--start", "recogniser"], "../recogniser", "person (its PERSON)"),
    ],
)
def test_init_chooses_a_start_and_says_so(tmp_path, monkeypatch, capsys, options, start, said):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "mine.jsonl", ROWS[:30])
    sample_recogniser(tmp_path / "recogniser")
    cli.main(["init", "p", "--pool", "mine.jsonl", "--task", "ner", "--labels", "person", *options])
    assert yaml.safe_load((tmp_path / "p/configs/corpora/mine.yml").read_bytes())["start"] == start
    assert said in " ".join(capsys.readouterr().out.split())
