"""Writing a round's folder: the tasks, the interface, the sheet and what to do with them."""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lxml import etree

from ..config.corpus_file import CorpusFile
from ..corpus.readers.labelstudio import MODEL_VERSION
from ..display.console import paragraph
from ..errors import InputError
from ..storage.files import (
    digest,
    digest_path,
    remove,
    write_bytes,
    write_csv,
    write_json,
    write_text,
)
from ..tasks import Task
from ..tasks.annotations import Annotation
from .answers import NO_LABEL
from .rounds import MANIFEST, SHEET, TASKS, Design, Manifest, Passage, Round

# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#D55E00", "#0072B2", "#F0E442")
_LONGEST_CELL = 30_000
"""Excel holds 32,767 characters in a cell."""


@dataclass(frozen=True)
class Item:
    """A passage as the annotator sees it."""

    passage: Passage
    suggestions: list[Annotation] | None
    """None for a passage that is shown bare."""
    note: str = ""


def next_folder(corpus: CorpusFile, rounds: Sequence[Round]) -> Path:
    if corpus.rounds_folder is None:
        raise InputError("Rounds need a project with a corpus file.", "Run: fairtrain init")
    return corpus.rounds_folder / f"{rounds[-1].number + 1 if rounds else 1:02}"


def require_enough_labels(labels: Sequence[str], task: Task) -> None:
    fewest = 2 if task.has_classes and task.exclusive else 1
    if len(labels) < fewest:
        raise InputError(
            f"The task {task.name} needs {fewest} label(s) or more to annotate with.",
            "List them with --labels, or in the corpus file, as in `rounds: {labels: [A, B]}`.",
        )


def passage_id(folder: Path, document: str, start: int, text: str) -> str:
    """Make an id that is this passage's alone, and that no spreadsheet takes for a number."""
    return f"r{folder.name}-{digest(document, start, text)[:8]}"


def interleaved(test: Sequence[Item], train: Sequence[Item], seed: int) -> list[Item]:
    """Mix the two evenly and keep each in its order, so that half a batch is a good batch."""
    rng = random.Random(seed)
    places = [
        ((position + rng.random()) / len(items), item)
        for items in (test, train)
        for position, item in enumerate(items)
    ]
    return [item for _, item in sorted(places, key=lambda pair: pair[0])]


def write_batch(
    folder: Path,
    items: Sequence[Item],
    task: Task,
    labels: Sequence[str],
    command: str,
    *,
    design: Design | None = None,
    write_more: Callable[[Path], None] = lambda folder: None,
) -> list[str]:
    """Write a round whole or not at all, and return the steps that its README.txt gives."""
    scratch = folder.with_name(f".{folder.name}.partial")
    remove(scratch)
    steps = _instructions(folder, task, labels, command, is_review=design is None)
    try:
        tasks = [_label_studio_task(item, task) for item in items]
        write_text(scratch / TASKS, json.dumps(tasks, ensure_ascii=False, indent=1) + "\n")
        write_bytes(scratch / "labeling.xml", _interface(task, labels))
        write_text(scratch / "README.txt", numbered(steps) + "\n")
        if task.has_classes:
            _write_sheet(scratch / SHEET, items)
        manifest = Manifest(
            task=task.name,
            labels=list(labels),
            design=design,
            empty_sheet=digest_path(scratch / SHEET),
            passages=[item.passage for item in items],
        )
        write_json(scratch / MANIFEST, manifest.model_dump())
        write_more(scratch)
        scratch.rename(folder)
    finally:
        remove(scratch)
    return steps


def numbered(steps: Sequence[str]) -> str:
    return "\n".join(paragraph(step, f"{number}. ") for number, step in enumerate(steps, 1))


def _label_studio_task(item: Item, task: Task) -> dict[str, object]:
    passage = item.passage
    data = {"text": passage.text, "passage": passage.id, "document": passage.document}
    entry: dict[str, object] = {"data": data | {"note": item.note}}
    if item.suggestions:
        quoted = [replace(a, quote=passage.text[a.start : a.end]) for a in item.suggestions]
        results = [
            {"id": f"s{number}", "from_name": "label", "to_name": "text", **result}
            for number, result in enumerate(task.label_studio_results(quoted))
        ]
        entry["predictions"] = [{"model_version": MODEL_VERSION, "result": results}]
    return entry


def _interface(task: Task, labels: Sequence[str]) -> bytes:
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
            etree.SubElement(control, "Choice", value=label)
        else:
            colour = _COLOURS[number % len(_COLOURS)]
            etree.SubElement(control, "Label", value=label, background=colour)
    etree.SubElement(view, "Text", name="text", value="$text")
    return bytes(etree.tostring(view, encoding="utf-8", pretty_print=True))


def _write_sheet(path: Path, items: Sequence[Item]) -> None:
    """Write a sheet whose column `label` is empty, so that a row left undone shows as such."""
    rows = []
    for item in items:
        text = item.passage.text
        if len(text) > _LONGEST_CELL:
            text = f"{text[:_LONGEST_CELL]} [cut off here: see the document]"
        suggestion = "; ".join(each.label for each in item.suggestions or [])
        rows.append([item.passage.id, "", item.note or suggestion, text, item.passage.document])
    write_csv(path, ("passage", "label", "suggestion", "text", "document"), rows)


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
            f"top, and save it there. The labels are: {', '.join(labels)}.{several}"
        )
    return [*steps, f"Run: {command}"]
