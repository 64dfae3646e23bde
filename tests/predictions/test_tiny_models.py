"""Hugging Face models of each kind, built here, against the pipelines of transformers."""

import io
import json

import numpy as np
import pytest
from auditing import audited, scored, strict_counts, write
from helpers import sample_rows

from spacy_fairtrain import InputError
from spacy_fairtrain.corpus.records import Record
from spacy_fairtrain.predictors.hugging_face import HuggingFace
from spacy_fairtrain.tasks import get_task

transformers = pytest.importorskip("transformers")
torch = pytest.importorskip("torch")
pytestmark = pytest.mark.slow
TEXTS = ["news of the barge", "a parcel"]


def with_head(tiny_encoder, folder, head, labels, **config):
    torch.manual_seed(0)
    kind = getattr(transformers, f"AutoModelFor{head}")
    model = kind.from_pretrained(tiny_encoder, id2label=dict(enumerate(labels)), **config)
    model.classifier.weight.data.normal_(0, 3)
    transformers.AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(folder)
    model.save_pretrained(folder)
    return model


def gold_of(folder, labels):
    rows = [{"text": text, "label": label} for text, label in zip(TEXTS, labels, strict=True)]
    return write(folder / "gold.jsonl", rows)


@pytest.mark.parametrize("task", ["textcat", "textcat_multilabel"])
@pytest.mark.parametrize(
    "kind", [None, "single_label_classification", "multi_label_classification"]
)
def test_probabilities_follow_the_model_and_not_the_task(tiny_encoder, tmp_path, task, kind):
    with_head(tiny_encoder, tmp_path / "m", "SequenceClassification", "abc", problem_type=kind)
    (system,) = scored(gold_of(tmp_path, "ab"), "--task", task, "--model", tmp_path / "m")
    pipeline = transformers.pipeline("text-classification", str(tmp_path / "m"), top_k=None)
    for row, theirs in zip(system.output.kept, pipeline(TEXTS), strict=True):
        expected = {each["label"]: each["score"] for each in theirs}
        assert row["prediction"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("kind", [None, "regression"])
def test_a_number_is_that_of_the_pipeline(tiny_encoder, tmp_path, kind):
    with_head(tiny_encoder, tmp_path / "m", "SequenceClassification", "n", problem_type=kind)
    (system,) = scored(gold_of(tmp_path, [0.2, 1]), "--task=regression", "--model", tmp_path / "m")
    theirs = transformers.pipeline("text-classification", str(tmp_path / "m"))(TEXTS)
    found = [row["prediction"] for row in system.output.kept]
    np.testing.assert_allclose(found, [each["score"] for each in theirs], atol=1e-5)


@pytest.mark.parametrize(
    ("labels", "kind", "task", "gold", "message"),
    [
        ("n", None, "regression", [1, 5], "between 0 and 1.*problem_type"),
        ("ab", "regression", "textcat_multilabel", "ab", "gives numbers"),
    ],
)
def test_outputs_on_another_scale_are_refused(
    tiny_encoder, tmp_path, labels, kind, task, gold, message
):
    with_head(tiny_encoder, tmp_path / "m", "SequenceClassification", labels, problem_type=kind)
    with pytest.raises(InputError, match=message):
        scored(gold_of(tmp_path, gold), "--task", task, "--model", tmp_path / "m")


@pytest.mark.parametrize(
    "tags",
    ["B-PER M-PER E-PER S-PER", "PER-B PER-I PER-L PER-U", "B_PER M_PER E_PER W_PER", "LABEL_1"],
)
def test_a_name_of_three_words_is_one_entity(tiny_encoder, tmp_path, tags):
    labels = ["LABEL_0" if "LABEL" in tags else "O", *tags.split()]
    model = with_head(tiny_encoder, tmp_path / "m", "TokenClassification", labels)
    text, wanted = "x a b c d y", [0, 0, 1, 2, 3, 4, 0, 0]
    inputs = transformers.AutoTokenizer.from_pretrained(tiny_encoder)(text, return_tensors="pt")
    rows = model.bert(**inputs).last_hidden_state[0].detach()
    model.classifier.weight.data = (
        rows.pinverse() @ torch.eye(5)[wanted, : len(labels)]
    ).T.contiguous()
    model.save_pretrained(tmp_path / "m")
    gold = write(tmp_path / "gold.jsonl", [{"text": text, "spans": [[2, 7, "PER"], [8, 9, "PER"]]}])
    if "LABEL" in tags:
        with pytest.raises(InputError, match="which of them begin.*id2label"):
            audited(gold, "--task=ner", "--model", tmp_path / "m")
    else:
        assert strict_counts(audited(gold, "--task=ner", "--model", tmp_path / "m")) == (2, 0, 0)


def marian(folder):
    sentencepiece, written = pytest.importorskip("sentencepiece"), io.BytesIO()
    texts = (row["text"] for row in sample_rows(6))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=texts, model_writer=written, vocab_size=90, minloglevel=2
    )
    pieces = sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())
    vocabulary = {pieces.id_to_piece(n): n for n in range(90)} | {"<pad>": 90}
    write(folder / "vocab.json", json.dumps(vocabulary))
    for side in ("source", "target"):
        (folder / f"{side}.spm").write_bytes(written.getvalue())
    shape = {
        f"{side}_{key}": n
        for side in ("encoder", "decoder")
        for key, n in [("layers", 1), ("attention_heads", 2), ("ffn_dim", 8)]
    }
    ids = {"pad_token_id": 90, "decoder_start_token_id": 90, "eos_token_id": 2}
    ids["forced_eos_token_id"] = None
    return transformers.MarianConfig(
        vocab_size=91, d_model=8, max_position_embeddings=82, init_std=1.0, **shape, **ids
    )


def byt5(folder):
    transformers.ByT5Tokenizer(model_max_length=80).save_pretrained(folder)
    shape = {"d_model": 8, "d_ff": 8, "d_kv": 4, "num_layers": 1, "num_heads": 2}
    return transformers.T5Config(vocab_size=384, decoder_start_token_id=0, **shape)


@pytest.mark.filterwarnings("ignore:Recommended")
@pytest.mark.parametrize("kind", [marian, byt5])
def test_a_writer_gives_the_text_of_transformers_and_drops_no_input_unasked(tmp_path, kind):
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(kind(tmp_path)).eval()
    model.generation_config.suppress_tokens = [0, 1, 2, 90, *range(128, 384)]
    model.save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    written = model.generate(**tokenizer("a", return_tensors="pt"), max_new_tokens=80)
    expected = tokenizer.batch_decode(written, skip_special_tokens=True)
    model = HuggingFace(str(tmp_path), get_task("generation"))
    short, long = Record("", "a", ""), Record("", "a " * 99, "")
    assert [each.annotations[0].quote for each in model.predict([short])] == expected != [""]
    with pytest.raises(InputError, match="1 of 2 text.*80 wordpieces.*--truncate"):
        model.predict([short, long])
    model.truncate = True
    model.predict([long])
    assert "inputs_cut_short" in [note.code for note in model.notes]
