"""`fairtrain prompt`: a language model's labels for a corpus, to audit, count or train on."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from ..config.corpus_file import CorpusFile
from ..corpus.ledger import Entry
from ..corpus.prepare.silver_labels import LABELLED_BY_MODEL
from ..corpus.read_texts import Text, pool_settings, pool_texts
from ..corpus.readers.options import LABEL_NAMES
from ..corpus.records import Record
from ..display.console import bullets, paragraph, table
from ..errors import InputError, listing
from ..fields.values import find_name
from ..predictors.base import Prediction
from ..predictors.language_model.predictor import LanguageModel, language_model_of
from ..storage.files import write_csv, write_text
from ..storage.outputs import shared_folder
from ..text.label_spellings import NONE_OF_THEM
from .read import require_apart, with_fields, write_table

Labelled = Sequence[tuple[Text, Prediction]]


def label_texts(
    path: str,
    keys: Mapping[str, Any],
    language_model: Mapping[str, Any],
    *,
    corpus_file: Path | None,
    sample: int | None,
    output: Path,
) -> str:
    """Label all texts or a sample, write the results, and return what to print."""
    if sample is not None and sample < 1:
        raise InputError("--sample needs at least one text.")
    corpus = _with_model(pool_settings(path, corpus_file, keys), language_model)
    model = language_model_of(corpus)
    require_apart(output, path)
    require_apart(Path(model.settings.replies).expanduser(), path)
    left_out: list[Entry] = []
    texts = list(pool_texts(corpus, left_out.append))
    earlier = output / "labelled.jsonl"
    if sample and earlier.is_file() and earlier.read_bytes().count(b"\n") > sample:
        problem = "It holds more texts than the sample, which would replace them."
        raise InputError(problem, "Choose another --output.", file=earlier)
    if sample:  # a larger sample holds the smaller, whose replies are kept
        order = Random(0).sample(range(len(texts)), len(texts))
        texts = [texts[position] for position in sorted(order[:sample])]
    predictions = model.predict([Record(each.id, each.text, each.file) for each in texts])
    model.require_answers()
    labelled = list(zip(texts, predictions, strict=True))
    with shared_folder(output, replace_all=True) as scratch:
        _write(scratch, labelled, model)
        if left_out:
            write_csv(scratch / "ledger.csv", Entry._fields, left_out)
    return _summary(labelled, model, left_out, output)


def _with_model(corpus: CorpusFile, options: Mapping[str, Any]) -> CorpusFile:
    """Let the command's options override the corpus file's."""
    own = corpus.language_model.model_dump(exclude_unset=True) if corpus.language_model else {}
    parameters = own.get("parameters", {}) | options.get("parameters", {})
    settings = own | dict(options) | {"parameters": parameters}
    if not {"address", "model"} <= settings.keys():
        raise InputError(
            "Say where the texts may go, with --address and --language-model.",
            "For Ollama on this computer, the address is http://localhost:11434/v1",
        )
    return corpus.changed(language_model=settings)


def _write(folder: Path, labelled: Labelled, model: LanguageModel) -> None:
    rows = (row for each in labelled for row in _json_rows(*each, model))
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    write_text(folder / "labelled.jsonl", "".join(lines))
    write_table(folder / "labelled.csv", (_table_row(*each, model) for each in labelled))
    write_text(folder / "methods.txt", f"{model.methods()}\n\n{model.prompt.text}\n")
    gaps = [(text.id, *gap) for text, found in labelled for gap in found.unanswered]
    if gaps:
        write_csv(folder / "unanswered.csv", ("id", "start", "end", "reason"), gaps)


def _json_rows(text: Text, found: Prediction, model: LanguageModel) -> Iterator[dict[str, Any]]:
    """Yield what was answered: the text, or else the stretches between its unanswered passages."""
    meta = _fields(text, model, also_taken=LABEL_NAMES)
    if model.task.has_classes:
        labels = [each.label for each in found.annotations]
        if not found.unanswered:
            label = labels[0] if model.task.exclusive else labels
            yield {"id": text.id, "text": text.text, "label": label, "meta": meta}
        return
    for start, end in found.answered(text.text):
        spans = [
            {"start": each.start - start, "end": each.end - start, "label": each.label}
            for each in found.annotations
            if start <= each.start < end
        ]
        name = f"{text.id}:{start}" if found.unanswered else text.id
        yield {"id": name, "text": text.text[start:end], "spans": spans, "meta": meta}


def _table_row(text: Text, found: Prediction, model: LanguageModel) -> dict[str, str]:
    """Give a text its classes, or its number of spans with each label."""
    labels = [each.label for each in found.annotations]
    if not model.task.has_classes:
        counts = {f"predicted {label}": labels.count(label) for label in model.prompt.codebook}
        cells = {name: "" if found.unanswered else str(count) for name, count in counts.items()}
    elif found.unanswered:  # an empty cell would say that the text has none of several labels
        cells = {"predicted": f"<no answer: {found.unanswered[0].reason}>"}
    else:
        cells = {"predicted": ";".join(labels) or NONE_OF_THEM[0]}
    return with_fields(
        replace(text, meta=_fields(text, model)), {"id": text.id, "text": text.text, **cells}
    )


def _fields(text: Text, model: LanguageModel, also_taken: Sequence[str] = ()) -> dict[str, str]:
    """Mark a text's fields as model-labelled, and rename those that would say otherwise."""
    taken = ("checked", *also_taken)
    own = {f"{k} (field)" if find_name(k, taken) else k: v for k, v in text.meta.items()}
    return own | {LABELLED_BY_MODEL: model.settings.model}


def _summary(
    labelled: Labelled, model: LanguageModel, left_out: Sequence[Entry], output: Path
) -> str:
    found = [prediction for _, prediction in labelled]
    counts = Counter(each.label for prediction in found for each in prediction.annotations)
    rows = [(label, f"{counts[label]:,}") for label in model.prompt.codebook]
    remarks: list[object] = list(model.notes())
    if lacking := sum(bool(each.unanswered) for each in found):
        reasons = Counter(gap.reason for each in found for gap in each.unanswered)
        remarks.append(
            f"{lacking:,} text(s) have no answer, in whole or in part: "
            f"{'; '.join(f'{reason} ({times:,})' for reason, times in reasons.most_common())}. "
            "unanswered.csv lists them, and labelled.jsonl lacks them."
        )
    if invented := [span.quote for each in found for span in each.not_in_text]:
        remarks.append(
            f"{len(invented):,} name(s) in the replies are not in their text, and were left out: "
            f"{listing(dict.fromkeys(invented), 3)}."
        )
    if unread := sum(entry.kind in ("file", "document") for entry in left_out):
        remarks.append(f"ledger.csv has {unread:,} remark(s) on files or texts left out.")
    closing = (
        "Nobody has checked these labels, so the counts may be far "
        "off. `fairtrain count` corrects them by a sample."
    )
    parts = [
        table(["label", "texts" if model.task.has_classes else "spans"], rows),
        bullets(remarks),
        paragraph(closing),
        f"The labels, the methods and the prompt are in {output}",
    ]
    return "\n\n".join(filter(None, parts))
