import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import distribution

import pytest
import spacy
from helpers import ROOT, Project, rows_for, write_jsonl

from spacy_fairtrain.cli import main
from spacy_fairtrain.config.corpus_file import load_corpus_file
from spacy_fairtrain.storage.files import digest_path, read_csv

COLUMNS = ("--gold", "gold", "--predicted", "pred")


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
    assert "does worse where group is b" in (tmp_path / "out/report.html").read_text("utf-8")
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
def test_public_corpora_are_pinned_and_credited(name):
    corpus = load_corpus_file(ROOT / f"configs/corpora/{name}.yml")
    assert corpus.credit and corpus.licence and (ROOT / corpus.download.checksums).exists()


def audit_case(name, output, *more):
    case = ROOT / "tests/audit-cases" / name
    expected = json.loads((case / "expected.json").read_bytes())
    return expected, fairtrain(
        "audit", case / expected["input"], "--group", "group", "--output", output, *more
    )


def test_true_and_false_are_the_classes_1_and_0(tmp_path):
    expected, status = audit_case("audit-bool-against-01", tmp_path, *COLUMNS, "--positive", "1")
    rates = read_csv(tmp_path / "rates.csv")
    recall = {row["group"]: float(row["value"]) for row in rates if row["metric"] == "recall"}
    assert (status, recall) == (0, expected["recall"])


def test_scores_in_place_of_labels_are_refused(tmp_path, capsys):
    assert audit_case("audit-scores-as-labels", tmp_path, *COLUMNS, "--positive", "1")[1] == 1
    assert "`probability`" in capsys.readouterr().err


def test_spans_under_another_key_are_named_and_can_be_used(tmp_path, capsys):
    ruler = json.loads(
        (ROOT / "tests/audit-cases/audit-other-spans-key/expected.json").read_bytes()
    )["span_ruler"]
    nlp = spacy.blank("en")
    nlp.add_pipe("span_ruler", config={"spans_key": ruler["spans_key"]}).add_patterns(
        ruler["patterns"]
    )
    nlp.to_disk(tmp_path / "model")
    command = (
        "audit-other-spans-key",
        tmp_path / "out",
        "--model",
        tmp_path / "model",
        "--task",
        "spancat",
    )
    assert audit_case(*command)[1] == 1 and "doc.spans['names']" in capsys.readouterr().err
    assert audit_case(*command, "--spans-key", "name")[1] == 1
    assert audit_case(*command, "--spans-key", "names")[1] == 0
    overall = read_csv(tmp_path / "out/overall.csv")
    assert {row["value"] for row in overall if row["metric"] == "f1"} == {"1"}


@pytest.mark.slow
def test_bins_and_max_groups_are_applied(tmp_path, capsys):
    rows = [f"{'yn'[n % 2]},y,{1790 + n // 10},place {n % 60}" for n in range(120)]
    (tmp_path / "t.csv").write_text("\n".join(["gold,pred,Year,place", *rows]))
    command = ["audit", tmp_path / "t.csv", *COLUMNS, "--output", tmp_path / "out", "--group"]
    assert fairtrain(*command, "Year", "--bins", "year=100") == 0
    assert [row["group"] for row in read_csv(tmp_path / "out/groups.csv")][1:] == [
        "1700–1799",
        "1800–1899",
    ]
    assert fairtrain(*command, "place") == 1 and "--max-groups" in capsys.readouterr().err
    assert fairtrain(*command, "place", "--max-groups", "60") == 0
    assert len(read_csv(tmp_path / "out/groups.csv")) == 61


@pytest.mark.slow
def test_a_step_runs_as_weasel_calls_it_on_windows(project):
    """There weasel leaves the quotation marks in, and a pipe has a code page."""
    project.corpus(
        "textcat", [row | {"label": row["label"] + "Ω"} for row in rows_for("textcat", 30)]
    )
    (line,) = re.findall(
        r"'(python scripts/split.py .*)'", (project.root / "project.yml").read_text()
    )
    for name, value in {
        "corpus": "mine",
        "model": "default",
        "seed": "0",
        "force": "False",
        "verbose": "True",
    }.items():
        line = line.replace(f"${{vars.{name}}}", value)
    command = [sys.executable, *shlex.split(line, posix=False)[1:]]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert (
        "label letterΩ"
        in subprocess.check_output(command, cwd=project.root, env=environment).decode()
    )


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        project["optional-dependencies"][name]
        for name in ("transformers", "inception", "dask", "parquet")
    ]
    lines = [*project["dependencies"], *(line for extra in extras for line in extra)]
    assert all(">=" in line for line in lines)
    declared = {re.split("[<>=]", line)[0] for line in lines}
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    modules = set(
        re.findall(r"(?m)^ *(?:import (\w+)[\w.]*(?: as \w+)?$|from (\w+)[\w.]* import)", sources)
    )
    packages = {
        "cassis": "dkpro-cassis",
        "markdown_it": "markdown-it-py",
        "sklearn": "scikit-learn",
        "yaml": "pyyaml",
    }
    foreign = {"".join(module) for module in modules} - {
        *sys.stdlib_module_names,
        "spacy_fairtrain",
    }
    assert len(foreign) > 20
    assert {packages.get(name, name.replace("_", "-")) for name in foreign} - declared == set()
