"""The component that links a pipeline's names to the entries of a register."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc, Span

from ..errors import InputError
from ..linking.docs import LINK_SCORES, link_docs
from ..schema import span_key
from ..storage.files import read_json, write_json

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
            self._linker = Linker.from_json(srsly.json_loads(self._saved))
        return self._linker

    @linker.setter
    def linker(self, linker: "Linker") -> None:
        self._linker, self._saved = linker, b""

    def __call__(self, doc: Doc) -> Doc:
        link_docs(self.linker, [doc])
        return doc

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return self._saved or bytes(srsly.json_dumps(self.linker.to_json()), "utf-8")

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self._linker, self._saved = None, data
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_json(Path(path) / FILE, self.linker.to_json(), plain=True)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self.from_bytes((Path(path) / FILE).read_bytes())


def linker_pipes(nlp: Language) -> list[str]:
    return [name for name, pipe in nlp.components if isinstance(pipe, LinkerPipe)]


def linker_of(nlp: Language) -> "Linker | None":
    return next((pipe.linker for _, pipe in nlp.components if isinstance(pipe, LinkerPipe)), None)


def read_linker(model: Path) -> "Linker | None":
    """Read a saved model's linker, without loading the rest."""
    from ..linking.linker import Linker

    path = model / NAME / FILE
    return Linker.from_json(read_json(path)) if path.exists() else None
