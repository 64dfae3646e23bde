"""Revisions and failed downloads, against a hub on the loopback address."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import spacy
from helpers import rows_for
from huggingface_hub import constants
from tiny_hub import encoder_files, loopback_hub, write_files

from spacy_fairtrain import InputError
from spacy_fairtrain.components.provenance import pretrained_source
from spacy_fairtrain.encoders import hub as finding

NAME, FIRST, SECOND = "some/encoder", "a" * 40, "b" * 40


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with loopback_hub() as hub:
        hub.commits = {FIRST: encoder_files(1), SECOND: encoder_files(2)}
        hub.branches = {"main": FIRST, "refs/pr/2": SECOND}
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": hub.url, "HUGGINGFACE_CO_URL_TEMPLATE": template}
        settings |= {"HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": False}
        for name, value in (settings | {"HF_HUB_DISABLE_IMPLICIT_TOKEN": True}).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        yield hub


def pipeline(name):
    nlp = spacy.blank("xx")
    nlp.add_pipe("fairtrain_encoder", config={"encoder": name})
    nlp.initialize()
    return nlp


def states(name):
    return pipeline(name)("Some words.").tensor


@pytest.mark.parametrize(
    ("revision", "commit"), [("", FIRST), ("@refs/pr/2", SECOND), (f"@{SECOND}", SECOND)]
)
def test_a_revision_is_followed_and_recorded(hub, tmp_path, revision, commit):
    pipeline(NAME + revision).to_disk(tmp_path / "saved")
    saved = spacy.load(tmp_path / "saved")
    assert pretrained_source(saved) == {"encoder": NAME, "encoder_revision": commit}
    folder = write_files(tmp_path / "copy@1", hub.commits[commit])
    assert np.array_equal(saved("Some words.").tensor, states(folder))
    assert pretrained_source(pipeline(folder)) == {}


@pytest.mark.parametrize("is_mirror", [False, True])
def test_a_branch_that_moves_gives_no_mixture_and_is_not_asked_again(hub, tmp_path, is_mirror):
    hub.is_mirror = is_mirror
    assert finding.pinned(NAME) == f"{NAME}@{FIRST}"
    hub.branches["main"] = SECOND
    assert np.array_equal(states(NAME), states(write_files(tmp_path / "f", hub.commits[FIRST])))
    hub.requests.clear()
    states(NAME)
    assert hub.requests == []


def test_a_default_means_its_commit_wherever_main_is(hub, monkeypatch):
    monkeypatch.setitem(finding.COMMITS, NAME, SECOND)
    assert pretrained_source(pipeline(NAME))["encoder_revision"] == SECOND
    assert pretrained_source(pipeline(f"{NAME}@main"))["encoder_revision"] == FIRST


def test_without_safetensors_the_message_leads_to_the_branch_that_has_them(hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy_transformers", None)
    del hub.commits[FIRST]["model.safetensors"]
    hub.branches["refs/pr/1"] = FIRST
    with pytest.raises(InputError, match=r"(?s)no model.safetensors.*\[transformers\]") as caught:
        states(NAME)
    (advised,) = (word for word in str(caught.value).split() if word.startswith(f"{NAME}@"))
    assert advised == f"{NAME}@refs/pr/2" and states(advised).any()


@pytest.mark.parametrize(
    ("name", "refusal", "message"),
    [
        (NAME, (401, {"X-Error-Code": "GatedRepo"}), "is gated.*Ask for access.*hf auth login"),
        (NAME, (403, {"X-Error-Code": "GatedRepo"}), "is gated"),
        (NAME, (429, {}), "answers 429.*limits downloads"),
        (NAME, (503, {}), "answers 503.*again later"),
        ("some/encodre", None, "Check the spelling"),
        (f"{NAME}@v9", None, "has no revision 'v9'"),
        (f"{NAME}@", None, "no revision after its @"),
        (".@main", None, "is a folder"),
    ],
)
def test_a_refusal_is_given_its_own_cause(hub, name, refusal, message):
    hub.refusal = refusal
    with pytest.raises(InputError, match=message):
        states(name)


def test_a_broken_download_is_named_and_the_next_run_repairs_it(hub):
    hub.cut = "model.safetensors"
    with pytest.raises(InputError, match="download of model.safetensors.*broke off"):
        states(NAME)
    hub.cut = None
    assert states(NAME).any()


@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "vocab.txt"])
def test_the_remedy_for_a_damaged_file_mends_it(hub, file):
    expected = states(NAME)
    finding.model_file(NAME, file).write_bytes(hub.commits[FIRST][file][:10])
    with pytest.raises(InputError, match="damaged") as caught:
        states(NAME)
    Path(str(caught.value).splitlines()[-1].strip()).unlink()
    assert np.array_equal(states(NAME), expected)


@pytest.mark.slow
def test_a_project_records_the_commit_and_its_methods_name_it(hub, project):
    settings = {"model": "frozen", "encoder": f"{NAME}@refs/pr/2"}
    project.corpus("textcat", rows_for("textcat", 20), training=settings).run(
        "convert", "split", "train", "evaluate", "report"
    )
    saved = project.output / "model-best"
    assert f"{NAME}@{SECOND}" in (saved / "config.cfg").read_text()
    meta = json.loads((saved / "meta.json").read_bytes())["fairtrain"]
    assert (meta["encoder"], meta["encoder_revision"]) == (NAME, SECOND)
    report = (project.output / "report.html").read_text("utf-8")
    assert f"frozen encoder {NAME} (revision {SECOND})" in report


_THROUGH_TORCH = """
import json, spacy
from spacy_fairtrain.components.provenance import pretrained_source
name, found = "some/encoder@refs/pr/2", []
for factory, config in [
    ("transformer", {"model": {"@architectures": "fairtrain.Transformer.v1", "name": name}}),
    ("fairtrain_reader", {"reader": name, "tune": True, "window": 64}),
]:
    nlp = spacy.blank("xx")
    nlp.add_pipe(factory, "part", config=config)
    nlp.initialize()
    nlp.to_disk(factory)
    saved = spacy.load(factory)
    model = saved.get_pipe("part").model
    weights = getattr(model, "transformer", model).get_input_embeddings().weight
    found.append([pretrained_source(saved), weights[0].tolist()])
print(json.dumps(found))
"""


@pytest.mark.slow
def test_fine_tuning_and_readers_follow_a_revision_too(hub, tmp_path):
    from safetensors.numpy import load

    pytest.importorskip("spacy_transformers")
    own = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "home"), "PYTHONPATH": ""}
    done = subprocess.run(
        [sys.executable, "-c", _THROUGH_TORCH],
        env=os.environ | own,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    words = load(hub.commits[SECOND]["model.safetensors"])["embeddings.word_embeddings.weight"]
    expected = [{"encoder": NAME, "encoder_revision": SECOND}, words[0].tolist()]
    assert json.loads(done.stdout) == [expected, expected]
    saved = [path for path in tmp_path.glob("[tf]*/**/*") if path.is_file()]
    assert saved and not any(str(tmp_path).encode() in path.read_bytes() for path in saved)
