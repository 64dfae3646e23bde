"""Annotating one shard. A shard's files depend on its texts, their gold and the model alone."""

import gc
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..components.loading import load_model
from ..corpus.decisions import CANNOT_TELL
from ..corpus.docbins import read_docs, write_docs
from ..corpus.further_names import further_attributes
from ..corpus.records import Annotation, Record
from ..corpus.shared_texts import text_key
from ..linking.mentions import NO_LINK, Link
from ..predictors.base import Predictor
from ..predictors.pipeline import Pipeline
from ..schema import ANNOTATORS
from ..spacy_internals import remember_more_words
from ..storage.files import digest, digest_path, read_json, remove, write_bytes, write_json
from ..tasks import Task, get_task
from .gold import MODEL, Placed, annotator_of, made_by, overridden
from .gold_docs import with_gold

CONTEXT = 60
LEFT_UNLINKED, BY_RULE = "left_unlinked", "linked_by_rule"
# A model's vocabulary grows with every new form that it reads, and OCR never runs out of them.
_MOST_NEW_STRINGS = 60_000
_OF_GOLD = ("standing", "peoples_links", "further", "read", "shown_docs")
_loaded: dict[str, tuple[Language, int]] = {}


@dataclass(frozen=True, kw_only=True)
class Job:
    model: Path | Callable[[], Predictor]
    """A trained pipeline's folder, or a function that returns another predictor."""
    task: str
    passage_characters: int
    folder: Path
    gpu_id: int
    key: str
    """A digest of the model and the code, and of the questions."""
    questions: tuple[str, ...] = ()
    is_linked: bool = False
    """Whether the names are linked afterwards, which changes the Docs as well."""

    def part(self, number: int) -> Path:
        return self.folder / ".parts" / f"{number:06}.json"

    def docbin(self, number: int) -> Path:
        return self.folder / "docs" / f"{number:06}.spacy"

    def models_docbin(self, number: int) -> Path:
        """Where the model's own Docs are kept, if people's annotations or links change them."""
        return self.part(number).with_suffix(".spacy")


@dataclass(frozen=True)
class Shard:
    job: Job
    number: int
    records: list[Record]
    gold: list[list[Placed]]
    """What people have annotated in each text."""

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

    def stored(self) -> dict[str, Any] | None:
        """Return what the model found, if it has been run on these texts."""
        try:
            part: dict[str, Any] = read_json(self.job.part(self.number))
        except (FileNotFoundError, ValueError):
            return None
        return part if part["key"] == self.key and self._models_docs(part) else None

    def _models_docs(self, part: dict[str, Any]) -> Path | None:
        paths = (self.job.models_docbin(self.number), self.job.docbin(self.number))
        return next((path for path in paths if digest_path(path) == part["docbin"]), None)

    def has_its_gold(self, part: dict[str, Any]) -> bool:
        today = self._gold_digest(), digest_path(self.job.docbin(self.number))
        return (part.get("with_gold"), part.get("shown")) == today

    def _gold_digest(self) -> str:
        return digest(self.gold, self.job.is_linked)

    def put_gold(self, part: dict[str, Any]) -> None:
        """Lay people's annotations over the model's, which stay under `found` for the counts."""
        job, task = self.job, get_task(self.job.task)
        shown, kept = job.docbin(self.number), job.models_docbin(self.number)
        source, target = self._models_docs(part), kept if any(self.gold) else shown
        if source and source != target:
            write_bytes(target, source.read_bytes())
        for document in part["documents"]:
            for key in (*_OF_GOLD, "links", "found_links"):
                document.pop(key, None)
        if any(self.gold):
            write_docs(shown, self._with_gold(part["documents"], read_docs(kept, Vocab()), task))
        else:
            remove(kept)
        changes = {"with_gold": self._gold_digest(), "shown": digest_path(shown), "linker": ""}
        write_json(job.part(self.number), part | changes, plain=True)

    def _with_gold(
        self, documents: list[dict[str, Any]], docs: list[Doc], task: Task
    ) -> Iterator[Doc]:
        remaining = iter(docs)
        for record, gold, document in zip(self.records, self.gold, documents, strict=True):
            own = list(islice(remaining, document["docs"]))
            if gold:
                standing = overridden(annotations_in(document), gold, task)
                rows = [
                    (each, row)
                    for each in standing
                    for row in _annotation_rows([each], task, record.text)
                ]
                document["standing"] = [[*row, annotator_of(each)] for each, row in rows]
                if any(each.link for each in standing):
                    document["peoples_links"] = [each.link for each, _ in rows]
                further = [further_attributes(each.attributes) for each, _ in rows]
                if any(further):
                    document["further"] = further
                document["read"] = [[*x, each.unknown] for each in gold for x in each.stretches]
                size = self.job.passage_characters
                own = with_gold(own, record, annotations_in(document), gold, task, size)
                document["shown_docs"] = len(own)
            yield from own

    def run(self) -> tuple[int, float]:
        """Annotate the texts and write the files. Returns the characters and seconds it took."""
        job = self.job
        documents = [_describe(record) for record in self.records]
        task = get_task(job.task)
        if isinstance(job.model, Path):
            nlp = _model(job, job.model)
            predictor: Predictor = Pipeline(nlp, task, job.passage_characters, job.questions)
        else:
            predictor = job.model()
        started = time.monotonic()

        def annotated() -> Iterator[Doc]:
            predictions = predictor.predict(self.records)
            for record, document, found in zip(self.records, documents, predictions, strict=True):
                document["found"] = _annotation_rows(found.annotations, task, record.text)
                for doc in found.as_docs(record, task):
                    document["words"] += doc.user_data.get("book", {}).get("words", len(doc))
                    document["docs"] += 1
                    doc.user_data |= {"unchecked": True, ANNOTATORS: [MODEL]}
                    yield doc

        write_docs(job.docbin(self.number), annotated())
        part = {"key": self.key, "docbin": digest_path(job.docbin(self.number))}
        self.put_gold(part | {"documents": documents})
        return self.characters, time.monotonic() - started


def _model(job: Job, folder: Path) -> Language:
    """Return this process's copy of the model, loading it anew once its vocabulary has swollen."""
    if job.key not in _loaded or len(_loaded[job.key][0].vocab.strings) > _loaded[job.key][1]:
        _loaded.clear()
        gc.collect()
        nlp = remember_more_words(load_model(folder, gpu_id=job.gpu_id))
        # These are slow to load, and large anyway.
        heavy = {"encoder", "transformer", "qa"} & set(nlp.pipe_names)
        _loaded[job.key] = nlp, len(nlp.vocab.strings) + _MOST_NEW_STRINGS * (5 if heavy else 1)
    return _loaded[job.key][0]


def _describe(record: Record) -> dict[str, Any]:
    middle = max(0, len(record.text) // 2 - 500)
    facts = {"id": record.id, "file": record.file, "meta": record.meta}
    facts |= {"key": text_key([record.text]), "sample": record.text[middle : middle + 1000]}
    return facts | {"words": 0, "docs": 0, "found": []}


def _annotation_rows(annotations: list[Annotation], task: Task, text: str) -> list[list[Any]]:
    """List each annotation's label, start, end, words, context and score."""
    if task.level == "text":
        annotations = annotations or [Annotation("")]
        opening = text[: 4 * CONTEXT]
        return [[each.label, None, None, "", opening, _rounded(each.score)] for each in annotations]
    rows = []
    for each in annotations:
        if each.start < 0:  # a question with no answer, or a person's that is not in the text
            rows.append([each.label, None, None, each.quote or "", "", _rounded(each.score)])
        elif task.trim(each, text):
            start, end = each.start, each.end
            context = text[max(0, start - CONTEXT) : end + CONTEXT]
            rows.append([each.label, start, end, text[start:end], context, _rounded(each.score)])
    return rows


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 4)


def rows_in(document: dict[str, Any]) -> list[list[Any]]:
    """List a stored document's annotations, the people's and the model's, with who made each."""
    if "standing" in document:
        return list(document["standing"])
    return [[*row, MODEL] for row in document["found"]]


def annotations_in(document: dict[str, Any]) -> list[Annotation]:
    """Read back the annotations of a document that a shard has stored.

    A link that the linker made, and no person, has its probability as the attribute `entity_score`.
    A name that people chose to leave without a link has the attribute `LEFT_UNLINKED`.
    """
    annotations = [
        made_by(Annotation(label, *_offsets(start, end), quote=words, score=score), [annotator])
        for label, start, end, words, _, score, annotator in rows_in(document)
    ]
    for each, link in zip(annotations, document.get("peoples_links", ()), strict=False):
        if link == CANNOT_TELL:
            each.attributes[LEFT_UNLINKED] = "true"
        else:
            each.link = link
    for each, attributes in zip(annotations, document.get("further", ()), strict=False):
        each.attributes |= attributes
    for each, (link, score) in zip(annotations, document.get("links", ()), strict=False):
        if link and not each.link:
            each.link = link
            # Only a person's rule, that these words always name the entry, is certain.
            each.attributes |= {"entity_score": str(score)} if score < 1 else {BY_RULE: "true"}
        elif link:  # a person's, which the linker has followed to its entry of today
            each.link = link
    return annotations


def models_links(document: dict[str, Any]) -> list[Link]:
    """List the linker's own links for the rows under `found`, in which no person has a part."""
    if "found_links" not in document:
        return [NO_LINK] * len(document["found"])
    return [Link(*link) for link in document["found_links"]]


def _offsets(start: int | None, end: int | None) -> tuple[int, int]:
    return (-1, -1) if start is None or end is None else (start, end)
