"""The readers in the workflow. A tiny one learns the invented inquests from nothing."""

import json
import os
import re
from pathlib import Path

import pytest
import spacy
from helpers import documented
from invented import NAMES, WHERE, WHO, documented_table, inquests, run_commands, write_table

from spacy_fairtrain import InputError, api, read_corpus
from spacy_fairtrain.encoders.hub import ENGLISH_READER
from spacy_fairtrain.schema import answers_of
from spacy_fairtrain.storage.files import read_csv, read_json
from spacy_fairtrain.tasks.questions import match

pytestmark = pytest.mark.slow
TABLE = documented_table("questions.md")


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    """A BERT of 48 positions, whose wordpieces are the inquests' words."""
    pytest.importorskip("spacy_transformers")
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder = tmp_path_factory.mktemp("untrained")
    text = " ".join([WHO, WHERE, *(row[0] for row in inquests(200))]).lower()
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted(set(re.findall(r"\w+|\S", text))),
    ]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    BertTokenizerFast.from_pretrained(folder, model_max_length=48).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "max_position_embeddings": 50}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=2, num_attention_heads=2, **shape)
    config.initializer_range, config.hidden_dropout_prob = 0.1, 0
    BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, untrained):
    folder = tmp_path_factory.mktemp("tuned")
    table = write_table(folder / "inquests.csv", [TABLE[0], *inquests(200, seed=1)])
    sets = api.split(api.convert(table, task="qa", lang="en", unit="none"))
    overrides = {"training.optimizer.learn_rate": 0.003, "components.qa.precision": "float32"}
    keys = {"model": "tuned_reader", "encoder": untrained, "epochs": 20, "overrides": overrides}
    return api.train(sets, folder / "model", **keys)


@pytest.fixture(scope="module")
def reader(tuned):
    return str(tuned.folder / "model-best/qa/weights")


def pipeline(reader, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("fairtrain_reader", config={"reader": reader, **config})
    nlp.initialize()
    return nlp


def test_tuning_teaches_both_the_answers_and_their_absence(tuned):
    overall = api.evaluate(tuned).audit.overall
    assert len(overall) == 6 and overall["value"].min() > 0.85
    log = [json.loads(line) for line in (tuned.folder / "log.jsonl").read_text().splitlines()]
    assert log[-1]["dev_loss"] < log[0]["dev_loss"] / 5


def test_windows_cover_a_long_text_and_one_holds_each_short_span_whole(reader):
    pretrained = pipeline(reader).get_pipe("fairtrain_reader").pretrained
    text = " ".join(row[0] for row in inquests(30))
    windows = list(pretrained.windows(WHO, text))
    assert len(windows) > 10 and max(map(len, windows)) == 48
    for name in re.finditer("|".join(NAMES), text):
        places = [(w, w.token_range(*name.span())) for w in windows if w.token_range(*name.span())]
        assert places
        for window, (first, last) in places:
            pieces = window.inputs["input_ids"][first : last + 1]
            assert pretrained.tokenizer.decode(pieces) == name[0].lower()
    assert windows[-1].offsets[-1, 1] == len(text)


def test_the_component_survives_saving(reader, tmp_path):
    nlp, text = pipeline(reader, questions=[WHO]), "king bell mill. Hugh Webb died of a fever."
    nlp.to_disk(tmp_path)
    empty = spacy.util.load_model_from_config(nlp.config)
    for loaded in (nlp, spacy.load(tmp_path), empty.from_bytes(nlp.to_bytes())):
        doc = loaded(text)
        spans = doc.spans["answers"]
        assert [(span.label_, span.text) for span in spans] == [(WHO, "Hugh Webb")]
    assert answers_of(nlp(" "))[0]["text"] == ""
    assert answers_of(pipeline(reader, questions=[WHO], no_answer_margin=50)(text))[0]["text"] == ""


def test_what_a_reader_cannot_do_is_refused(reader, untrained):
    with pytest.raises(InputError, match="has not been trained to answer"):
        pipeline(untrained)
    with pytest.raises(InputError, match="none is asked"):
        pipeline(reader)("Ann Cole died.")
    with pytest.raises(InputError, match="too long for the reader"):
        pipeline(reader, questions=["who " * 40])("Ann Cole died.")


def test_the_manuals_commands_and_every_other_step(reader, tmp_path):
    write_table(tmp_path / "inquests.csv", [*TABLE, *inquests(80, seed=2)])
    new = list(inquests(20, seed=3))
    (tmp_path / "texts").mkdir()
    for number, row in enumerate(new):
        (tmp_path / f"texts/{number:02}.txt").write_text(row[0])
    first, second = documented("questions.md", "bash")[:2]
    settings = tmp_path / "inquests/configs/corpora/inquests.yml"

    def add(lines):
        settings.write_text(settings.read_text("utf-8") + lines, "utf-8")

    small_reader = f"training: {json.dumps({'encoder': reader})}\n"
    project, printed = run_commands(first, tmp_path, after_init=lambda: add(small_reader))
    output = project.root / "training/inquests/reader"
    assert {row["metric"] for row in read_csv(output / "overall.csv")} == {"exact_match", "f1"}
    assert read_json(output / "metrics.json")["baseline"]["is_beaten"]
    answers = read_csv(output / "annotations/answers.csv")
    given = [row[question] or "-" for row in answers for question in (WHO, WHERE)]
    right = [answer for row in new for answer in row[3:]]
    assert sum(a == b for a, b in zip(given, right, strict=True)) >= 36 and "-" in given
    assert f"{WHO!r} was annotated in" in printed

    def run(*steps, **variables):
        return project.run(*steps, corpus="inquests", **variables)

    run("crossval", folds=2)
    assert float(read_csv(output / "crossval/overall.csv")[0]["denominator"]) == 166
    run("probe", "package")
    assert float(read_csv(output / "probe.csv")[0]["difference"]) < 0
    assert len(list(project.root.glob("packages/inquests/reader/*.whl"))) == 2
    run("train", "evaluate", model="tuned_reader")  # here, since subprocesses have no torch
    run_commands(second, project.root)
    assert len(read_csv(output.parent / "compare/compare.csv")) == 3
    assert "task is qa" in project.error("review", corpus="inquests")
    assert "cannot be exported" in project.error(
        "annotate", corpus="inquests", input="../texts", export="brat"
    )

    add(documented("questions.md", "yaml")[0].removeprefix("task: qa"))
    printed = run("annotate", input="../texts")
    assert list(read_csv(output / "annotations/answers.csv")[0])[-1] == "Who was the coroner?"
    assert "were not asked 'Who was the coroner?'" in " ".join(printed.split())


def test_the_manuals_code(reader):
    (code,) = documented("questions.md", "python")
    exec(code.replace(ENGLISH_READER, Path(reader).as_posix()), names := {})
    (answer,) = names["answers"]
    assert answer["question"] == WHO
    assert answer["text"] == names["doc"].text[answer["start"] : answer["end"]]


@pytest.mark.skipif("FAIRTRAIN_MIRROR" not in os.environ, reason="no mirror is set")
def test_a_real_reader_answers_xquad(project):
    pytest.importorskip("spacy_transformers")
    project.run("fetch", "convert", "split", corpus="xquad")
    sizes = read_json(project.root / "corpus/xquad/split.json")["sizes"].values()
    # Of the 48 articles, the two on a Victoria pass for spellings of one name.
    assert [sum(size[name] for size in sizes) for name in ("documents", "units")] == [1190, 47]
    docs = read_corpus(project.root / "assets/xquad/xquad.en.json", "qa", "en")[::60]
    right = [[answer["text"] for answer in answers_of(doc)] for doc in docs]
    nlp = pipeline("distilbert/distilbert-base-cased-distilled-squad")
    given = [answers_of(doc)[0]["text"] for doc in nlp.pipe(docs)]
    assert sum(match(*pair).f1 for pair in zip(given, right, strict=True)) / len(docs) > 0.7

    doc = nlp.make_doc("It rained all week, and the roads were bad. " * 60 + "Ann Cole drowned.")
    doc.user_data["questions"] = ["Who drowned?"]
    assert answers_of(nlp(doc))[0]["text"] == "Ann Cole"  # beyond the first window
