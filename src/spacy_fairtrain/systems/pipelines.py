"""Running a spaCy pipeline over the gold texts, as one system among others."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from ..components.loading import predict
from ..components.paratext import own_text
from ..corpus.records import Annotation, Record
from ..corpus.settings import Reading
from ..cutting import cut_text
from ..errors import InputError
from ..tasks import Task


def is_hugging_face(model: str) -> bool:
    """Tell a Hugging Face model's folder, or its name on the hub, from a spaCy pipeline."""
    folder = Path(model)
    if folder.exists():
        return (folder / "config.json").is_file() and not (folder / "config.cfg").is_file()
    if "@" in model:  # only a model on the hub has a revision
        return bool(re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", model.partition("@")[0].strip()))
    is_in_a_folder_here = folder.parent.is_dir()
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model)) and not is_in_a_folder_here


def annotations_of(doc: Doc, task: Task) -> list[Annotation]:
    """List a Doc's predictions, and for classes the probability of every one."""
    if task.level != "text":
        return task.annotations(doc)
    if task.numeric:
        return [Annotation(repr(each.score)) for each in task.annotations(doc)]
    return [Annotation(label, score=float(score)) for label, score in doc.cats.items()]


def run_pipeline(nlp: Language, gold: Sequence[Record], task: Task) -> list[list[Annotation]]:
    """Return the predictions for each gold record."""
    usual = Reading.model_fields["passage_characters"].default
    trained = nlp.meta.get("fairtrain", {})
    size = trained.get("passage_characters") or usual
    leaves_out = trained.get("paratext") == "leave_out"
    passages = [
        (position, start, end)
        for position, record in enumerate(gold)
        for start, end in _passages(record, task, size, leaves_out=leaves_out)
    ]
    texts = ((gold[n].text[start:end], _data(gold[n], start)) for n, start, end in passages)
    docs = tqdm(predict(nlp, texts), "Predicting", len(passages), disable=None, leave=False)
    found: list[list[Annotation]] = [[] for _ in gold]
    for doc, (position, start, _) in zip(docs, passages, strict=True):
        for each in annotations_of(doc, task):
            shift = start if each.start >= 0 else 0
            found[position].append(replace(each, start=each.start + shift, end=each.end + shift))
    if not any(found):
        raise InputError(
            f"The pipeline predicts nothing for the task {task.name}.",
            "Check the task. For spancat, --spans-key names the model's span group.",
        )
    return found


def _passages(
    record: Record, task: Task, size: int, *, leaves_out: bool
) -> Iterator[tuple[int, int]]:
    """Find what `annotate` would give the model. `leaves_out` is about the paratext."""
    if not task.keeps_texts_whole:
        return cut_text(record.text, size, (), record.sentence_starts)
    is_bare = not leaves_out or record.is_body_alone
    return iter([(0, len(record.text)) if is_bare else own_text(record.text)])


def _data(record: Record, offset: int) -> dict[str, Any]:
    data = {"id": record.id, "offset": offset, "meta": dict(record.meta)}
    return data | {"questions": [record.question]} if record.question else data
