"""Writing a round's folder: the tasks, the interface, the sheet and what to do with them."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from lxml import etree

from ..config.corpus_file import CorpusFile
from ..corpus.codebook import Entry, read_codebook
from ..corpus.readers.labelstudio import MODEL_VERSION
from ..display.console import paragraph
from ..errors import InputError
from ..fields.values import tidy
from ..storage.files import remove, write_bytes, write_csv, write_json, write_text
from ..tasks import Task
from ..tasks.annotations import Annotation
from .entries import Passage, Round
from .importing import MANIFEST
from .sheets import NO_LABEL
from .store import Store

TASKS = "batch.json"
SHEET = "batch.csv"
FINDINGS = "review.csv"
# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#D55E00", "#0072B2", "#F0E442")
_LONGEST_CELL = 30_000
"""Excel holds 32,767 characters in a cell."""


Suggestions = Mapping[str, Sequence[Annotation]]
"""By the id of their passage."""


def next_number(store: Store) -> int:
    """Return the number for a new batch, whose folder is free."""
    number = max((each.number for each in store.live_rounds), default=0) + 1
    return next(free for free in count(number) if not (store.folder / f"{free:02}").exists())


def write_batch(
    batch: Round,
    suggestions: Suggestions,
    corpus: CorpusFile,
    store: Store,
    command: str,
    write_more: Callable[[Path], None] = lambda folder: None,
) -> tuple[Path, list[str]]:
    """Write a round whole or not at all. Returns its folder, and the steps of its README.txt."""
    task, folder = corpus.task_kind, store.folder / f"{batch.number:02}"
    scratch = folder.with_name(f".{folder.name}.partial")
    remove(scratch)
    codebook = read_codebook(corpus)
    steps = _instructions(folder, task, batch.labels, command, is_review=batch.design is None)
    shown = {each.id: [mark.as_annotation() for mark in each.present] for each in batch.passages}
    shown |= {name: list(annotations) for name, annotations in suggestions.items()}
    try:
        tasks = [_label_studio_task(each, shown[each.id], task) for each in batch.passages]
        write_text(scratch / TASKS, json.dumps(tasks, ensure_ascii=False, indent=1) + "\n")
        write_bytes(scratch / "labeling.xml", _interface(task, batch.labels, codebook))
        write_text(
            scratch / "README.txt", "\n\n".join([numbered(steps), *_described(codebook)]) + "\n"
        )
        if task.has_classes:
            _write_sheet(scratch / SHEET, batch.passages, shown)
        write_json(scratch / MANIFEST, batch.model_dump(mode="json"))
        write_more(scratch)
        store.add_round(batch, corpus)
        scratch.rename(folder)
    finally:
        remove(scratch)
    return folder, steps


def numbered(steps: Sequence[str]) -> str:
    return "\n".join(paragraph(step, f"{number}. ") for number, step in enumerate(steps, 1))


def _label_studio_task(
    passage: Passage, suggestions: Sequence[Annotation], task: Task
) -> dict[str, object]:
    data = {"text": passage.text, "passage": passage.id, "document": passage.document}
    entry: dict[str, object] = {"data": data | {"note": passage.note}}
    if suggestions:
        quoted = [replace(a, quote=passage.text[a.start : a.end]) for a in suggestions]
        results = [
            {"id": f"s{number}", "from_name": "label", "to_name": "text", **result}
            for number, result in enumerate(task.label_studio_results(quoted))
        ]
        entry["predictions"] = [{"model_version": MODEL_VERSION, "result": results}]
    return entry


def _described(codebook: Mapping[str, Entry]) -> Iterator[str]:
    for label, entry in codebook.items():
        examples = [f"For example: {'; '.join(entry.examples)}"] if entry.examples else []
        yield paragraph(" ".join([f"{label}:", entry.description, *examples]))


def _interface(task: Task, labels: Sequence[str], codebook: Mapping[str, Entry]) -> bytes:
    view = etree.Element("View")
    etree.SubElement(view, "Header", value="$note", size="5")
    if task.has_classes:
        choice = "single-radio" if task.exclusive else "multiple"
        control = etree.SubElement(view, "Choices", choice=choice, showInline="true")
        control.set("required", str(task.exclusive).lower())
    else:
        control = etree.SubElement(view, "Labels")
    control.attrib.update({"name": "label", "toName": "text"})
    for number, label in enumerate(labels):
        if "$" in label:
            problem = f"Label Studio would take the label {label!r} for a variable."
            raise InputError(problem, "Rename it, with `labels` in the corpus file.")
        if task.has_classes:
            option = etree.SubElement(control, "Choice", value=label)
        else:
            colour = _COLOURS[number % len(_COLOURS)]
            option = etree.SubElement(control, "Label", value=label, background=colour)
        if label in codebook:
            option.set("hint", tidy(codebook[label].description))
    etree.SubElement(view, "Text", name="text", value="$text")
    return bytes(etree.tostring(view, encoding="utf-8", pretty_print=True))


def _write_sheet(path: Path, passages: Sequence[Passage], suggestions: Suggestions) -> None:
    """Write a sheet whose column `label` is empty, so that a row left undone shows as such."""
    rows = []
    for passage in passages:
        text = passage.text
        if len(text) > _LONGEST_CELL:
            text = f"{text[:_LONGEST_CELL]} [cut off here: see the document]"
        suggestion = "; ".join(each.label for each in suggestions[passage.id])
        rows.append([passage.id, "", passage.note or suggestion, text, passage.document, ""])
    write_csv(path, ("passage", "label", "suggestion", "text", "document", "annotator"), rows)


def _instructions(
    folder: Path, task: Task, labels: Sequence[str], command: str, *, is_review: bool
) -> list[str]:
    place = folder.as_posix()
    work = (
        "Mark every span, correct the suggestions, and submit each passage, even one with no span."
    )
    if task.has_classes:
        work = "Choose each text's labels, and submit it."
    if is_review:
        work = (
            "Each passage shows its present annotation, under a note on what looks wrong. The note "
            "may be mistaken. Correct what you agree with, and submit."
        )
    steps = [
        f"In Label Studio, create a project. Under Data Import, upload {place}/{TASKS}. Under "
        f"Labeling Setup, choose Custom template, and paste in the content of "
        f"{place}/labeling.xml.",
        f"Click Label All Tasks. {work} Keep to their order and skip none. You may stop at "
        "any point.",
        f"Export as JSON, and save the file as {place}/corrected.json.",
    ]
    if task.has_classes:
        several = "" if task.exclusive else f' Separate several by ";", or type "{NO_LABEL}".'
        steps.append(
            f"Or, in place of all that, open {place}/{SHEET}, fill in the column `label` from the "
            "top, put your name once in the column `annotator`, "
            f"and save it there. The labels are: {', '.join(labels)}.{several}"
        )
    return [*steps, f"Run: {command}"]
