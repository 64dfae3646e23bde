"""Telling when a model needs only a new linker, which takes seconds, and no new recogniser."""

import hashlib
from functools import cached_property
from pathlib import Path

from spacy.vocab import Vocab

from ..components.linker import recogniser_digest
from ..config.corpus_file import CorpusFile
from ..corpus.decisions import decisions_of
from ..corpus.docbins import read_docs
from ..corpus.registers import register_files
from ..storage.files import digest, digest_path, read_json, write_json
from ..tasks.spans import Spans
from .recipe import Recipe

MARK = ".trained-parts.json"
_IDS_OF_CORRESPONDENTS = ("sender_id", "recipient_id")


def linker_inputs(corpus: CorpusFile) -> list[object]:
    """Describe what decides the linker, beside the sets. Without a register that is nothing."""
    own = decisions_of(corpus).fingerprint()
    for file in (file for path in corpus.register_files for file in register_files(path)):
        with file.open() as stream:
            own.append((file.name, hashlib.sha256(stream.read()).hexdigest()))
    return [*own, corpus.person_labels] if own else []


class TrainedParts:
    """What a model was made of: with its links, and without."""

    def __init__(self, recipe: Recipe, data: Path, output: Path, *, is_kept: bool) -> None:
        """Without `is_kept`, nothing is noted, and the model is always trained anew."""
        self._recipe, self._output = recipe, output
        self._sets = [data / "train.spacy", data / "dev.spacy"]
        self._counts = is_kept and isinstance(recipe.corpus.task_kind, Spans)

    def only_links_changed(self) -> bool:
        if not self._counts:
            return False
        try:
            noted = read_json(self._output / MARK)
            is_intact = noted["results"] == self._results()
        except (OSError, ValueError):
            return False
        return bool(
            is_intact and noted["links"] != self._links and noted["spans"] == self._without_links
        )

    def note(self) -> None:
        if self._counts:
            parts = {"links": self._links, "spans": self._without_links}
            write_json(self._output / MARK, parts | {"results": self._results()})

    def _results(self) -> str:
        files = (self._output / name for name in ("training.json", "config.cfg", "log.jsonl"))
        return digest(recogniser_digest(self._output / "model-best"), *map(digest_path, files))

    @cached_property
    def _links(self) -> str:
        return digest(linker_inputs(self._recipe.corpus), *map(digest_path, self._sets))

    @cached_property
    def _without_links(self) -> str:
        task, vocab, sets = self._recipe.corpus.task_kind, Vocab(), []
        for path in self._sets:
            docs = []
            for doc in read_docs(path, vocab):
                data = {key: x for key, x in doc.user_data.items() if key != "span_attributes"}
                meta = data.pop("meta", {})
                data["meta"] = {k: x for k, x in meta.items() if k not in _IDS_OF_CORRESPONDENTS}
                tokens = doc.to_array(["ORTH", "SPACY", "ENT_IOB"]).tobytes().hex()
                docs.append(digest(tokens, [x.key for x in task.annotations(doc)], repr(data)))
            sets.append(docs)
        return digest(self._recipe.fingerprint(), self._recipe.code(), sets)
