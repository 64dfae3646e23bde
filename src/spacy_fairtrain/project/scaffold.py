"""`fairtrain init`: a new project, on the sample or on the user's own corpus."""

import json
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from ..config.corpus_file import REGISTER, CorpusFile, validated
from ..display.console import paragraph
from ..encoders.catalogue import reading_time, with_size
from ..errors import InputError, listing
from ..models.frozen import Quick
from ..storage.files import write_bytes
from ..storage.template import template_files
from ..tasks import get_task
from ..tasks.spans import Spans
from ..training.recipe import Recipe, model_settings
from .inspection import inspect_texts
from .start_choice import choose_start, describe_start

_README = """# A spacy-fairtrain project

    fairtrain run all

runs the corpus `{name}`{sample}, described in `configs/corpora/{name}.yml`, and writes
`report.html` under `training/{name}/`. `fairtrain run` lists the other steps and their options.
The workflow is in `project.yml`, so `weasel run all` does the same.
"""
_ON_ROUNDS = """
    fairtrain label

opens the page on which you annotate. Keep the folders `rounds/` and `splits/` safe: they hold
your annotations, and the record of which texts are for testing.
"""
_USERS_FILES = ("project.yml", "scripts/", "notebooks/", "assets/sample.jsonl")
"""The rest of the template stays in the package, where later releases can improve it."""
_IGNORED = "/corpus/\n/training/\n/packages/\n/notebooks/results/\n/project.lock\n__pycache__/\n"
_KEYS = {
    "source": (
        "Annotated texts: a file, folder, glob or zip. Its format is detected.",
        "assets/gold",
    ),
    "pool": ("Unannotated texts, from which `fairtrain label` chooses.", "assets/texts"),
    "rounds": (
        "The labels to annotate the pool with, and a table of `names` for the first suggestions.",
        "{labels: [PER, LOC], names: assets/names.csv}",
    ),
    "register": (
        "For spans: the persons and places that names refer to, as TEI lists or a table.",
        "assets/register.xml",
    ),
    "start": (
        "For spans: a Hugging Face model, spaCy pipeline or list of names to start from, or none.",
        "dslim/bert-base-NER",
    ),
    "task": ("ner, spancat, textcat, textcat_multilabel, tagger, regression or qa.", None),
    "lang": (
        "The language's code, such as en or de. xx suits any language written with spaces.",
        "xx",
    ),
    "text": ("The column or key with the text. Two, as in [first, second], make pairs.", "text"),
    "label": ("The column or field with the class, number or answer.", "label"),
    "labels": ("Rename or merge labels; null leaves one out.", "{Person: PER, Unsure: null}"),
    "codebook": (
        "What each label means: here, or in a table with the columns label and description.",
        "{PER: 'A named person, without titles', LOC: A named place}",
    ),
    "metadata": (
        "A table with a row for each document, joined by its id or file name, or TEI header paths.",
        "{table: assets/metadata.csv, key: file}",
    ),
    "paratext": (
        "For books: leave_out drops title pages and the like, which give the answer away.",
        "leave_out",
    ),
    "derive": ("New attributes from old ones.", "{decade: {from: date, bins: 10}}"),
    "unit": (
        "What must stay whole, such as an author or a book. With none, each document.",
        "author",
    ),
    "groups": ("The attributes whose groups are compared.", "[gender, decade]"),
    "reference": (
        "The group that the others are compared with. Without it, the largest.",
        "{gender: male}",
    ),
    "trends": ("Numbers or dates along which to look for a drift in the scores.", "[year]"),
    "adjust_for": (
        "Confounders: fields to hold equal when the groups are compared.",
        "[period]",
    ),
    "split": ("The shares of the three sets.", "{train: 0.7, dev: 0.1, test: 0.2}"),
    "training": (
        "The model. frozen learns from the fewest examples, and downloads an encoder once.\n"
        "# cnn and, for whole texts, linear need no download.",
        "{model: frozen}",
    ),
    "annotate": (
        "For qa: what `fairtrain run annotate` asks of every text.",
        "{questions: ['Who was the deceased?']}",
    ),
    "title": ("For the report.", "My corpus"),
    "credit": ("Who made and annotated the corpus.", "Name (year), Title"),
    "licence": ("Its licence.", "CC BY 4.0"),
}


def init_project(folder: Path, own: dict[str, Any] | None = None) -> None:
    """Create a project, on the sample or on the corpus that the keys in `own` describe."""
    name = _corpus_name(own.get("source") or own["pool"]) if own else "sample"
    corpus_file = f"configs/corpora/{name}.yml"
    files = {
        path: packaged.read_bytes()
        for path, packaged in template_files().items()
        if path.startswith((*_USERS_FILES, corpus_file))
    }
    first_step = "label" if own and "source" not in own else "run all"
    readme = _README.format(name=name, sample="" if own else " (invented data)")
    files |= {
        "README.md": (readme + (_ON_ROUNDS if own and "pool" in own else "")).encode(),
        ".gitignore": _IGNORED.encode(),
    }
    if taken := [path for path in [*files, corpus_file] if (folder / path).exists()]:
        raise InputError(
            f"It already holds {listing(dict.fromkeys(taken), 3)}, and nothing is overwritten.",
            "Choose a new folder.",
            file=folder,
        )
    if own:
        # Bad input must show before anything is written.
        task = get_task(own["task"])
        if task.takes("paratext") and not isinstance(own.get("text"), list):
            own = own | {"paratext": "leave_out"}
        if not task.keeps_texts_whole:
            own = own | {"training": {"model": "frozen"} | own.get("training", {})}
        corpus = validated(CorpusFile, own)
        _, settings = model_settings(corpus, "default")
        on_start = describe_start(corpus)
        unit, suggested, has_paratext = inspect_texts(corpus)
        if not has_paratext:
            own.pop("paratext", None)
        if isinstance(task, Spans) and "start" not in own:
            start, on_start = choose_start(corpus.lang)
            own = own | {"start": start}
        if on_start:
            print(paragraph(on_start))
        if unit:
            own = own | {"unit": unit}
        if corpus.pool:
            own = own | {"rounds": corpus.rounds.model_dump(exclude_defaults=True)}
        if settings.model == "frozen":
            _show_encoder(Recipe(corpus=corpus, settings=settings))
        files[corpus_file] = _corpus_text(own, folder, suggested).encode()
        files["project.yml"] = files["project.yml"].replace(
            b'corpus: "sample"', f'corpus: "{name}"'.encode(), 1
        )
    for path, content in files.items():
        write_bytes(folder / path, content)
    print(
        f"Created a project for {'your corpus' if own else 'the invented sample'}; see "
        f'{corpus_file}. Next:\n  cd "{folder}"\n  fairtrain {first_step}'
    )
    if first_step == "label" and corpus.start:
        print("Or, for the starting model's names at once:\n  fairtrain run annotate")


def _show_encoder(recipe: Recipe) -> None:
    own, quick = (
        recipe.encoder,
        Quick().default_encoder(recipe.corpus.task_kind, recipe.corpus.lang),
    )
    remark = f"The model is frozen. Its first training downloads the encoder {with_size(own)}."
    if own != quick:
        remark += (
            f" It reads 100,000 words in {reading_time(own, 100_000)} on one core. `--model quick` "
            f"takes {reading_time(quick, 100_000)}, and makes more mistakes."
        )
    if recipe.corpus.lang == "xx":
        remark += " If the texts are English, set `lang: en` for models that suit them better."
    print(paragraph(remark))


def _corpus_name(source: str) -> str:
    stem = (
        re.sub(r"[^a-z0-9]+", "-", Path(source).expanduser().resolve().stem.lower()).strip("-")
        or "corpus"
    )
    # weasel would read a name such as 1850 or true as a number or a truth value.
    unsafe = (
        f"configs/corpora/{stem}.yml" in template_files()
        or not stem[0].isalpha()
        or stem in ("true", "false", "null")
    )
    return f"my-{stem}" if unsafe else stem


def _from_project(path: str, folder: Path) -> str:
    """Write a path from the project's root, so that the two can be moved together.

    An absolute path to a distant place stays as it is: it may be a drive that colleagues share.
    """
    given, root = Path(path).expanduser(), folder.resolve()
    full = given.parent.resolve() / given.name  # a link to the texts moves with the project
    if full.anchor != root.anchor or (given.is_absolute() and not full.is_relative_to(root.parent)):
        return full.as_posix()
    return Path(os.path.relpath(full, root)).as_posix()


def _corpus_text(own: dict[str, Any], folder: Path, suggested: list[str]) -> str:
    from_project = partial(_from_project, folder=folder)
    paths = ("source", "pool", "codebook")
    values = own | {key: from_project(own[key]) for key in paths if key in own}
    if start := own.get("start"):
        entries = [start] if isinstance(start, str) else start
        entries = [
            from_project(each) if each != REGISTER and Path(each).exists() else each
            for each in entries
        ]
        values["start"] = entries[0] if len(entries) == 1 else entries
    if register := list(map(from_project, own.get("register", ()))):
        values["register"] = register[0] if len(register) == 1 else register
    if "names" in own.get("rounds", {}):
        values["rounds"] = own["rounds"] | {"names": from_project(own["rounds"]["names"])}
    if "table" in own.get("metadata", {}):
        values["metadata"] = own["metadata"] | {"table": from_project(own["metadata"]["table"])}
    lines = [
        "# Your corpus and its task. Relative paths start at the project's root.",
        "version: 1",
    ]
    as_yaml = partial(json.dumps, ensure_ascii=False)
    for key, (comment, example) in _KEYS.items():
        if key == "groups" and suggested:
            example = as_yaml(suggested)
        setting = f"{key}: {as_yaml(values.pop(key))}" if key in values else f"# {key}: {example}"
        lines += ["", f"# {comment}", setting]
    return "\n".join([*lines, *(f"{key}: {as_yaml(value)}" for key, value in values.items()), ""])
