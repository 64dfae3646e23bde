"""Running spaCy's training so that a failure never costs the previous model."""

import io
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from spacy.language import Language
from spacy.tokens import DocBin
from spacy.training.initialize import init_nlp
from spacy.training.loop import train

from ..components.encoder import FrozenEncoder
from ..components.learner import Learner
from ..components.loading import load_model, predict, select_device
from ..components.long_texts import TextReading, margin_of
from ..components.passages import reading_of
from ..components.provenance import pretrained_source
from ..components.qa import Reader
from ..corpus.docbins import read_docs
from ..display.console import paragraph
from ..encoders.catalogue import MINILM, ROBERTA, download_notice, with_size
from ..errors import InputError
from ..schema import VALUE_KEY
from ..spacy_internals import docbin_user_data
from ..storage.files import digest_path, read_json, remove, staged, write_csv, write_json
from ..storage.sources import MAX_TEXT_CHARACTERS
from ..storage.versions import package_versions
from .checks import check_training_set
from .config import assemble_config, config_errors
from .corpus_reader import usual_passages
from .diagnosis import diagnose
from .linking import fit_linker, put_linker
from .logger import read_log
from .recipe import CUSTOM, Recipe
from .silver import is_dev_too_small, silver_labels
from .top_features import COLUMNS, strongest_words


class _Console(io.StringIO):
    """Passes on the logger's lines. spaCy's own would name the scratch folder."""

    def write(self, text: str) -> int:
        return len(text) if text.endswith("\n") and text.strip() else sys.stdout.write(text)

    def flush(self) -> None:
        sys.stdout.flush()


class _Heartbeat(io.StringIO):
    """Shows twice a minute that training goes on, where no terminal can show a progress bar."""

    def __init__(self) -> None:
        super().__init__()
        self.started = self.last = time.monotonic()

    def flush(self) -> None:
        if not sys.stderr.isatty() and time.monotonic() - self.last > 30:
            self.last = time.monotonic()
            print(f"Still training, after {self.last - self.started:.0f} s.", file=sys.stderr)


def train_model(
    recipe: Recipe,
    data: Path,
    output: Path,
    *,
    shows: Literal["log", "progress", "nothing"] = "log",
) -> dict[str, Any]:
    """Do what `spacy train` does, on `data`'s train.spacy and dev.spacy. Returns training.json."""
    started, cpu_started = time.monotonic(), time.process_time()
    check_training_set(recipe, data)
    linker = fit_linker(recipe.corpus, data)  # first, since a fault in the register stops it
    words, texts = _measure(recipe, data)
    book_passages = _book_passages(data) if recipe.text_reading else None
    if recipe.has_frozen_encoder and (notice := download_notice(recipe.encoder)):
        other = f" `--model quick` takes {with_size(MINILM)}." if recipe.encoder == ROBERTA else ""
        print(paragraph(notice + other), flush=True)
    silver = silver_labels(recipe, data)
    keeps_last = bool(silver) and is_dev_too_small(recipe, data)
    config = assemble_config(
        recipe,
        data,
        words=words,
        texts=texts,
        book_passages=book_passages,
        silver=silver.path if silver else None,
        keeps_last=keeps_last,
    )
    select_device(recipe.gpu_id)
    with staged(output, "training") as scratch:
        config.to_disk(scratch / "config.cfg", interpolate=False)
        with config_errors(None):
            try:
                nlp = init_nlp(config, use_gpu=recipe.gpu_id)
            except ValueError as error:
                if "[E088]" in str(error):
                    raise InputError(
                        "spaCy's own corpus reader refuses a text of over a million characters.",
                        'In your config, set @readers = "fairtrain.Corpus.v1" under [corpora].',
                    ) from None
                if "[E867]" not in str(error):
                    raise
                raise InputError(
                    "textcat needs at least two labels.", "For one, choose textcat_multilabel."
                ) from None
        nlp.max_length = MAX_TEXT_CHARACTERS
        nlp.meta["fairtrain"] = _provenance(recipe, data) | pretrained_source(nlp)
        if (
            silver
            and config["initialize"]["components"][recipe.corpus.task].get("silver_steps") != 0
        ):
            nlp.meta["fairtrain"]["silver"] = silver.summary
        learner = next((pipe for _, pipe in nlp.pipeline if isinstance(pipe, Learner)), None)
        reading = reading_of(nlp)
        if isinstance(reading, TextReading):
            reading = replace(reading, margin=learner.cfg.get("margin") if learner else None)
            nlp.meta["fairtrain"]["reading"] = reading.to_meta()
        with _encoders_saved_last(nlp, scratch):
            train(
                nlp,
                scratch,
                use_gpu=recipe.gpu_id,
                stdout={"log": _Console, "progress": _Heartbeat, "nothing": io.StringIO}[shows](),
                stderr=io.StringIO() if shows == "nothing" else sys.stderr,
            )
        if isinstance(reading, TextReading) and recipe.corpus.task_kind.numeric and not learner:
            nlp.meta["fairtrain"]["reading"] = _add_margin(scratch / "model-best", data, recipe)
        log = read_log(scratch)
        best = [row for row in log if row["best"]][-1]
        diagnosis = diagnose(log)
        has_encoder = any(
            name in ("encoder", "transformer") or isinstance(pipe, Reader)
            for name, pipe in nlp.pipeline
        )
        summary = {
            "format_version": 1,
            "model": CUSTOM if recipe.settings.config else recipe.settings.model,
            "encoder": recipe.encoder if has_encoder and not recipe.settings.config else None,
            "precision": _encoder_precision(nlp),
            "settings": recipe.settings.model_dump() | ({"select": "last"} if keeps_last else {}),
            "augmenter": nlp.config["corpora"].get("train", {}).get("augmenter"),
            "steps": log[-1]["step"],
            "best_step": best["step"],
            "score_name": recipe.corpus.task_kind.score_key,
            "dev_score": best["score"],
            "diagnosis": {"state": diagnosis.state, "step": diagnosis.step, "text": str(diagnosis)},
            "seconds": round(time.monotonic() - started, 1),
            "cpu_seconds": round(time.process_time() - cpu_started, 1),
            **nlp.meta["fairtrain"],
            **put_linker(linker, scratch / "model-best"),
        }
        if learner:
            summary["regularisation"] = learner.cfg["chosen"]
            summary["tuned"] = bool(learner.cfg.keys() & {"offsets", "margin"})
            write_csv(scratch / "features.csv", COLUMNS, strongest_words(learner, data, recipe))
        write_json(scratch / "training.json", summary)
    if "regularisation" not in summary:
        remove(output / "features.csv")  # an earlier, linear model's
    return summary


def relink_model(recipe: Recipe, data: Path, output: Path) -> dict[str, Any]:
    """Fit the linker anew, for a model whose texts and spans are those that it was trained on."""
    model, summary = output / "model-best", read_json(output / "training.json")
    summary.pop("linker", None)
    summary |= put_linker(fit_linker(recipe.corpus, data), model)
    meta = read_json(model / "meta.json")
    summary["data"] = meta["fairtrain"]["data"] = _provenance(recipe, data)["data"]
    write_json(model / "meta.json", meta)
    write_json(output / "training.json", summary)
    return dict(summary)


@contextmanager
def _encoders_saved_last(nlp: Language, folder: Path) -> Iterator[None]:
    """Spare spaCy copying a frozen encoder's weights each time that a step is the best so far."""
    encoders = {name: pipe for name, pipe in nlp.components if isinstance(pipe, FrozenEncoder)}
    for encoder in encoders.values():
        encoder.defers_saving = True
    yield
    for name, encoder in encoders.items():
        encoder.defers_saving = False
        for model in ("model-best", "model-last"):
            encoder.to_disk(folder / model / name)


def _encoder_precision(nlp: Language) -> str | None:
    frozen = (pipe for _, pipe in nlp.pipeline if isinstance(pipe, FrozenEncoder))
    return next((encoder.pretrained.precision for encoder in frozen), None)


def _book_passages(data: Path) -> int | None:
    """Return how many passages each book was sampled to, if the model meets any in training."""
    for path in (data / "train.spacy", data / "dev.spacy"):
        for each in docbin_user_data(DocBin(store_user_data=True).from_disk(path)):
            if "book" in each:
                return int(each["book"]["most_passages"])
    return None


def _measure(recipe: Recipe, data: Path) -> tuple[int, int]:
    """Return the training set's words and passages."""
    docbin = DocBin(store_user_data=True).from_disk(data / "train.spacy")
    words = sum(map(len, docbin.tokens))
    if not recipe.text_reading or recipe.settings.config:
        return words, len(docbin)
    user_data = docbin_user_data(docbin)
    books = [each["book"] for each in user_data if "book" in each]
    passages = len(user_data) + sum(len(book["lengths"]) - 1 for book in books)
    examples = len(user_data) * usual_passages(user_data)
    return words * examples // passages, examples


def _add_margin(model: Path, data: Path, recipe: Recipe) -> dict[str, Any]:
    """Measure on the dev set how far a network's numbers are off, and note it in its meta."""
    nlp = load_model(model, gpu_id=recipe.gpu_id)
    dev = read_docs(data / "dev.spacy", nlp.vocab)
    predicted = predict(nlp, ((doc.text, dict(doc.user_data)) for doc in dev))
    errors = [a.cats[VALUE_KEY] - b.cats[VALUE_KEY] for a, b in zip(predicted, dev, strict=True)]
    units = {doc.user_data.get("unit", position) for position, doc in enumerate(dev)}
    meta = json.loads((model / "meta.json").read_bytes())
    meta["fairtrain"]["reading"]["margin"] = margin_of(errors, len(units))
    write_json(model / "meta.json", meta)
    return dict(meta["fairtrain"]["reading"])


def _provenance(recipe: Recipe, data: Path) -> dict[str, Any]:
    split = read_json(data / "split.json") if (data / "split.json").exists() else {}
    return {
        "task": recipe.corpus.task,
        "passage_characters": recipe.corpus.passage_characters,
        **recipe.corpus.model_dump(include={"paratext"}, exclude_defaults=True),
        "versions": package_versions(),
        "seed": recipe.seed,
        "data": {
            name: digest_path(data / name)
            for name in ("train.spacy", "dev.spacy", "splits.csv")
            if (data / name).exists()
        },
        "split": {key: split[key] for key in ("seed", "given", "unit", "sizes") if key in split},
    }
