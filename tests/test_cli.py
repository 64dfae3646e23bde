import subprocess
import sys
from importlib.metadata import distribution

import pytest
import spacy
from helpers import Project, rows_for, write_jsonl

from spacy_fairtrain.cli import main
from spacy_fairtrain.corpus.settings import load_corpus_file
from spacy_fairtrain.files import digest_path, read_csv


def fairtrain(*arguments):
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as stop:
        return stop.code
    return 0


def test_init_on_own_data_needs_no_editing_and_never_overwrites(tmp_path, capsys):
    source = write_jsonl(tmp_path / "my data" / "Old Letters.jsonl", rows_for("textcat", 30))
    folder = tmp_path / "my project"
    assert fairtrain("init", folder, "--source", source, "--task", "textcat") == 0
    assert "could serve" in (printed := " ".join(capsys.readouterr().out.split()))
    assert "'ocr', 'gender'" in printed
    assert 'corpus: "old-letters"' in (folder / "project.yml").read_text()
    printed = Project(folder).run(
        "convert", "split", "train", "evaluate", "report", corpus="old-letters"
    )
    assert "report.html" in printed
    before = digest_path(folder)
    assert fairtrain("init", folder) == 1 and digest_path(folder) == before


def test_init_writes_nothing_for_a_misspelt_group(tmp_path, capsys):
    source = write_jsonl(tmp_path / "a.jsonl", rows_for("ner", 5))
    assert (
        fairtrain("init", tmp_path / "p", "--source", source, "--task", "ner", "--group", "orc")
        == 1
    )
    assert "Did you mean 'ocr'" in capsys.readouterr().err and not (tmp_path / "p").exists()


def test_audit_of_a_table_can_fail_a_build(tmp_path):
    rows = ["y;y;a"] * 90 + ["n;n;a", "n;n;b"] * 50 + ["y;n;b"] * 60 + ["y;y;b"] * 30
    (tmp_path / "t.csv").write_text("\n".join(["Gold;Pred;Group", *rows]))
    command = [
        "audit",
        tmp_path / "t.csv",
        "--gold",
        "gold",
        "--predicted",
        "pred",
        "--group",
        "group",
    ]
    assert fairtrain(*command, "--output", tmp_path / "out", "--fail-outside") == 3
    assert "does worse for group = b" in (tmp_path / "out/report.html").read_text("utf-8")
    assert fairtrain(*command, "--output", tmp_path / "out") == 0


def test_audit_of_any_pipeline(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "Ada"}])
    nlp.to_disk(tmp_path / "model")
    rows = [
        {"text": f"{name} wrote {n}", "spans": [[0, 3, "PER"]], "gender": gender}
        for n in range(12)
        for name, gender in (("Ada", "f"), ("Tom", "m"))
    ]
    command = ["audit", write_jsonl(tmp_path / "c.jsonl", rows), "--model", tmp_path / "model"]
    command += ["--task", "ner", "--group", "gender", "--output", tmp_path / "out"]
    assert fairtrain(*command) == 1
    assert fairtrain(*command, "--rename", "PER=PERSON") == 0
    rates = read_csv(tmp_path / "out/rates.csv")
    recall = {row["group"]: row["value"] for row in rates if row["metric"] == "recall"}
    assert recall == {"f": "1", "m": "0"}


def test_entry_points_load_without_heavy_imports():
    modules = {entry.module for entry in distribution("spacy-fairtrain").entry_points}
    code = (
        "import sys\n"
        f"import {', '.join(modules)}\n"
        "print([name for name in ('pandas', 'sklearn', 'matplotlib') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
    assert all(callable(entry.load()) for entry in distribution("spacy-fairtrain").entry_points)


@pytest.mark.parametrize("name", ["litbank", "coroners", "topres19th", "disco"])
def test_public_corpora_are_pinned_and_credited(project, name):
    corpus = load_corpus_file(project.root / f"configs/corpora/{name}.yml")
    assert corpus.credit and corpus.licence and (project.root / corpus.download.checksums).exists()
