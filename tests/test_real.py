"""Slow checks that .ci/run adds: a real encoder and the public corpora."""

import os

import pytest
import yaml
from helpers import ROOT, one, rows_for

from spacy_fairtrain import Audit
from spacy_fairtrain.storage.files import read_json

pytestmark = pytest.mark.slow
needs_mirror = pytest.mark.skipif("FAIRTRAIN_MIRROR" not in os.environ, reason="no mirror is set")


@needs_mirror
@pytest.mark.parametrize(
    ("name", "documents", "read", "left_out"),
    [
        ("litbank", 100, 13_912, 2_143),
        ("litbank-nested", 100, 13_912, 0),
        ("coroners", 2_890, 2_890, 0),
        ("eltec", 40, 40, 0),
        ("eltec-year", 40, 40, 0),
        ("topres19th", 455, 4_606, 0),
        ("edgeworth", 333, 6_395, 145),
        ("icepahc", 16, 100_197, 0),
    ],
)
def test_public_corpora_have_their_known_counts(project, name, documents, read, left_out):
    project.run("fetch", "convert", "split", corpus=name)
    summary = read_json(project.root / "corpus" / name / "conversion.json")
    counts = summary["annotations"]
    assert (summary["documents"], counts["read"], counts["left_out"]) == (documents, read, left_out)


@needs_mirror
@pytest.mark.parametrize("name", ["litbank", "ajmc-de", "sturm"])
def test_public_corpora_run_through_every_step(project, name):
    file = f"configs/corpora/{name}.yml"
    brief = {"overrides": {"training.max_steps": 80, "training.eval_frequency": 80}}
    (project.root / file).write_text(
        yaml.safe_dump(yaml.safe_load((ROOT / file).read_bytes()) | {"training": brief})
    )
    project.run("fetch", "convert", "split", "train", "evaluate", "report", corpus=name)
    folder = project.root / "training" / name / "cnn"
    audited = one(Audit.from_disk(folder).overall, label="(all)", metric="f1").value
    assert audited == pytest.approx(read_json(folder / "metrics.json")["ents_f"])
    assert audited > 0.05


def test_minilm_learns_the_sample(project):
    clean = [row for row in rows_for("ner", 100) if row["meta"]["ocr"] == "good"]
    project.corpus(
        rows=clean, lang="en", groups=["gender"], training={"model": "quick", "epochs": 8}
    ).run()
    assert project.read("metrics.json")["ents_f"] > 0.7
