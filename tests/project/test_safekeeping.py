"""Nothing of the user's is replaced, runs do not mix, and no old result passes as current."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest
from helpers import Project, rows_for

from spacy_fairtrain import InputError, audit_table
from spacy_fairtrain.cli import main
from spacy_fairtrain.storage.files import digest_path
from spacy_fairtrain.storage.locking import locked


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished")).corpus(
        "textcat", rows_for("textcat", 60)
    )
    project.run("convert", "split", "train", "evaluate", "report", "probe", "crossval", folds=2)
    return project


@pytest.fixture
def quick(finished, tmp_path):
    project = Project(shutil.copytree(finished.root, tmp_path / "copy"))
    project.keys = dict(finished.keys)
    return project


def audit(folder, *more):
    (folder / "t.csv").write_text("gold,pred,g\n" + "y,y,a\nn,y,a\ny,n,b\nn,n,b\n" * 5)
    table = ["audit", str(folder / "t.csv"), "--gold", "gold", "--predicted", "pred"]
    main([*table, "--output", str(folder), *more])


def test_an_audit_spares_the_users_files_and_replaces_its_own(tmp_path, capsys):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/map.png").write_text("mine")
    (tmp_path / "table.tex").write_text("mine")
    with pytest.raises(SystemExit):
        audit(tmp_path, "--group", "g")
    assert "'table.tex'" in capsys.readouterr().err and not (tmp_path / "rates.csv").exists()
    (tmp_path / "table.tex").rename(tmp_path / "my-table.tex")
    audit(tmp_path, "--group", "g")
    assert (tmp_path / "figures/ratios.svg").exists()
    audit(tmp_path)
    assert not (tmp_path / "figures/ratios.svg").exists()
    (tmp_path / "table.md").write_text("mine")
    with pytest.raises(SystemExit):
        audit(tmp_path)
    for name in ("figures/map.png", "my-table.tex", "table.md"):
        assert (tmp_path / name).read_text() == "mine"


def test_to_disk_spares_a_table_of_the_same_name(tmp_path):
    frame = pd.DataFrame({"gold": list("ynyn"), "pred": list("yynn")})
    (tmp_path / "groups.csv").write_text("mine")
    with pytest.raises(InputError, match="groups.csv"):
        audit_table(frame, gold="gold", predicted="pred", groups=[]).to_disk(tmp_path)
    assert (tmp_path / "groups.csv").read_text() == "mine"


def test_a_rerun_keeps_added_and_edited_files(quick):
    mine = {"figures/map.png": "figures/map.png", "table.tex": "edited/table.tex"}
    mine |= {"errors.csv": "edited/errors.csv", "probe.csv": "edited/probe.csv"}
    for name in mine:
        (quick.output / name).write_text(f"my {name}")
    printed = quick.run("train", "evaluate", "report", "probe", force=True)
    assert "table.tex has changed since it was written" in printed
    for name, kept in mine.items():
        assert (quick.output / kept).read_text() == f"my {name}"
    assert "tabular" in (quick.output / "table.tex").read_text("utf-8")


@pytest.mark.parametrize("name", ["corpus/mine/letters.csv", "training/mine/linear/table.tex"])
def test_clean_deletes_nothing_while_the_users_work_is_there(quick, name):
    (quick.root / name).write_text("mine")
    before = digest_path(quick.data), digest_path(quick.output)
    assert name in quick.error("clean")
    assert (digest_path(quick.data), digest_path(quick.output)) == before
    (quick.root / name).unlink()
    quick.run("clean")
    assert not quick.data.exists() and not (quick.root / "training/mine").exists()


@pytest.mark.parametrize("damage", [b"", b"[]", b"null", b'{"inputs": 1}', b"\xff\0{"])
def test_a_damaged_record_means_a_rerun(quick, damage):
    (quick.output / ".steps/train.json").write_bytes(damage)
    assert "fairtrain run all" in quick.error("evaluate")
    assert "Training the model" in quick.run("train")


@pytest.mark.slow
def test_a_second_run_waits_for_the_first(quick):
    before = digest_path(quick.data)
    command = [sys.executable, *quick.command("split", seed=1)]
    with locked(quick.root / "corpus/.locks/mine", "the corpus"):
        second = subprocess.Popen(command, cwd=quick.root, stderr=subprocess.PIPE, text=True)
        assert "Another run is working on the corpus mine" in second.stderr.readline()
        assert second.poll() is None and digest_path(quick.data) == before
    second.communicate()
    assert second.returncode == 0 and digest_path(quick.data) != before


@pytest.mark.parametrize("change", [{"unit": "id"}, {"groups": ["gender"]}])
@pytest.mark.slow
def test_results_of_earlier_settings_are_marked_and_not_used(quick, change):
    def annotate():
        return " ".join(quick.run("annotate", input="assets/mine.jsonl").split())

    marker, keys = quick.output / "crossval/OUT-OF-DATE.txt", dict(quick.keys)
    assert "measured by cross-validation" in annotate()
    assert "The results of 'crossval'" in quick.edit(**change).run()
    assert "fairtrain run crossval" in marker.read_text()
    assert "probe" in (quick.output / "OUT-OF-DATE.txt").read_text()
    assert "`crossval` are out of date" in annotate()
    quick.edit(**keys).run()
    assert not marker.exists()


@pytest.mark.slow
def test_force_redoes_finished_folds(quick):
    assert "already trained" not in quick.run("crossval", folds=2, force=True)
    assert "true or false" in quick.error("train", force="maybe")
