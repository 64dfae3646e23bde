"""Thinc models: a scorer for every span, a network on a frozen encoder, and a regression head."""

from collections.abc import Callable
from typing import Any

from spacy.ml.featureextractor import FeatureExtractor
from spacy.tokens import Doc
from thinc.api import (
    Dropout,
    HashEmbed,
    LayerNorm,
    Linear,
    Model,
    Relu,
    chain,
    concatenate,
    glorot_uniform_init,
    list2array,
    list2ragged,
    reduce_mean,
    residual,
    with_array,
)
from thinc.types import Floats2d

Tok2Vec = Model[list[Doc], list[Floats2d]]
Layer = Any  # Thinc's array types cannot follow code that is written for numpy and cupy alike
Forward = tuple[Any, Callable[[Any], Any]]

_SPELLING_ROWS = {"SHAPE": 500, "PREFIX": 250, "SUFFIX": 1000}
_SPELLING_WIDTH = 32
_WORD_FLAGS: list[Any] = ["IS_TITLE", "IS_UPPER", "IS_LOWER", "IS_DIGIT", "IS_PUNCT", "IS_SPACE"]


def span_scorer(
    tok2vec: Tok2Vec, hidden_width: int = 48, boost: float = 1.0, members: int = 1
) -> Layer:
    """Build a model that scores every span, as logits by class, width and first token.

    The Docs are laid end to end. A span is the sum of a vector each for its first token, last
    token and width, which is far cheaper than pooling its tokens. `boost` multiplies this head's
    learning rate, for use on a pretrained encoder that must move slowly.

    Several `members` are copies of the whole network, each with a random start and a loss of its
    own. Their logits are stacked along a first axis.
    """
    if members > 1:
        copies = [span_scorer(tok2vec.copy(), hidden_width, boost) for _ in range(members)]
        return Model("members", _members_forward, init=_init_layers, layers=copies)
    head: Layer = Model(
        "span_logits",
        _span_forward,
        init=_span_init,
        dims={"nI": None, "nO": None, "nW": None, "nH": hidden_width},
        params={"ends": None, "widths": None, "output": None, "bias": None},
        attrs={"boost": boost},
    )
    model: Layer = chain(tok2vec, list2array(), head)
    model.set_ref("head", head)
    model.set_ref("tok2vec", tok2vec)
    return model


def _init_layers(model: Layer, X: Any = None, Y: Any = None) -> None:
    for layer in model.layers:
        layer.initialize(X=X)


def _members_forward(model: Layer, docs: list[Doc], is_train: bool) -> Forward:
    logits, backprops = zip(*(member(docs, is_train) for member in model.layers), strict=True)

    def backprop(d_logits: Any) -> list[Doc]:
        for backprop_member, d_member in zip(backprops, d_logits, strict=True):
            backprop_member(d_member)
        return []

    return model.ops.xp.stack(logits), backprop


def span_heads(model: Layer) -> list[Layer]:
    """List the last layer of each member of a span scorer."""
    members = model.layers if model.name == "members" else [model]
    return [member.get_ref("head") for member in members]


def _span_init(model: Layer, X: Any = None, Y: Any = None) -> None:
    if X is not None:
        model.set_dim("nI", X.shape[1])
    inputs, hidden, classes, widths = (model.get_dim(name) for name in ("nI", "nH", "nO", "nW"))
    bias = model.ops.alloc2f(classes, 1)
    bias[0] = 5  # nearly every span is none, so start from there
    params = {
        "ends": glorot_uniform_init(model.ops, (2 * hidden, inputs)),
        "widths": model.ops.alloc3f(widths, 1, hidden),
        "output": glorot_uniform_init(model.ops, (classes, hidden)) / 4,
        "bias": bias,
    }
    for name, value in params.items():
        model.set_param(name, model.ops.asarray(value / model.attrs["boost"], dtype="float32"))


def _span_forward(model: Layer, tokens: Any, is_train: bool) -> Forward:
    xp, boost = model.ops.xp, model.attrs["boost"]
    ends, widths, output, bias = (
        model.get_param(name) * boost for name in ("ends", "widths", "output", "bias")
    )
    count, size = len(tokens), output.shape[1]
    projected = tokens @ ends.T
    first = xp.ascontiguousarray(projected[:, :size])
    last = xp.pad(projected[:, size:], ((0, len(widths)), (0, 0)))
    hidden = xp.empty((len(widths), count, size), dtype="float32")
    for width, rows in enumerate(hidden):
        xp.add(first, last[width : width + count], out=rows)
        rows += widths[width]
        xp.maximum(rows, 0, out=rows)
    logits = output @ hidden.reshape(-1, size).T + bias

    def backprop(d_logits: Any) -> Any:
        # Most spans are plainly none and have no gradient to speak of.
        d_logits = d_logits.reshape(len(output), -1)
        live = xp.flatnonzero(xp.abs(d_logits).max(axis=0) > 1e-5)
        d_live, active = d_logits[:, live], hidden.reshape(-1, size)[live]
        d_hidden = (d_live.T @ output) * (active > 0)
        width, start = xp.divmod(live, count)
        d_first, d_last, d_widths = (
            model.ops.alloc2f(n, size) for n in (count, len(last), len(widths))
        )
        for total, index in ((d_first, start), (d_last, start + width), (d_widths, width)):
            model.ops.scatter_add(total, index.astype("int32"), d_hidden)
        d_projected = xp.hstack([d_first, d_last[:count]])
        model.inc_grad("bias", d_live.sum(axis=1, keepdims=True) * boost)
        model.inc_grad("output", d_live @ active * boost)
        model.inc_grad("widths", d_widths[:, None] * boost)
        model.inc_grad("ends", d_projected.T @ tokens * boost)
        return d_projected @ ends

    return logits.reshape(len(output), len(widths), count), backprop


def frozen_tok2vec(
    input_width: int, width: int = 192, depth: int = 3, spelling: bool = False
) -> Tok2Vec:
    """Build a projection of `doc.tensor`, followed by residual convolutions of growing dilation.

    With `spelling`, each word's shape, first letter and last three are added to the projection.
    """
    projection: Layer = Model(
        "project_states",
        _project_forward,
        init=_project_init,
        dims={"nI": input_width, "nO": width},
        params={"W": None, "flags": None},
    )
    if spelling:
        projection = _summed(projection, _spelling(width))
    dilations = [2 ** (level % 3) for level in range(depth)]
    blocks = [
        residual(chain(LayerNorm(width), _neighbours(each), Relu(width, 3 * width), Dropout()))
        for each in dilations
    ]
    encode: Layer = chain(Dropout(), *blocks, LayerNorm(width))
    model: Tok2Vec = chain(projection, with_array(encode, pad=sum(dilations)))
    model.set_dim("nO", width, force=True)
    return model


def _spelling(width: int) -> Layer:
    tables: list[Layer] = [
        HashEmbed(_SPELLING_WIDTH, rows, column=column, seed=column, dropout=0.0)
        for column, rows in enumerate(_SPELLING_ROWS.values())
    ]
    embed: Layer = chain(concatenate(*tables), Linear(width, len(tables) * _SPELLING_WIDTH))
    return chain(FeatureExtractor(list(_SPELLING_ROWS)), with_array(embed))


def _summed(*layers: Layer) -> Layer:
    """Build a layer that adds up, Doc by Doc, what `layers` make of the Docs."""

    def forward(model: Layer, docs: list[Doc], is_train: bool) -> Forward:
        outputs, backprops = zip(*(layer(docs, is_train) for layer in model.layers), strict=True)

        def backprop(d_sums: list[Any]) -> list[Doc]:
            for backprop_layer in backprops:
                backprop_layer(d_sums)
            return []

        return [sum(parts) for parts in zip(*outputs, strict=True)], backprop

    return Model("summed", forward, init=_init_layers, layers=list(layers))


def _project_init(model: Layer, X: Any = None, Y: Any = None) -> None:
    width = model.get_dim("nO")
    model.set_param("W", glorot_uniform_init(model.ops, (width, model.get_dim("nI"))) / 2)
    model.set_param("flags", glorot_uniform_init(model.ops, (width, len(_WORD_FLAGS))))


def _project_forward(model: Layer, docs: list[Doc], is_train: bool) -> Forward:
    ops, width = model.ops, model.get_dim("nI")
    if is_train and any(len(doc) and not doc.tensor.size for doc in docs):
        raise ValueError("Put the encoder in [training] annotating_components.")
    # Thinc infers shapes from Docs that no pipe has seen.
    tensors = [
        ops.asarray(doc.tensor) if doc.tensor.size else ops.alloc2f(len(doc), width) for doc in docs
    ]
    states = ops.xp.concatenate(tensors, dtype="float32")
    # Uncased encoders cannot see capitals. The factor lets six flags count beside the states.
    marks = [ops.asarray(doc.to_array(_WORD_FLAGS)) for doc in docs]
    flags = 4 * ops.xp.concatenate(marks).astype("float32")
    projected = states @ model.get_param("W").T + flags @ model.get_param("flags").T

    def backprop(d_outputs: list[Any]) -> list[Doc]:
        d_projected = ops.xp.concatenate(d_outputs)
        model.inc_grad("W", d_projected.T @ states)
        model.inc_grad("flags", d_projected.T @ flags)
        return []

    return ops.unflatten(projected, ops.asarray1i([len(doc) for doc in docs])), backprop


def _neighbours(dilation: int) -> Layer:
    """Build a layer that sets each row between the rows `dilation` before and after it."""

    def forward(model: Layer, rows: Any, is_train: bool) -> Forward:
        xp, (count, width) = model.ops.xp, rows.shape
        padded = xp.pad(rows, ((dilation, dilation), (0, 0)))

        def backprop(d_joined: Any) -> Any:
            d_rows = d_joined[:, width : 2 * width].copy()
            d_rows[:-dilation] += d_joined[dilation:, :width]
            d_rows[dilation:] += d_joined[:-dilation, 2 * width :]
            return d_rows

        return xp.hstack([padded[:count], rows, padded[2 * dilation :]]), backprop

    return Model("neighbours", forward)


def regressor(tok2vec: Tok2Vec) -> Layer:
    model: Layer = chain(tok2vec, list2ragged(), reduce_mean(), Linear(nO=1))
    model.set_ref("tok2vec", tok2vec)
    return model


def default_model(architecture: str) -> dict[str, Any]:
    """Return the config of one of our heads on spaCy's small convolutional network."""
    tok2vec = {
        "@architectures": "spacy.HashEmbedCNN.v2",
        "width": 96,
        "depth": 4,
        "embed_size": 2000,
        "window_size": 1,
        "maxout_pieces": 3,
        "subword_features": True,
        "pretrained_vectors": None,
    }
    return {"@architectures": architecture, "tok2vec": tok2vec}
