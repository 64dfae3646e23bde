"""The component that links a pipeline's names to the entries of a register."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import load_config

from ..errors import InputError
from ..linking.docs import LINK_SCORES, link_docs
from ..schema import span_key
from ..storage.files import check_version, digest, digest_path, read_json, write_bytes

if TYPE_CHECKING:
    from ..linking.linker import Linker

FACTORY, NAME = "fairtrain_linker", "linker"
FILE = "linker.json"


@Language.factory(FACTORY, assigns=["token.ent_kb_id"])
def make_linker(nlp: Language, name: str) -> "LinkerPipe":
    Span.set_extension("link_score", getter=_link_score, force=True)
    return LinkerPipe(name)


def _link_score(span: Span) -> float | None:
    score: float | None = span.doc.user_data.get(LINK_SCORES, {}).get(span_key(span))
    return score


class LinkerPipe:
    """Sets `kb_id` on entities and spans. It takes each Doc for a whole document."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._linker: Linker | None = None
        self._saved = b""

    @property
    def linker(self) -> "Linker":
        """The linker, which is only built once it is needed."""
        from ..linking.linker import Linker

        if self._linker is None:
            if not self._saved:
                remedy = "Take it from a model that `train` made with a register."
                raise InputError(f"The component {self.name!r} has no register.", remedy)
            data = json.loads(self._saved)
            check_version(data, self.name)
            self._linker = Linker.from_json(data)
        return self._linker

    @linker.setter
    def linker(self, linker: "Linker") -> None:
        self._linker, self._saved = linker, b""

    def __call__(self, doc: Doc) -> Doc:
        link_docs(self.linker, [doc])
        return doc

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return self._saved or json.dumps(self.linker.to_json()).encode()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self._linker, self._saved = None, data
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_bytes(Path(path) / FILE, self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self.from_bytes((Path(path) / FILE).read_bytes())


def linker_pipes(nlp: Language) -> list[str]:
    return [name for name, pipe in nlp.components if isinstance(pipe, LinkerPipe)]


def linker_of(nlp: Language) -> "Linker | None":
    return next((pipe.linker for _, pipe in nlp.components if isinstance(pipe, LinkerPipe)), None)


def recogniser_digest(model: Path) -> str:
    """Digest a saved model without its linker, and without the data that it says it was made of."""
    config, meta = load_config(model / "config.cfg"), read_json(model / "meta.json")
    config["components"].pop(NAME, None)
    config["nlp"]["pipeline"] = [name for name in config["nlp"]["pipeline"] if name != NAME]
    reading = {key: value for key, value in meta.get("fairtrain", {}).items() if key != "data"}
    described = (NAME, "config.cfg", "meta.json")
    parts = [(x.name, digest_path(x)) for x in sorted(model.iterdir()) if x.name not in described]
    return digest(json.dumps(config, sort_keys=True), reading, parts)


def read_linker(model: Path) -> "Linker | None":
    """Read a saved model's linker, without loading the rest."""
    from ..linking.linker import Linker

    path = model / NAME / FILE
    return Linker.from_json(read_json(path)) if path.exists() else None
