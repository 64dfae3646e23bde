"""`fairtrain run`: its options, its screen, and its agreement with weasel."""

import ast
import contextlib
import dataclasses
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from helpers import ROOT, Project, rows_for

from spacy_fairtrain.cli import main
from spacy_fairtrain.project.run import Run
from spacy_fairtrain.project.steps.base import all_steps
from spacy_fairtrain.storage.files import digest_path, read_json

PROJECT = yaml.safe_load((ROOT / "project.yml").read_bytes())
ALL = PROJECT["workflows"]["all"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("run")).corpus("textcat", rows_for("textcat", 60))
    project.printed = project.run(*ALL, verbose=False)
    return project


@pytest.fixture
def run(finished, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(finished.root, tmp_path / "copy"))

    def run(*words):
        with contextlib.suppress(SystemExit):
            main(["run", *words, *(() if "--corpus" in words else ("--corpus", "mine"))])
        return "".join(capsys.readouterr())

    return run


def edit(path, old, new):
    with open(path, "r+", encoding="utf-8") as file:  # noqa: PTH123
        text = file.read()
        assert old in text
        file.seek(0)
        file.write(text.replace(old, new))
        file.truncate()


def test_project_yml_has_every_step_and_variable():
    assert {command["name"] for command in PROJECT["commands"]} == set(all_steps())
    assert set(ALL) == {path.stem for path in (ROOT / "scripts").glob("*.py")}
    assert set(ALL) == {name for name, step in all_steps().items() if not step.function}
    defaults = {field.name: field.default for field in dataclasses.fields(Run)[1:]}
    assert PROJECT["vars"] == defaults | {"corpus": "sample"}


@pytest.mark.parametrize("command", PROJECT["commands"], ids=lambda command: command["name"])
def test_a_command_passes_each_variable_that_its_step_reads(command):
    files = [
        f"src/spacy_fairtrain/project/steps/{command['name']}.py",
        f"scripts/{command['name']}.py",
    ]
    read = {
        {"processes": "workers", "detail": "verbose"}.get(node.attr, node.attr)
        for path in (ROOT / file for file in files)
        if path.exists()
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "run"
    }
    passed = re.findall(r"--([\w-]+)=\$\{vars\.(\w+)\}", command["script"][0])
    assert all(option == name.replace("_", "-") for option, name in passed)
    assert read & set(PROJECT["vars"]) | {"corpus", "model"} <= {name for _, name in passed}


def test_a_new_project_holds_only_the_users_files(project):
    files = [path for path in project.root.rglob("*") if path.is_file()]
    assert len(files) <= 16 and not list(project.root.rglob("*.cfg"))


def test_a_packaged_corpus_runs_until_the_project_has_its_own(run):
    assert "Read 280 documents" in run("convert", "--corpus", "sample-genre")
    shutil.copy("configs/corpora/mine.yml", "configs/corpora/sample-genre.yml")
    assert "Read 60 documents" in run("convert", "--corpus", "sample-genre")


def test_a_packaged_word_list_is_copied_when_it_is_named(project):
    project.run("fetch", corpus="sample")
    assert [path.name for path in project.root.glob("assets/wordlists/*")] == ["names.csv"]


def test_all_fits_a_screen_and_says_what_matters(finished):
    lines = finished.printed.splitlines()
    assert len(lines) <= 36 and max(map(len, lines)) <= 80
    score = finished.read("overall.csv")[0]
    assert f"{float(score['value']):.3f} [{float(score['low']):.3f}" in finished.printed
    assert "gender = female" in finished.printed and "fairtrain run " in finished.printed


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["all", "--modle", "cnn"], "Did you mean '--model'"),
        (["all", "--mod", "cnn"], "There is no option '--mod'"),
        (["all", ".", "--vars.model", "cnn"], "Write --model"),
        (["trian"], "Did you mean 'train'"),
        (["train", "--words", "300"], "It is for suggest, review"),
        (["all", "--seed", "1.5"], "invalid int"),
    ],
)
def test_what_would_be_ignored_is_refused(run, tmp_path, words, said):
    before = digest_path(tmp_path)
    assert said in run(*words) and digest_path(tmp_path) == before


def test_a_name_that_looks_like_a_number_stays_a_name(run):
    shutil.copy("configs/corpora/mine.yml", "configs/corpora/1850.10.yml")
    assert "Read 60" in run("convert", "--corpus", "1850.10")


def test_the_users_changes_to_scripts_and_to_the_workflow_count(run, tmp_path):
    edit("scripts/split.py", "seed=run.seed)", 'seed=7)\n    print("my line")')
    edit("project.yml", "evaluate, report]", "evaluate, report, mine]")
    edit("project.yml", 'model: "default"', 'model: "default"\n  word: "one"')
    script = "python -c \"open('${vars.word}', 'w')\""
    edit(
        "project.yml", "commands:\n", f"commands:\n  - name: mine\n    script:\n      - {script}\n"
    )
    assert "my line" in run("all", "--word", "two")
    assert read_json(tmp_path / "copy/corpus/mine/split.json")["seed"] == 7
    assert (tmp_path / "copy/two").exists()


def test_a_step_that_project_yml_lacks_comes_from_the_package(run):
    edit("project.yml", "name: probe", "name: other")
    assert "probe.csv" in run("probe")


def test_with_nothing_changed_it_shows_the_result_and_imports_nothing_heavy(run):
    screen = run("all").partition("Skipping 'report'")[2]
    code = "from spacy_fairtrain.cli import main; import sys; main(); print(*sys.modules)"
    command = [sys.executable, "-c", code, "run", "all", "--corpus", "mine"]
    printed = subprocess.check_output(command, text=True)
    assert printed.count("Skipping") == 6 and "Overall" in screen and screen in printed
    assert not {"spacy", "pydantic", "numpy"} & set(printed.split())


@pytest.mark.parametrize("name", ["assets/mine.jsonl", "corpus/mine/ledger.csv"])
def test_an_edit_is_seen_though_it_keeps_the_size_and_the_time(run, tmp_path, name):
    run("convert")
    before = (tmp_path / "copy" / name).stat()
    edit(name, *(("female", "FEMALE") if "assets" in name else ("kind", "KIND")))
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Skipping" not in run("convert")


@pytest.mark.slow
@pytest.mark.parametrize("tool", [["weasel"], ["spacy", "project"]])
def test_weasel_gives_the_same_results(finished, project, tool):
    project.corpus("textcat", rows_for("textcat", 60))
    command = [sys.executable, "-m", *tool, "run", "all", ".", "--vars.corpus", "mine"]
    subprocess.run(command, cwd=project.root, check=True)
    for name in ("rates.csv", "errors.csv", "predictions.spacy", "table.md"):
        assert digest_path(project.output / name) == digest_path(finished.output / name)
