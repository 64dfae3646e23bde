"""A Hugging Face token classifier as an entity recogniser, without torch."""

from collections.abc import Iterator, Sequence

from ..corpus.records import Record
from ..encoders.checkpoint import read_config, read_weights
from ..encoders.hub import shown
from ..encoders.onnx_backend import why_torch_is_needed
from ..encoders.pooling import WINDOW
from ..encoders.pretrained import Pretrained
from ..errors import InputError, listing
from ..tasks import Task
from .base import Prediction, Predictor
from .hugging_face import HuggingFace
from .word_tags import tag_words

_HEAD = ("classifier.weight", "classifier.bias")


def tags_of(name: str) -> list[str]:
    """List a model's tags from its config alone, and refuse one that tags no words."""
    config = read_config(name)
    kinds = config.get("architectures") or []
    if "id2label" not in config or (kinds and "TokenClassification" not in str(kinds)):
        raise _finds_no_names(name, f"it is a {listing(kinds or ['plain encoder'], quote=str)}")
    return [tag for _, tag in sorted(config["id2label"].items(), key=lambda item: int(item[0]))]


def _finds_no_names(name: str, sign: str) -> InputError:
    return InputError(
        f"The model {shown(name)} was not trained to find names: {sign}.",
        "Choose a model for token classification.",
    )


def token_classifier(name: str, task: Task) -> Predictor:
    """Load a model on ONNX Runtime or, if it is of another architecture, through torch."""
    return HuggingFace(name, task) if why_torch_is_needed(name) else _TokenClassifier(name, task)


class _TokenClassifier:
    """Its head is one matrix on the encoder's last layer."""

    def __init__(self, name: str, task: Task) -> None:
        self.task, self.tags = task, tags_of(name)
        head = read_weights(name, only=_HEAD)
        if len(head) < len(_HEAD):
            raise _finds_no_names(name, "it lacks the weights of a classifier")
        self.matrix, self.bias = (head[part].astype("float32") for part in _HEAD)
        self.encoder = Pretrained(name, pooled=True, precision="auto", device="cpu")

    def predict(self, texts: Sequence[Record]) -> Iterator[Prediction]:
        states = self.encoder.run([each.text for each in texts], WINDOW, WINDOW // 8)
        windows = (
            (window.text, window.offsets, last @ self.matrix.T + self.bias)
            for window, (last,) in states
        )
        return tag_words(texts, windows, self.tags, as_entities=True)
