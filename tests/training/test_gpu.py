"""Every model on a GPU: `pytest -m gpu`. With `--gpu-id -1` the same checks run on the CPU."""

import json
import os
import subprocess
import sys

import pytest
from helpers import rows_for, small_cnn, write_jsonl
from invented import WHERE, WHO, inquests, write_table
from thinc.api import get_current_ops

from spacy_fairtrain.components.loading import load_model
from spacy_fairtrain.storage.files import read_csv

pytestmark = pytest.mark.gpu
TASKS = ["ner", "spancat", "textcat", "textcat_multilabel", "tagger", "regression"]
PREDICTION = """
def prediction(nlp, text):
    doc = nlp.make_doc(text)
    doc.user_data["questions"] = ["Who was the deceased?"]
    doc = nlp(doc)
    return [
        [[span.text, span.label_] for span in doc.spans.get("sc", doc.ents)],
        [token.tag_ or token.pos_ for token in doc],
        [answer["text"] for answer in doc.user_data.get("answers", [])],
        {label: float(score) for label, score in doc.cats.items()},
    ]
"""
ON_THE_CPU = f"""{PREDICTION}
import json, spacy, sys
nlp = spacy.load(sys.argv[1])
print(json.dumps([prediction(nlp, text) for text in json.load(sys.stdin)]))
"""


@pytest.fixture
def gpu_id(request):
    return request.config.getoption("--gpu-id")


def run_every_step(project, texts, gpu_id):
    write_jsonl(project.root / "new.jsonl", [{"text": text} for text in texts])
    project.run("convert", "split", "train", "evaluate", "report", **{"gpu-id": gpu_id})
    assert (get_current_ops().name == "cupy") == (gpu_id >= 0)
    project.run("annotate", input="new.jsonl", **{"gpu-id": gpu_id})
    assert read_csv(project.output / "annotations/annotations.csv")


def assert_the_cpu_agrees(model, texts, gpu_id):
    exec(PREDICTION, names := {})
    nlp = load_model(model, gpu_id=gpu_id)
    here = [names["prediction"](nlp, text) for text in texts]
    printed = subprocess.check_output(
        [sys.executable, "-c", ON_THE_CPU, model],
        input=json.dumps(texts),
        text=True,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    agree = [
        ours[:3] == theirs[:3] and ours[3] == pytest.approx(theirs[3], rel=0.002, abs=0.05)
        for ours, theirs in zip(here, json.loads(printed), strict=True)
    ]
    assert sum(agree) >= 0.9 * len(texts)


@pytest.mark.parametrize(
    ("model", "task"),
    [
        *((model, task) for task in TASKS for model in ("frozen", "cnn", "transformer")),
        ("linear", "textcat"),
    ],
)
def test_a_model_learns_and_predicts_the_same_on_a_cpu(project, tiny_encoder, gpu_id, model, task):
    settings = {"model": model}
    if model == "cnn":
        settings = small_cnn(task)
    elif model != "linear":
        settings["encoder"] = tiny_encoder
        if model == "transformer" or task in ("ner", "spancat", "tagger"):
            settings["overrides"] = {"training.max_steps": 120, "training.eval_frequency": 40}
            settings["overrides"]["training.optimizer.learn_rate"] = 0.003
    texts = [row["text"] for row in rows_for(task, 100)[80:]]
    run_every_step(project.corpus(task, training=settings), texts, gpu_id)
    log = [json.loads(line) for line in (project.output / "log.jsonl").read_text().splitlines()]
    assert len(log) == 1 or log[-1]["train_loss"] < 0.9 * log[0]["train_loss"]
    assert_the_cpu_agrees(project.output / "model-best", texts, gpu_id)


def test_both_readers_answer_the_same_on_a_cpu(project, tiny_encoder, gpu_id, tmp_path):
    table = [["text", "bundle", "gender", WHO, WHERE], *inquests(60)]
    write_table(project.root / "assets/inquests.csv", table)
    project.keys = {"source": "assets/inquests.csv", "task": "qa", "lang": "en", "unit": "bundle"}
    texts, encoder = [row[0] for row in inquests(20, seed=1)], tiny_encoder
    for model in ("tuned_reader", "reader"):
        overrides = {"components.qa.precision": "float32"}
        project.edit(training={"model": model, "encoder": encoder, "overrides": overrides})
        run_every_step(project, texts, gpu_id)
        trained = project.output.rename(tmp_path / model) / "model-best"
        assert_the_cpu_agrees(trained, texts, gpu_id)
        encoder = str(trained / "qa/weights")
