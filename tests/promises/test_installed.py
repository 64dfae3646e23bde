"""The wheel, unpacked outside the checkout, and with torch out of reach."""

import os
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT, one

from spacy_fairtrain import Audit

pytestmark = pytest.mark.slow


def test_a_new_project_finds_the_planted_gap_and_packages_its_model(tmp_path):
    site, project = tmp_path / "site", tmp_path / "my project"

    def python(*arguments, cwd=project):
        environment = os.environ | {"PYTHONPATH": f"{site}{os.pathsep}{os.environ['PYTHONPATH']}"}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, cwd=cwd, env=environment, text=True)

    def install(folder):
        for wheel in folder.rglob("*.whl"):
            zipfile.ZipFile(wheel).extractall(site)

    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, cwd=ROOT)
    install(tmp_path)
    init = "from spacy_fairtrain import cli; print(cli.__file__); cli.main()"
    assert python("-c", init, "init", project, cwd=tmp_path).startswith(str(site))
    python("-m", "weasel", "assets")
    python("-m", "weasel", "run", "all")

    audit = Audit.from_disk(project / "training/sample/cnn")
    gaps = [f for f in audit.findings if f.kind in ("gap", "share") and f.attribute]
    assert {gap.attribute for gap in gaps} == {"ocr"}
    assert one(audit.ratios, group="poor", label="(all)", criterion="f1").high < 0.9
    assert "Skipping 'train'" in python("-m", "spacy", "project", "run", "train")

    python("-m", "spacy_fairtrain", "run", "package")
    install(project / "packages")
    load = "import spacy; print(spacy.load('en_sample_cnn')('News of Melton came by barge.').ents)"
    assert python("-c", load, cwd=tmp_path) == "(Melton,)\n"
    (card,) = site.glob("en_sample_cnn-*.dist-info/METADATA")
    assert "| poor |" in card.read_text("utf-8")
