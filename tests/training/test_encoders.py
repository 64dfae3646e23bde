"""The encoder without torch, against transformers."""

import json
import shutil
import sys

import numpy as np
import pytest
import spacy
from helpers import sample_rows

from spacy_fairtrain.encoders.catalogue import MINILM
from spacy_fairtrain.encoders.checkpoint import read_config, read_weights
from spacy_fairtrain.encoders.onnx_backend import OnnxBackend
from spacy_fairtrain.encoders.onnx_graph import Graph
from spacy_fairtrain.encoders.pretrained import Pretrained
from spacy_fairtrain.encoders.tokenizer import build_tokenizer
from spacy_fairtrain.errors import InputError

TEXTS = [row["text"] for row in sample_rows(6)]


@pytest.fixture
def transformers():
    return pytest.importorskip("transformers")


def random_encoder(transformers, tiny_encoder, folder, kind, head="AutoModel", dtype="float32"):
    """Every weight is random, since a wrong bias of zero or gain of one would not show."""
    import torch

    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}
    shape |= {"hidden_dim" if kind == "distilbert" else "intermediate_size": 48}
    size = read_config(tiny_encoder)["vocab_size"]
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=size, max_position_embeddings=66, **shape
    )
    model = getattr(transformers, head).from_config(config)
    for weights in model.parameters():
        weights.data += 0.15 * torch.randn_like(weights)
    shutil.copytree(tiny_encoder, folder)
    model.to(getattr(torch, dtype)).save_pretrained(folder)
    return str(folder)


def their_states(transformers, name, ids):
    import torch

    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
    inputs = {"input_ids": torch.tensor([ids])}
    return [
        layer[0].detach().numpy()
        for layer in model(**inputs, output_hidden_states=True).hidden_states
    ]


def encoder_pipeline(name, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("fairtrain_encoder", "encoder", config={"encoder": str(name), **config})
    nlp.initialize()
    return nlp


@pytest.mark.parametrize(
    ("kind", "head", "dtype"),
    [
        ("bert", "AutoModel", "float32"),
        ("bert", "AutoModelForMaskedLM", "float16"),
        ("roberta", "AutoModelForMaskedLM", "float32"),
        ("xlm-roberta", "AutoModel", "bfloat16"),
        ("camembert", "AutoModelForTokenClassification", "float32"),
        ("distilbert", "AutoModelForMaskedLM", "float32"),
    ],
)
def test_the_graph_gives_the_states_that_transformers_does(
    transformers, tiny_encoder, tmp_path, kind, head, dtype
):
    name = random_encoder(transformers, tiny_encoder, tmp_path / "encoder", kind, head, dtype)
    ids = list(range(5, 60))
    expected = their_states(transformers, name, ids)
    for int8, tolerance in ((False, 1e-5), (True, 0.04)):
        graph = Graph(read_config(name), read_weights(name), range(4), int8=int8)
        for ours, theirs in zip(graph(ids), expected, strict=True):
            assert np.linalg.norm(ours - theirs) < tolerance * np.linalg.norm(theirs)


def test_a_word_gets_the_states_of_its_first_piece_at_any_length(transformers, tiny_encoder):
    encoder = Pretrained(tiny_encoder, pooled=False, precision="float32", device="cpu")
    texts = ["news xq barge", " ".join(["news"] * 300)]
    words = [np.array([[0, 4], [5, 7], [8, 13]]), 5 * np.arange(300)[:, None] + [0, 4]]
    short, long = encoder.word_states(texts, words)
    ids = transformers.AutoTokenizer.from_pretrained(tiny_encoder)(texts[0])["input_ids"]
    rows = their_states(transformers, tiny_encoder, ids)[1][[1, 2, 4]]
    expected = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
    np.testing.assert_allclose(short[:, 64:], expected, atol=5e-3)
    assert long.any(axis=1).all()


def test_a_word_can_get_the_mean_of_its_pieces(tiny_encoder):
    encoder = Pretrained(tiny_encoder, pooled=False, precision="float32", device="cpu")
    text, words = "news xq barge", np.array([[0, 4], [5, 7], [8, 13]])
    (states,) = encoder.word_states([text], [words], "mean")
    rows = encoder.backend.graph(build_tokenizer(tiny_encoder).encode(text).ids)[-1]
    means = np.array([rows[1], rows[2:4].mean(axis=0), rows[4]])
    expected = (means - means.mean(axis=1, keepdims=True)) / means.std(axis=1, keepdims=True)
    np.testing.assert_allclose(states[:, 64:], expected, atol=5e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", [MINILM, "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"])
def test_real_encoders_agree_with_transformers(transformers, name):
    text = f"{TEXTS[0]} Ähnlich ſchon  bei Σοφοκλῆς."
    ids = build_tokenizer(name).encode(text).ids
    assert ids == transformers.AutoTokenizer.from_pretrained(name)(text)["input_ids"]
    expected = their_states(transformers, name, ids)[-2]
    layer = read_config(name)["num_hidden_layers"] - 1
    for precision, tolerance in (("float32", 1e-4), ("int8", 0.15)):
        (ours,) = OnnxBackend(name, [layer], precision=precision).graph(ids)
        assert np.linalg.norm(ours - expected) < tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("pooled", [False, True])
def test_a_text_gets_the_same_states_whatever_is_beside_it(tiny_encoder, pooled):
    nlp = encoder_pipeline(tiny_encoder, pooled=pooled)
    together = list(nlp.pipe([*TEXTS, "", "word " * 300]))
    assert all(np.array_equal(doc.tensor, nlp(doc.text).tensor) for doc in together)


def test_a_saved_model_and_the_cache_keep_their_precision(tiny_encoder, tmp_path):
    states = {}
    for precision in ("auto", "float32"):
        nlp = encoder_pipeline(tiny_encoder, precision=precision)
        nlp.get_pipe("encoder").initialize(list, cache=str(tmp_path / "cache"))
        states[precision] = nlp(TEXTS[0]).tensor
        nlp.to_disk(tmp_path / precision)
    assert not np.array_equal(*states.values())
    assert json.loads((tmp_path / "auto/encoder/cfg").read_text())["precision"] == "int8"
    for saved, asked, expected in (
        ("auto", "auto", "auto"),
        ("float32", "auto", "float32"),
        ("auto", "float32", "float32"),
    ):
        loaded = spacy.load(tmp_path / saved, config={"components.encoder.precision": asked})
        assert np.array_equal(loaded(TEXTS[0]).tensor, states[expected])


def test_another_kind_goes_through_torch_and_says_so(
    transformers, tiny_encoder, tmp_path, monkeypatch
):
    name = random_encoder(transformers, tiny_encoder, tmp_path / "encoder", "electra")
    nlp = encoder_pipeline(name)
    assert not isinstance(nlp.get_pipe("encoder").pretrained.backend, OnnxBackend)
    assert nlp(TEXTS[0]).tensor.any(axis=1).all()
    with pytest.raises(InputError, match="cannot run in int8"):
        encoder_pipeline(name, precision="int8")
    monkeypatch.setitem(sys.modules, "spacy_transformers", None)
    with pytest.raises(InputError, match="its type is electra.*needs torch"):
        encoder_pipeline(name)


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_file_that_git_left_as_a_pointer_is_named(tiny_encoder, tmp_path, file):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    (folder / file).write_text("version 1\noid sha256:0\nsize 90868376\n")
    with pytest.raises(InputError, match=f"{file}.*damaged or incomplete"):
        encoder_pipeline(folder)
