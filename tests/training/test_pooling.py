"""A sentence encoder's embedding, against the formulas of sentence-transformers."""

import json

import numpy as np
import pytest
import spacy
from safetensors.numpy import save
from tiny_hub import WIDTH, encoder_files, write_files

from spacy_fairtrain import InputError
from spacy_fairtrain.encoders.onnx_backend import OnnxBackend
from spacy_fairtrain.encoders.tokenizer import build_tokenizer

TEXT = "Some Words."
MEAN = {"pooling_mode_mean_tokens": True}


def sentence_encoder(folder, kinds, pooling=MEAN, files=()):
    modules = [
        {
            "idx": n,
            "name": str(n),
            "path": kind * bool(n),
            "type": f"sentence_transformers.models.{kind}",
        }
        for n, kind in enumerate(["Transformer", *kinds])
    ]
    own = {"modules.json": modules, "tokenizer_config.json": {"do_lower_case": False}}
    own["Pooling/config.json"] = {"word_embedding_dimension": WIDTH, **pooling}
    return write_files(folder, encoder_files() | own | dict(files))


def pipeline(name):
    nlp = spacy.blank("xx")
    config = {"encoder": name, "pooled": True, "precision": "float32"}
    nlp.add_pipe("fairtrain_encoder", "encoder", config=config)
    nlp.initialize()
    return nlp


def last_states(name, text=TEXT):
    return OnnxBackend(name, [1], precision="float32").graph(
        build_tokenizer(name).encode(text).ids
    )[0]


@pytest.mark.parametrize(
    ("pooling", "formula"),
    [
        ({"pooling_mode_cls_token": True}, lambda rows: rows[0]),
        ({"pooling_mode_mean_sqrt_len_tokens": True}, lambda rows: rows.sum(0) / 12**0.5),
        ({"pooling_mode": "weightedmean"}, lambda rows: np.arange(1, 13) @ rows / 78),
        (MEAN | {"pooling_mode_max_tokens": True}, lambda rows: [*rows.max(0), *rows.mean(0)]),
        ({"pooling_mode": ["lasttoken", "cls"]}, lambda rows: [*rows[-1], *rows[0]]),
    ],
)
def test_a_text_is_pooled_as_its_encoder_specifies(tmp_path, pooling, formula):
    name = sentence_encoder(tmp_path, ["Pooling"], pooling)
    np.testing.assert_allclose(
        pipeline(name)(TEXT).tensor[0], formula(last_states(name)), atol=1e-5
    )


def test_a_dense_layer_a_prompt_and_small_letters_are_applied_and_saved(tmp_path):
    rng = np.random.default_rng(0)
    weight, bias = (rng.normal(0, 0.3, shape).astype("float32") for shape in [(5, WIDTH), 5])
    files = {
        "Dense/config.json": {"in_features": WIDTH, "out_features": 5},
        "Dense/model.safetensors": save({"linear.weight": weight, "linear.bias": bias}),
        "sentence_bert_config.json": {"do_lower_case": True},
        "config_sentence_transformers.json": {"prompts": {"q": "Q. "}, "default_prompt_name": "q"},
    }
    name = sentence_encoder(tmp_path / "encoder", ["Pooling", "Dense", "Normalize"], files=files)
    expected = np.tanh(weight @ last_states(name, "q. some words.").mean(0) + bias)
    pipeline(name).to_disk(tmp_path / "saved")
    found = spacy.load(tmp_path / "saved")(TEXT).tensor[0]
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-5)


def test_a_model_of_format_2_goes_on_taking_the_mean_that_it_was_trained_on(tmp_path):
    name = sentence_encoder(tmp_path / "encoder", ["Pooling"], {"pooling_mode": "weightedmean"})
    pipeline(name).to_disk(tmp_path / "saved")
    cfg = json.loads((tmp_path / "saved/encoder/cfg").read_bytes())
    sentence = {"pooling": "weightedmean", "normalize": False, "window": 256}
    write_files(tmp_path, {"saved/encoder/cfg": cfg | {"format_version": 2, "sentence": sentence}})
    found = spacy.load(tmp_path / "saved")(TEXT).tensor[0]
    np.testing.assert_allclose(found, last_states(name).mean(0), atol=1e-5)


@pytest.mark.parametrize(
    ("kinds", "files", "message"),
    [
        (["Pooling", "LayerNorm"], {}, "a module LayerNorm"),
        (["WeightedLayerPooling", "Pooling"], {}, "a module WeightedLayerPooling"),
        (["Pooling"], {"Pooling/config.json": {"pooling_mode": "median"}}, "pooling 'median'"),
        (["Pooling", "Dense"], {"Dense/config.json": {"activation_function": "a.Mish"}}, "Mish"),
        (["Pooling", "Dense"], {}, "neither Dense/model.safetensors"),
    ],
)
def test_a_step_that_is_not_computed_is_refused(tmp_path, kinds, files, message):
    with pytest.raises(InputError, match=message):
        pipeline(sentence_encoder(tmp_path, kinds, files=files))


@pytest.mark.slow
def test_a_real_encoder_with_a_dense_layer_agrees_with_torch():
    transformers = pytest.importorskip("transformers")
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    name = "sentence-transformers/distiluse-base-multilingual-cased-v2"
    inputs = transformers.AutoTokenizer.from_pretrained(name)(TEXT, return_tensors="pt")
    rows = transformers.AutoModel.from_pretrained(name)(inputs["input_ids"]).last_hidden_state[0]
    dense = load_file(hf_hub_download(name, "2_Dense/model.safetensors"))
    expected = (dense["linear.weight"] @ rows.mean(0) + dense["linear.bias"]).tanh().detach()
    np.testing.assert_allclose(pipeline(name)(TEXT).tensor[0], expected, atol=1e-5)
