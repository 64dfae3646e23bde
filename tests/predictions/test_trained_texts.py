"""A project's model is not audited on its own training set."""

import pytest
from auditing import scored, write
from helpers import one, rows_for, said

from spacy_fairtrain.cli import main
from spacy_fairtrain.storage.files import read_csv

pytestmark = pytest.mark.slow


def test_the_training_set_is_left_out_alone_and_beside_another_system(project, tmp_path, capsys):
    rows = rows_for("textcat", 60)
    project.corpus("textcat", rows).run("convert", "split", "train")
    sets = read_csv(project.data / "splits.csv")
    held_out = sum(row["split"] != "train" for row in sets)
    source = str(project.root / "assets/mine.jsonl")
    model = ["--task=textcat", f"--model={project.output / 'model-best'}"]

    def texts_scored(*more):
        main(["audit", source, *model, f"--output={tmp_path / 'audit'}", *more])
        return len(read_csv(tmp_path / "audit/predictions.csv"))

    assert texts_scored() == held_out < len(sets) == texts_scored("--trained-texts=keep")
    other = write(tmp_path / "p.jsonl", [{"text": row["text"], "pred": "letter"} for row in rows])
    (first, _) = scored(source, *model, "--predicted", other)
    assert one(first.audit.overall, metric="accuracy", label="(all)")["denominator"] == held_out
    assert said(first.audit, "trained_texts_left_out")
    with pytest.raises(SystemExit):
        main(["audit", str(project.data / "train.spacy"), *model, f"--output={tmp_path / 'x'}"])
    assert "--trained-texts keep" in capsys.readouterr().err
