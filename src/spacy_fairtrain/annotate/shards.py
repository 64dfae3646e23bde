"""Annotating one shard. A shard's two files depend on its texts and the model alone."""

import gc
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..components.loading import load_model
from ..corpus.docbins import write_docs
from ..corpus.records import Annotation, Record
from ..corpus.shared_texts import text_key
from ..predictors.pipeline import Pipeline
from ..spacy_internals import remember_more_words
from ..storage.files import digest, digest_path, read_json, write_json
from ..tasks import Task, get_task

CONTEXT = 60
# A model's vocabulary grows with every new form that it reads, and OCR never runs out of them.
_MOST_NEW_STRINGS = 60_000
_loaded: dict[str, tuple[Language, int]] = {}


@dataclass(frozen=True, kw_only=True)
class Job:
    model: Path
    task: str
    passage_characters: int
    folder: Path
    gpu_id: int
    key: str
    """A digest of the model and the code, and of the questions."""
    questions: tuple[str, ...] = ()

    def part(self, number: int) -> Path:
        return self.folder / ".parts" / f"{number:06}.json"

    def docbin(self, number: int) -> Path:
        return self.folder / "docs" / f"{number:06}.spacy"


@dataclass(frozen=True)
class Shard:
    job: Job
    number: int
    records: list[Record]

    @property
    def key(self) -> str:
        texts = [
            (record.id, record.file, record.text, record.meta, record.sentence_starts)
            for record in self.records
        ]
        return digest(self.job.key, self.job.task, self.job.passage_characters, texts)

    @property
    def characters(self) -> int:
        return sum(len(record.text) for record in self.records)

    def finished(self) -> bool:
        try:
            part = read_json(self.job.part(self.number))
        except (FileNotFoundError, ValueError):
            return False
        return bool(
            part["key"] == self.key and part["docbin"] == digest_path(self.job.docbin(self.number))
        )

    def run(self) -> tuple[int, float]:
        """Annotate the texts and write both files. Returns the characters and seconds it took."""
        job = self.job
        documents = [_describe(record) for record in self.records]
        task = get_task(job.task)
        predictor = Pipeline(_model(job), task, job.passage_characters, job.questions)
        started = time.monotonic()

        def annotated() -> Iterator[Doc]:
            predictions = predictor.predict(self.records)
            for record, document, found in zip(self.records, documents, predictions, strict=True):
                document["found"] = _annotation_rows(found.annotations, task, record.text)
                for doc in found.as_docs(record, task):
                    document["words"] += doc.user_data.get("book", {}).get("words", len(doc))
                    doc.user_data["unchecked"] = True
                    yield doc

        write_docs(job.docbin(self.number), annotated())
        part = {"key": self.key, "docbin": digest_path(job.docbin(self.number))}
        write_json(job.part(self.number), part | {"documents": documents}, plain=True)
        return self.characters, time.monotonic() - started


def _model(job: Job) -> Language:
    """Return this process's copy of the model, loading it anew once its vocabulary has swollen."""
    if job.key not in _loaded or len(_loaded[job.key][0].vocab.strings) > _loaded[job.key][1]:
        _loaded.clear()
        gc.collect()
        nlp = remember_more_words(load_model(job.model, gpu_id=job.gpu_id))
        # These are slow to load, and large anyway.
        heavy = {"encoder", "transformer", "qa"} & set(nlp.pipe_names)
        _loaded[job.key] = nlp, len(nlp.vocab.strings) + _MOST_NEW_STRINGS * (5 if heavy else 1)
    return _loaded[job.key][0]


def _describe(record: Record) -> dict[str, Any]:
    middle = max(0, len(record.text) // 2 - 500)
    facts = {"id": record.id, "file": record.file, "meta": record.meta}
    facts |= {"key": text_key([record.text]), "sample": record.text[middle : middle + 1000]}
    return facts | {"words": 0, "found": []}


def _annotation_rows(annotations: list[Annotation], task: Task, text: str) -> list[list[Any]]:
    """List each annotation's label, start, end, words, context and score."""
    if task.level == "text":
        annotations = annotations or [Annotation("")]
        opening = text[: 4 * CONTEXT]
        return [[each.label, None, None, "", opening, _rounded(each.score)] for each in annotations]
    rows = []
    for each in annotations:
        if each.start < 0:  # a question with no answer
            rows.append([each.label, None, None, "", "", _rounded(each.score)])
        elif task.trim(each, text):
            start, end = each.start, each.end
            context = text[max(0, start - CONTEXT) : end + CONTEXT]
            rows.append([each.label, start, end, text[start:end], context, _rounded(each.score)])
    return rows


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 4)


def annotations_in(document: dict[str, Any]) -> list[Annotation]:
    """Read back the annotations of a document that a shard has stored."""
    return [
        Annotation(label, start, end, quote=words, score=score)
        for label, start, end, words, _, score in document["found"]
    ]
