"""Which pretrained model a pipeline was built on."""

from spacy.language import Language

from .encoder import FrozenEncoder
from .qa import Reader


def pretrained_source(nlp: Language) -> dict[str, str]:
    """Return the `encoder` and its `encoder_revision`, if it came from Hugging Face."""
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, FrozenEncoder | Reader):
            recorded = pipe.cfg
        else:
            recorded = getattr(getattr(pipe, "model", None), "attrs", {})
        if source := recorded.get("source"):
            name, _, commit = source.partition("@")
            return {"encoder": name, "encoder_revision": commit}
    return {}
