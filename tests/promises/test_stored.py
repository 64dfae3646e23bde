"""What each release stored must go on opening. Never regenerate an archive: add one."""

import shutil

import pytest
from helpers import ROOT, Project

from spacy_fairtrain.components.loading import load_model
from spacy_fairtrain.config.corpus_file import load_corpus_file
from spacy_fairtrain.evaluation.held_out import HeldOut
from spacy_fairtrain.evaluation.scoring import evaluate
from spacy_fairtrain.metrics import AVERAGES
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.methods import methods
from spacy_fairtrain.schema import span_scores


@pytest.mark.parametrize("task", ["textcat", "regression", "spancat"])
@pytest.mark.parametrize(
    "archive", sorted((ROOT / "tests/stored").glob("*.zip")), ids=lambda p: p.stem
)
def test_a_stored_project_opens_and_predicts_as_it_did(tmp_path, archive, task):
    if task == "spancat":
        pytest.importorskip("spacy_transformers")
    shutil.unpack_archive(archive, tmp_path)
    (tmp_path / task / "project.yml").touch()
    project = Project(tmp_path / task)
    corpus = load_corpus_file(project.root / "configs/corpora/mine.yml")
    held_out = HeldOut.from_disk(project.data, project.output)
    nlp = load_model(project.output / "model-best")
    for example in held_out.examples:
        then, now = example.predicted, nlp(example.predicted.text)
        assert then.cats or span_scores(then)
        assert now.cats == pytest.approx(then.cats, rel=1e-3)
        assert span_scores(now) == pytest.approx(span_scores(then), abs=0.01)
    facts = Facts.from_disk(project.output, "title", corpus, project.data)
    assert "each writer" in methods(facts)
    now, then = (
        # The means over labels have since gained one, and leave out labels too rare to learn.
        list(audit.rates["value"][~audit.rates["metric"].isin(AVERAGES)])
        for audit in (evaluate([held_out], corpus, "writer").audit, facts.audit)
    )
    assert now == pytest.approx(then, nan_ok=True)
