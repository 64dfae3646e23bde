"""Our tokenizers against those of transformers, and the encoders that must be refused."""

import io
import sys

import numpy as np
import pytest
import spacy
from helpers import sample_rows
from tiny_hub import PIECES, encoder_files, write_files
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, Tokenizer

from spacy_fairtrain import InputError
from spacy_fairtrain.encoders.hub import COMMITS
from spacy_fairtrain.encoders.tokenizer import build_tokenizer

TEXTS = [
    *(row["text"][:200] for row in sample_rows(3)),
    "Café ſeen  in 北京, by Σοφοκλῆς…\n",
    " Ye OLDE shoppe [GAP] and <mask> or [MASK] <s>ye olde\tﬁn ",
    "",
]
ROBERTA_TOKENS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


@pytest.fixture
def transformers():
    return pytest.importorskip("transformers", minversion="5")


def wordpiece_file(lowercase):
    vocabulary = {piece: number for number, piece in enumerate(PIECES)}
    return BertWordPieceTokenizer(vocabulary, lowercase=lowercase).to_str().encode()


def pipeline(name, **config):
    nlp = spacy.blank("xx")
    nlp.add_pipe("fairtrain_encoder", "encoder", config={"encoder": str(name), **config})
    nlp.initialize()
    return nlp


def assert_same_pieces(transformers, name):
    ours, theirs = build_tokenizer(name), transformers.AutoTokenizer.from_pretrained(name)
    ours.no_padding()
    for text in TEXTS:
        expected, found = theirs(text, return_offsets_mapping=True), ours.encode(text)
        assert (found.ids, found.offsets) == (expected["input_ids"], expected["offset_mapping"])


def test_the_tokenizers_settings_and_added_tokens_count_without_transformers(tmp_path):
    files = encoder_files() | {"tokenizer.json": wordpiece_file(lowercase=True)}
    files |= {"tokenizer_config.json": {"do_lower_case": False}}
    files |= {"added_tokens.json": {"olde": len(PIECES) + 1, "[GAP]": len(PIECES)}}
    found = build_tokenizer(write_files(tmp_path, files)).encode("Yé olde [GAP]")
    assert found.tokens == ["[CLS]", "Y", "##é", "olde", "[GAP]", "[SEP]"]
    assert found.ids[3:5] == [len(PIECES) + 1, len(PIECES)]


def test_a_saved_model_keeps_the_tokenizer_that_it_was_trained_with(tmp_path):
    files = encoder_files() | {"tokenizer_config.json": {"do_lower_case": True}}
    nlp = pipeline(write_files(tmp_path / "encoder", files))
    nlp.to_disk(tmp_path / "saved")
    write_files(
        tmp_path / "saved/encoder/weights", {"tokenizer_config.json": {"do_lower_case": False}}
    )
    assert np.array_equal(spacy.load(tmp_path / "saved")("Ye Olde").tensor, nlp("ye olde").tensor)


GAP = {"content": "[GAP]", "special": True, "normalized": False}
OLDE = {"content": "olde", "special": False, "normalized": True, "single_word": True}


@pytest.mark.slow
@pytest.mark.parametrize("in_the_file", [None, True, False])
@pytest.mark.parametrize(
    "files",
    [
        {},
        {"tokenizer_config.json": {"do_lower_case": False, "tokenize_chinese_chars": False}},
        {"tokenizer_config.json": {"do_lower_case": True, "strip_accents": False}},
        {"tokenizer_config.json": {"tokenizer_class": "DistilBertTokenizerFast"}},
        {"tokenizer_config.json": {"tokenizer_class": "ElectraTokenizer", "unk_token": "[PAD]"}},
        {"added_tokens.json": {"olde": len(PIECES), "Shoppe": len(PIECES) + 1}},
        {"special_tokens_map.json": {"additional_special_tokens": ["[GAP]"]}},
        {
            "tokenizer_config.json": {
                "added_tokens_decoder": {len(PIECES): GAP, len(PIECES) + 1: OLDE}
            }
        },
    ],
)
def test_wordpieces_are_those_of_transformers(transformers, tmp_path, files, in_the_file):
    if in_the_file is not None:
        files = files | {"tokenizer.json": wordpiece_file(lowercase=in_the_file)}
    assert_same_pieces(transformers, write_files(tmp_path, encoder_files() | files))


@pytest.mark.slow
@pytest.mark.parametrize("in_the_file", [None, True, False])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"add_prefix_space": True},
        {"trim_offsets": False, "additional_special_tokens": ["[GAP]"]},
        {"mask_token": {"__type": "AddedToken", "content": "<mask>", "lstrip": True}},
    ],
)
def test_byte_pairs_are_those_of_transformers(transformers, tmp_path, settings, in_the_file):
    trained = ByteLevelBPETokenizer(add_prefix_space=bool(in_the_file))
    trained.train_from_iterator(TEXTS, 300, show_progress=False, special_tokens=ROBERTA_TOKENS)
    trained.save_model(str(tmp_path))
    if in_the_file is not None:
        trained.save(str(tmp_path / "tokenizer.json"))
    files = {"config.json": {"model_type": "roberta"}, "tokenizer_config.json": settings}
    assert_same_pieces(transformers, write_files(tmp_path, files))


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(COMMITS))
def test_the_defaults_tokenizers_are_those_of_transformers(transformers, name):
    assert_same_pieces(transformers, name)


def sentencepiece_file():
    sentencepiece = pytest.importorskip("sentencepiece")
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS), model_writer=written, vocab_size=90, minloglevel=2
    )
    return written.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["xlm-roberta", "camembert"])
def test_a_sentencepiece_file_is_enough_and_the_saved_model_needs_no_torch(
    transformers, tmp_path, monkeypatch, kind
):
    files = encoder_files(model_type=kind) | {"sentencepiece.bpe.model": sentencepiece_file()}
    del files["vocab.txt"]
    name = write_files(tmp_path / "encoder", files)
    nlp, theirs = pipeline(name), transformers.AutoTokenizer.from_pretrained(name)
    nlp.to_disk(tmp_path / "saved")
    ours = Tokenizer.from_file(str(tmp_path / "saved/encoder/weights/tokenizer.json"))
    assert ours.encode(TEXTS[0]).ids == theirs(TEXTS[0])["input_ids"]
    assert theirs.decode(ours.encode(TEXTS[0][:20]).ids, True) == TEXTS[0][:20].strip()
    theirs.save_pretrained(tmp_path / "converted")
    assert_same_pieces(
        transformers, write_files(tmp_path / "converted", {"config.json": files["config.json"]})
    )
    monkeypatch.setitem(sys.modules, "spacy_transformers", None)
    assert np.array_equal(spacy.load(tmp_path / "saved")(TEXTS[0]).tensor, nlp(TEXTS[0]).tensor)
    with pytest.raises(InputError, match="has no tokenizer.json, and so needs torch"):
        pipeline(name)


@pytest.mark.parametrize(
    ("config", "files", "message"),
    [
        ({"model_type": "marian", "is_encoder_decoder": True}, {}, "marian.*it writes texts"),
        ({"num_hidden_layers": 3}, {}, "lacks weights.*encoder.layer.1"),
        ({"vocab_size": len(PIECES)}, {"added_tokens.json": {"ye": len(PIECES)}}, "'ye'.*no embed"),
    ],
)
def test_an_encoder_that_cannot_work_is_refused(tmp_path, config, files, message):
    with pytest.raises(InputError, match=message):
        pipeline(write_files(tmp_path, encoder_files(**config) | files))("ye")


@pytest.mark.slow
@pytest.mark.parametrize("model", ["frozen", "transformer"])
@pytest.mark.parametrize(
    ("config", "files", "message"),
    [
        ({"model_type": "t5", "is_encoder_decoder": True}, {}, "it writes texts"),
        ({}, {"tokenizer_config.json": {"tokenizer_class": "ByT5Tokenizer"}}, "where in a text"),
        ({}, {"vocab.txt": None}, "has no vocabulary"),
        ({}, {"model.safetensors": None}, "neither model.safetensors nor pytorch_model.bin"),
        ({}, {"model.safetensors": None, "pytorch_model.bin": b"version 1"}, "bin.*damaged"),
        ({"hidden_act": "relu"}, {"model.safetensors": b"version 1"}, "safetensors.*damaged"),
        ({"hidden_act": "relu", "num_hidden_layers": 2}, {}, "lacks weights"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, {}, "code of its own"),
    ],
)
def test_what_transformers_would_make_up_or_trip_over_is_refused(
    transformers, tmp_path, model, config, files, message
):
    files = {name: data for name, data in (encoder_files(**config) | files).items() if data}
    name, nlp = write_files(tmp_path, files), spacy.blank("xx")
    if model == "frozen":
        nlp.add_pipe("fairtrain_encoder", config={"encoder": name})
    else:
        settings = {"@architectures": "fairtrain.Transformer.v1", "name": name}
        nlp.add_pipe("transformer", config={"model": settings})
    with pytest.raises(InputError, match=message):
        nlp.initialize()
