import contextlib
import json

import pytest
import spacy
from helpers import VOCAB, documented, rows_for, small_cnn, span_example
from spacy.cli import evaluate
from spacy.cli.init_config import init_config
from spacy.cli.train import train
from spacy.tokens import Doc
from spacy.util import load_config

from spacy_fairtrain.config.corpus_file import CorpusFile, Training
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.storage.files import digest_path
from spacy_fairtrain.tasks import get_task
from spacy_fairtrain.training.config import assemble_config
from spacy_fairtrain.training.corpus_reader import repeats
from spacy_fairtrain.training.diagnosis import diagnose
from spacy_fairtrain.training.logger import read_log
from spacy_fairtrain.training.recipe import Recipe
from spacy_fairtrain.training.scorer import group_scorer

TRAIN = ("convert", "split", "train")


def without_monitor(config):
    config["nlp"]["pipeline"].remove("monitor")
    del config["components"]["monitor"]
    config["training"]["logger"] = {"@loggers": "spacy.ConsoleLogger.v1"}
    return config


@pytest.mark.parametrize(
    ("task", "model"),
    [
        *((task, "cnn") for task in ("ner", "spancat", "textcat", "tagger", "regression")),
        ("textcat_multilabel", "cnn"),
        ("ner", "transformer"),
    ],
)
def test_monitoring_leaves_the_weights_of_spacy_train_unchanged(project, task, model, request):
    settings = small_cnn(task, 9)
    if model == "transformer":
        encoder = request.getfixturevalue("tiny_encoder")
        settings = {"model": model, "encoder": encoder, "overrides": {"training.max_steps": 6}}
    project.corpus(task, rows_for(task, 24), training=settings).run(*TRAIN)
    log = read_log(project.output)
    assert len({row[key] for row in log for key in ("train_loss", "dev_loss")}) == 2 * len(log)
    if task != "regression":  # where two dev texts can lie anywhere
        assert log[0]["dev_loss"] == pytest.approx(log[0]["train_loss"], rel=0.5)
    with contextlib.chdir(project.root):
        without_monitor(load_config(project.output / "config.cfg")).to_disk("plain.cfg")
        train("plain.cfg", "plain")
    ours, plain = project.output / "model-last", project.root / "plain" / "model-last"
    assert digest_path(ours / task / "model") == digest_path(plain / task / "model") != ""


def learnable(count):
    rows = rows_for("textcat", count)
    return [row | {"text": f"A {row['label']} of {row['id']}"} for row in rows]


def unlearnable(count):
    rows = rows_for("textcat", count)
    for number, row in enumerate(rows):
        row |= {"label": "ab"[number * 7 % 11 % 2], "text": row["text"][:150]}
    return rows


@pytest.mark.parametrize(
    ("state", "steps", "rate", "rows"),
    [
        ("not_learning", 16, 1e-8, rows_for("textcat", 60)),
        ("underfitting", 16, 2e-3, rows_for("textcat", 120)),
        ("overfitting", 64, 5e-3, unlearnable(60)),
        ("converged", 64, 1e-2, learnable(60)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_real_runs_are_diagnosed(project, state, steps, rate, rows):
    overrides = {"training.optimizer.learn_rate": rate, "training.eval_frequency": steps // 8}
    settings = small_cnn("textcat", steps, overrides=overrides | {"training.patience": 0})
    printed = project.corpus("textcat", rows, training=settings).run(*TRAIN)
    assert project.read("training.json")["diagnosis"]["state"] == state, printed
    assert state.replace("_", " ").capitalize() + ":" in printed


def test_one_stray_evaluation_does_not_change_the_diagnosis():
    for stray in range(4, 10):
        dev = [9, 3, 1.4, *[1.2] * 7]
        dev[stray] *= 1.6 if stray % 2 else 0.6
        log = [
            {"step": step, "train_loss": max(1, 9 / 3**step), "dev_loss": loss, "score": 0.7}
            for step, loss in enumerate(dev)
        ]
        assert diagnose(log).state == "converged"


@pytest.mark.parametrize(("rule", "step"), [("score", 2), ("dev_loss", 4), ("worst_group", 6)])
def test_each_rule_picks_its_step_and_stops_early(project, monkeypatch, rule, step):
    """The scores are scripted, so that the three rules disagree."""
    calls = iter(range(0, 100, 2))

    def scripted(self, examples, **options):
        at = next(calls)
        loss = 1 + abs(at - 4)
        scores = {"cats_macro_f": 1 / (1 + abs(at - 2)), "train_loss": 1, "dev_loss": loss}
        assert (self.scorer is not None) == (rule == "worst_group")
        return scores | {"negative_dev_loss": -loss, "worst_group_score": 1 / (1 + abs(at - 6))}

    monkeypatch.setattr("spacy_fairtrain.training.monitor.Monitor.score", scripted)
    overrides = {"training.eval_frequency": 2, "training.patience": 4}
    settings = small_cnn("textcat", 40, select=rule, overrides=overrides)
    project.corpus("textcat", rows_for("textcat", 24), training=settings).run(*TRAIN)
    assert project.read("model-best/meta.json")["performance"]["dev_loss"] == 1 + abs(step - 4)
    summary = project.read("training.json")
    assert (summary["best_step"], summary["steps"]) == (step, step + 4)


def test_a_tiny_group_cannot_be_the_worst():
    gold = [(n, n + 1, "A") for n in range(10)]
    examples = [
        span_example(gold[:size], gold[:found], group=group)
        for group, size, found in [("tiny", 2, 0), ("weak", 10, 5), ("strong", 10, 10)] * 3
    ]
    scores = group_scorer("ner", ["group"])(examples)
    assert scores["worst_group_score"] == pytest.approx(2 / 3)
    assert scores["group_scores"]["group=tiny"] == 0


def test_the_last_step_is_always_evaluated(project):
    settings = small_cnn("tagger", 7, overrides={"training.eval_frequency": 500})
    project.corpus("tagger", rows_for("tagger", 24), training=settings).run(*TRAIN)
    first, last = read_log(project.output)
    assert last["step"] == 7 and last["score"] > first["score"]
    peer = evaluate(str(project.output / "model-best"), project.data / "dev.spacy")
    assert peer["tag_acc"] == pytest.approx(last["score"])


@pytest.mark.slow
def test_the_seed_decides_the_weights(project):
    project.corpus(rows=rows_for("ner", 24), training=small_cnn("ner", 4))
    weights = []
    for seed in (0, 0, 1):
        project.run(*TRAIN, seed=seed, force=True)
        weights.append(digest_path(project.output / "model-last/ner/model"))
    assert weights[0] == weights[1] != weights[2]


def test_oversampling_repeats_rare_labels_and_small_groups():
    docs = [Doc(VOCAB, words=["text"]) for _ in range(12)]
    for number, doc in enumerate(docs):
        doc.cats = {"rare" if number < 2 else "usual": 1.0}
        doc.user_data["meta"] = {"group": "small" if number >= 9 else "large"}
    assert repeats(docs, get_task("textcat"), ["labels"], 0) == [3] * 2 + [1] * 10
    assert repeats(docs, get_task("textcat"), ["group"], 0) == [1] * 9 + [3] * 3


@pytest.mark.parametrize(("texts", "epochs"), [(200, (12, 20)), (200_000, (1, 1.01))])
def test_the_length_of_training_follows_the_corpus(project, texts, epochs):
    corpus, settings = CorpusFile(source="", task="ner"), Training(model="cnn", oversample="labels")
    recipe = Recipe(corpus=corpus, settings=settings, configs=project.root / "configs")
    config = assemble_config(recipe, project.data, words=100 * texts, texts=texts)
    steps, batch = config["training"]["max_steps"], config["training"]["batcher"]["size"]
    assert epochs[0] <= steps * batch / (100 * texts) <= epochs[1]
    assert steps / config["training"]["eval_frequency"] == 12
    assert config["corpora"]["train"]["oversample"] and not config["corpora"]["dev"]["oversample"]


@pytest.mark.parametrize("task", ["ner", "spancat"])
@pytest.mark.slow
def test_a_users_own_config_is_accepted(project, task):
    config = init_config(lang="en", pipeline=[task], optimize="efficiency", silent=True)
    config["training"] |= {"max_steps": 8, "eval_frequency": 4}
    config.to_disk(project.root / "own.cfg")
    project.corpus(task, rows_for(task, 24), training={"config": "own.cfg"}).run()
    assert spacy.load(project.output / "model-best").pipe_names == ["tok2vec", task]
    log = read_log(project.output)
    assert 0 < log[-1]["dev_loss"] < log[0]["dev_loss"]


@pytest.mark.slow
def test_the_documented_lines_work_in_a_plain_spacy_project(project):
    project.corpus(rows=rows_for("ner", 60)).run("convert", "split")
    config = init_config(lang="en", pipeline=["ner"], optimize="efficiency", silent=True)
    for lines in documented("components.md", "ini"):
        for section, values in type(config)().from_str(lines, interpolate=False).items():
            config = config.merge({section: values})
    config["training"] |= {"max_steps": 4, "eval_frequency": 2}
    config.to_disk(project.root / "own.cfg")
    paths = {f"paths.{name}": str(project.data / f"{name}.spacy") for name in ("train", "dev")}
    train(project.root / "own.cfg", project.root / "plain", overrides=paths)
    assert read_log(project.root / "plain")[-1]["dev_loss"] > 0
    model = project.root / "plain" / "model-best"
    evaluate(str(model), project.data / "test.spacy", project.root / "scores.json")
    scores = json.loads((project.root / "scores.json").read_bytes())
    docs = read_docs(project.data / "test.spacy", VOCAB)
    assert set(scores["group_scores"]) == {f"gender={d.user_data['meta']['gender']}" for d in docs}
    assert spacy.load(model).pipe_names == ["tok2vec", "ner"]
