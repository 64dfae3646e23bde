import importlib.metadata
import json
import shutil
import sys

import numpy as np
import pytest
import spacy
from helpers import VOCAB, rows_for, small_cnn
from sklearn import metrics as sk
from sklearn.feature_extraction.text import TfidfVectorizer
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

from spacy_fairtrain import InputError
from spacy_fairtrain.components import architectures
from spacy_fairtrain.components.classical import estimators
from spacy_fairtrain.components.classical.features import Features
from spacy_fairtrain.encoders.embedding_cache import ArrayCache
from spacy_fairtrain.encoders.pretrained import Pretrained
from spacy_fairtrain.encoders.torch_loading import require_transformers
from spacy_fairtrain.evaluation.held_out import HeldOut
from spacy_fairtrain.project.packaging import build_wheels, package_name

TASKS = ["ner", "spancat", "textcat", "textcat_multilabel", "tagger", "regression"]


def beats_baseline(project):
    baseline = project.read("metrics.json")["baseline"]
    return baseline["gain"]["value"] * (-1 if baseline["metric"] == "mae" else 1) > 0


def no_pickle(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return not any(path.read_bytes()[:2] in (b"\x80\4", b"\x80\5") for path in files)


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("textcat", {}),
        ("textcat", {"learner": "svm", "representation": "counts"}),
        ("textcat", {"learner": "forest"}),
        ("textcat", {"learner": "mlp", "representation": "counts"}),
        ("textcat", {"representation": "vectors", "vectors": "vectors.txt"}),
        ("textcat_multilabel", {}),
    ],
)
def test_light_learners_beat_the_baseline(project, task, settings):
    rows = rows_for(task)
    words = sorted({word for row in rows for word in row["text"].split() if word.isalpha()})
    table = np.random.default_rng(0).normal(size=(len(words), 50)).round(2)
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, table, strict=True)]
    (project.root / "vectors.txt").write_text("\n".join([f"{len(words)} 50", *lines]))
    project.corpus(task, rows, training=settings).run()
    assert beats_baseline(project) and no_pickle(project.output / "model-best")
    assert project.read("calibration.csv")
    if not settings:
        labels = {row["label"] for row in project.read("features.csv")}
        assert labels == set(spacy.load(project.output / "model-best")("").cats)


def test_regression_scores_agree_with_scikit_learn(project):
    project.corpus("regression", rows_for("regression", 160)).run()
    project.run("report")
    examples = HeldOut.from_disk(project.data, project.output).examples
    values = np.array(
        [(eg.reference.cats["value"], eg.predicted.cats["value"]) for eg in examples]
    ).T
    scores = project.read("metrics.json")
    peers = (sk.mean_absolute_error, sk.root_mean_squared_error, sk.r2_score)
    assert [scores[key] for key in ("mae", "rmse", "r2")] == pytest.approx(
        [f(*values) for f in peers]
    )
    assert beats_baseline(project)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("learner", estimators.SETTINGS)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_stored_arrays_predict_as_scikit_learn_does(learner, classes):
    rows = np.random.default_rng(0).normal(size=(90, 4)).astype("float32")
    targets = rows[:, :classes].argmax(axis=1) if classes else rows[:, 0]
    peer = estimators._estimator(learner, classes > 0, 0).fit(rows[:60], targets[:60])
    stored = estimators._arrays(peer) | {"classes": classes, "present": np.arange(classes)}
    ours = estimators.outputs(stored, rows[60:])
    np.testing.assert_allclose(
        ours.argmax(axis=1) if classes else ours[:, 0], peer.predict(rows[60:]), atol=1e-4
    )


def test_tfidf_agrees_with_scikit_learn():
    texts = [row["text"] for row in rows_for("ner", 12)]
    features = Features("tfidf")
    features.fit([Doc(VOCAB, text.split()) for text in texts[:9]], 10**6)
    peers = (
        TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True),
    )
    ours = features.transform([Doc(VOCAB, text.split()) for text in texts[9:]]).toarray()
    expected = np.hstack([peer.fit(texts[:9]).transform(texts[9:]).toarray() for peer in peers])
    np.testing.assert_allclose(
        ours[:, ours.any(axis=0)], expected[:, expected.any(axis=0)], atol=1e-5
    )


def test_the_span_scorers_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    head = architectures.span_scorer(Model("unused", print), 4, boost=2).get_ref("head")
    head.ops = NumpyOps()
    head.set_dim("nO", 3)
    head.set_dim("nW", 2)
    tokens, weights = (rng.normal(size=shape).astype("float32") for shape in ((5, 6), (3, 2, 5)))
    head.initialize(X=tokens)
    for name in head.param_names:
        head.set_param(name, rng.normal(size=head.get_param(name).shape).astype("float32"))
    gradients = [(tokens, head.begin_update(tokens)[1](weights))]
    gradients += [(head.get_param(name), head.get_grad(name)) for name in head.param_names]
    for values, gradient in gradients:
        before = (head.predict(tokens) * weights).sum()
        step = 1e-3 * rng.normal(size=values.shape).astype("float32")
        values += step
        change = (head.predict(tokens) * weights).sum() - before
        values -= step
        assert change == pytest.approx((gradient * step).sum(), rel=0.05, abs=2e-4)


def test_nested_spans_are_learnt_at_widths_taken_from_the_data(project):
    project.corpus("spancat", training=small_cnn("spancat", 200)).run()
    assert project.read("metrics.json")["spans_sc_f"] > 0.4
    examples = HeldOut.from_disk(project.data, project.output).examples
    groups = [example.predicted.spans["sc"] for example in examples]
    assert any(group.has_overlap for group in groups)
    widths = [len(span) for example in examples for span in example.reference.spans["sc"]]
    pipe = spacy.load(project.output / "model-best").get_pipe("spancat")
    assert pipe.cfg["max_width"] == max(widths) + 1


@pytest.mark.parametrize("model", ["frozen", "transformer"])
@pytest.mark.parametrize("task", TASKS)
def test_encoders_train_save_and_load_for_every_task(project, tiny_encoder, task, model):
    fitted = model == "frozen" and task in ("textcat", "textcat_multilabel", "regression")
    overrides = {} if fitted else {"training.max_steps": 6, "training.eval_frequency": 6}
    settings = {"model": model, "encoder": tiny_encoder, "overrides": overrides}
    project.corpus(task, rows_for(task, 20), training=settings).run()
    log = [json.loads(line) for line in (project.output / "log.jsonl").read_text().splitlines()]
    assert fitted or log[-1]["train_loss"] < log[0]["train_loss"]
    assert project.read("rates.csv") and no_pickle(project.output / "model-best")
    nlp = spacy.load(project.output / "model-best")
    assert [len(doc) for doc in nlp.pipe([" ", "word " * 300])] == [1, 300]
    if fitted or (model, task) == ("transformer", "textcat"):
        assert nlp("news " * 200 + "barge").cats != nlp("news " * 200 + "parcel").cats


def test_five_folds_embed_each_text_once(project, tiny_encoder, monkeypatch):
    embedded, embed = [], Pretrained.word_states

    def counted(self, texts, *arguments):
        embedded.extend(texts)
        return embed(self, texts, *arguments)

    monkeypatch.setattr(Pretrained, "word_states", counted)
    overrides = {"training.max_steps": 2, "training.eval_frequency": 2}
    settings = {"model": "frozen", "encoder": tiny_encoder, "overrides": overrides}
    project.corpus(rows=rows_for("ner", 20), training=settings).run("convert", "crossval")
    assert len(embedded) == len(set(embedded)) >= 20


def test_a_damaged_cache_entry_counts_as_absent(tmp_path):
    cache = ArrayCache(tmp_path)
    cache.put("key", np.arange(9))
    assert cache.get("key").tolist() == list(range(9))
    (entry,) = tmp_path.rglob("key")
    for damaged in (entry.read_bytes()[:-1] + b"\1", b""):
        entry.write_bytes(damaged)
        assert cache.get("key") is None


def test_without_the_extra_the_message_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy_transformers", None)
    with pytest.raises(InputError, match=r"(?s)--torch-backend cpu.*\.\[transformers\]"):
        require_transformers()


def test_an_encoder_in_half_precision_can_be_fine_tuned(project, tiny_encoder, tmp_path):
    from transformers import AutoModel

    half = shutil.copytree(tiny_encoder, tmp_path / "half")
    AutoModel.from_pretrained(tiny_encoder).half().save_pretrained(half)
    overrides = {"training.max_steps": 6, "training.eval_frequency": 6}
    overrides["components.transformer.model.precision"] = "float32"
    settings = {"model": "transformer", "encoder": str(half), "overrides": overrides}
    project.corpus("textcat", rows_for("textcat", 20), training=settings).run()
    encoder = spacy.load(project.output / "model-best").get_pipe("transformer").model.transformer
    assert {str(weights.dtype) for weights in encoder.parameters()} == {"torch.float32"}


def test_without_a_network_the_pooling_is_known_or_refused(tmp_path, monkeypatch):
    from huggingface_hub import constants

    from spacy_fairtrain.encoders.pooling import Pooling

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    model, commit = tmp_path / "models--some--encoder", "a" * 40
    for folder in ("refs", f"snapshots/{commit}", f".no_exist/{commit}"):
        (model / folder).mkdir(parents=True)
    (model / "refs/main").write_text(commit)
    with pytest.raises(InputError, match="is not downloaded.*no download: `cnn`"):
        Pooling.of_encoder("some/encoder")
    (model / f"snapshots/{commit}/config.json").write_text("{}")
    with pytest.raises(InputError, match="only partly downloaded"):
        Pooling.of_encoder("some/encoder")
    (model / f".no_exist/{commit}/modules.json").touch()
    assert Pooling.of_encoder("some/encoder").pooling == "mean"


def test_a_text_of_over_a_million_characters_goes_through_every_set(project):
    rows = rows_for("textcat", 12)
    for row, part in zip(rows, ["train"] * 8 + ["dev", "test"] * 2, strict=True):
        row["set"] = part
    for number, row in enumerate(rows):
        row["label"] = "ab"[number // 2 % 2]
    for number in (0, 8, 9):
        rows[number]["text"] += f" {str(number) * 499}" * 2001
    settings = {"representation": "counts"}
    project.corpus("textcat", rows, split={"column": "set"}, training=settings).run()
    assert project.read("groups.csv")[0]["items"] == "2"


@pytest.mark.parametrize("name", ["de_gsd", "19c-novels"])
def test_a_package_of_any_name_loads_and_requires_spacy(tmp_path, name, monkeypatch):
    nlp = spacy.blank("de")
    nlp.add_pipe("sentencizer")
    nlp.to_disk(tmp_path / "model")
    name = package_name(name, "cnn")
    (wheel,) = build_wheels(tmp_path / "model", name, "A card", "MIT", {}, tmp_path / "wheels")
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert spacy.load(f"de_{name}").pipe_names == ["sentencizer"]
    assert [line[:6] for line in importlib.metadata.requires(f"de_{name}")] == ["spacy<"]
