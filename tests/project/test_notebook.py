"""The steps as functions, with no project around them."""

import inspect

import nbformat
import pandas as pd
import pytest
from helpers import ROOT, rows_for, write_jsonl
from nbclient import NotebookClient

from spacy_fairtrain import InputError, api
from spacy_fairtrain.storage.files import digest_path


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    source = write_jsonl(tmp_path_factory.mktemp("source") / "a.jsonl", rows_for("textcat", 80))
    corpus = api.convert(
        source, task="textcat", unit="writer", groups=["ocr", "gender"], title="<b>"
    )
    return api.split(corpus)


@pytest.mark.slow
def test_the_example_notebook_runs_and_its_results_show_themselves(project):
    notebook = nbformat.read(project.root / "notebooks/first-steps.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": project.root}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    for words in (
        "0 left out",
        "split by writer",
        "Its dev",
        "Overall: accuracy",
        "corrected [95%]",
    ):
        assert words in shown
    assert (project.root / "notebooks/results/report/report.html").exists()


def test_the_functions_give_what_the_project_gives(sets, project, tmp_path):
    project.corpus("textcat", rows_for("textcat", 80)).run()
    results = api.evaluate(api.train(sets, tmp_path / "model"))
    results.to_disk(tmp_path / "results")
    for name in ("rates.csv", "errors.csv"):
        pd.testing.assert_frame_equal(
            *(pd.read_csv(f / name) for f in (tmp_path / "results", project.output))
        )
    assert "<b>" not in results._repr_html_() and "&lt;b&gt;" in results._repr_html_()


@pytest.mark.slow
def test_the_keywords_take_effect(sets, tmp_path):
    model = api.train(sets, tmp_path / "model", learner="svm")
    results = api.evaluate(model, groups=["ocr"], reference={"ocr": "poor"}, epsilon=0.9)
    assert set(results.audit.ratios["reference"]) == {"poor"} and results.audit.epsilon == 0.9
    assert "support vector machine" in api.report(results, tmp_path / "page").read_text("utf-8")
    halves = api.split(sets._corpus, shares=(0.4, 0.1, 0.5))
    assert 35 <= len(halves.test) <= 45 and len(sets.test) < 25


def test_no_function_replaces_a_file_of_the_users(sets, tmp_path):
    model = api.train(sets, tmp_path / "model")
    results, mine = api.evaluate(model), tmp_path / "mine"
    mine.mkdir()
    for name in ("config.cfg", "report.html", "errors.csv", "splits.csv", "counts.csv"):
        (mine / name).write_text("my own")
    for write in (
        lambda: api.train(sets, mine),
        lambda: api.report(results, mine),
        lambda: results.to_disk(mine),
        lambda: sets.to_disk(mine),
        lambda: api.annotate(model, ROOT / "assets/sample.jsonl", mine),
    ):
        with pytest.raises(InputError, match="[Nn]othing (is overwritten|was written)"):
            write()
    assert {path.read_text() for path in mine.glob("[!.]*")} == {"my own"}


@pytest.mark.slow
def test_a_model_is_not_mixed_with_its_successor(sets, tmp_path):
    first = api.train(sets, tmp_path)
    api.evaluate(first).to_disk(tmp_path)
    before = digest_path(tmp_path / "data/test.spacy")
    api.train(api.split(sets._corpus, seed=1), tmp_path)
    assert digest_path(tmp_path / "data/test.spacy") != before
    assert not (tmp_path / "metrics.json").exists()
    with pytest.raises(InputError, match="Another model has been trained"):
        api.evaluate(first)


@pytest.mark.parametrize(
    "name",
    [name for name in dir(api) if ".steps." in getattr(api, name).__module__ and name.islower()],
)
def test_every_keyword_is_explicit_and_documented(name):
    function = getattr(api, name)
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind != parameter.VAR_KEYWORD and f"{parameter.name}:" in function.__doc__
