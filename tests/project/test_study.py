import html
import re
import shlex

import pytest
from helpers import rows_for

from spacy_fairtrain.project.run import Run
from spacy_fairtrain.project.steps.crossval import _seconds_of_a_fold
from spacy_fairtrain.storage.files import read_csv, write_json


def commands_in(page):
    blocks = re.findall(r'<div class="source"><code>(.*?)</code>', page)
    return [html.unescape(re.sub("<.*?>", "", block)) for block in blocks]


def test_an_open_result_names_the_study_and_all_advice_has_its_command(project):
    project.corpus("textcat", rows_for("textcat", 80)).run(
        "convert", "split", "train", "evaluate", seed=2
    )
    printed = project.run("report", seed=2)
    command = "fairtrain run study --corpus mine --model linear --seed 2"
    assert "too few to settle" in " ".join(printed.split()) and f"\n  {command}\n" in printed
    commands = commands_in((project.output / "report.html").read_text("utf-8"))
    assert commands[0] == command and len(commands) > 2
    assert all(command.removeprefix("fairtrain run study") in each for each in commands)


def test_a_name_in_a_command_stays_text(project, monkeypatch):
    monkeypatch.chdir(project.corpus("textcat", rows_for("textcat", 8)).root)
    command = Run(corpus_name="mine").command("suggest", focus='a=b; c&d "$(e)" `f`')
    assert shlex.split(command)[-1] == "a=b; c&d ??(e)? ?f?"


def test_a_folds_expected_time_includes_its_testing(tmp_path):
    assert _seconds_of_a_fold(tmp_path, 3000) == 0
    write_json(tmp_path / "training.json", {"seconds": 60})
    assert _seconds_of_a_fold(tmp_path, 3000) == 60
    write_json(tmp_path / "metrics.json", {"speed": 25})
    assert _seconds_of_a_fold(tmp_path, 3000) == 180


@pytest.mark.slow
def test_the_study_leads_with_cross_validation_and_resumes(project):
    project.corpus("textcat", rows_for("textcat", 120))
    printed = " ".join(project.run("study", folds=2, workers=1).split())
    folder = project.output / "study"
    statement = (folder / "statement.txt").read_text("utf-8").split("\n\n")[0]
    lead = read_csv(project.output / "crossval/overall.csv")[0]
    assert f"In 2-fold cross-validation over {lead['units']} writers" in statement
    assert f"is {float(lead['value']):.3f} [" in statement and statement in printed
    page = html.unescape((folder / "report.html").read_text("utf-8"))
    assert statement in page and "The saved model scores" in page and "run study" not in page
    assert read_csv(folder / "groups.csv")[0]["items"] == "120"

    (project.output / "crossval/fold-2/finished").unlink()
    again = project.run("study", folds=2, workers=1)
    assert "Skipping 'train'" in again and "1 of 2 models are already trained" in again
    assert (folder / "statement.txt").read_text("utf-8").startswith(statement)

    project.edit(adjust_for=["ocr"]).run("evaluate")
    assert "2 of 2 models are already trained" in project.run("crossval", folds=2)
    assert "fairtrain run study" in (folder / "OUT-OF-DATE.txt").read_text("utf-8")
    project.run("clean")
    assert not folder.exists()
