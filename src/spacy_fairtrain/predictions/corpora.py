"""Auditing systems against a gold corpus, in any format that a project can read."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..audit.contrast import Tallied
from ..audit.default_unit import default_unit
from ..config.corpus_file import CorpusFile, validated
from ..corpus.convert import Conversion, convert
from ..corpus.docbins import read_docs
from ..corpus.ledger import Ledger
from ..corpus.reading import Source
from ..corpus.records import Record
from ..corpus.shared_texts import text_key
from ..corpus.tokens import blank_language
from ..errors import InputError
from ..evaluation.held_out import HeldOut
from ..evaluation.scoring import Evaluation, evaluate
from ..fields.values import find_name, require_name
from ..messages import Message
from ..schema import meta_of, questions_of
from ..splitting.units import assign_units, by_document, document_key
from ..storage.files import digest_path, read_json
from ..storage.sources import find_files
from . import messages as sentences
from .examples import make_examples, share_tokens
from .missing import texts_to_score
from .output import Output, Predictions
from .predicting import predictions_of
from .reading import read_output
from .request import Request, Scored, System
from .rows import JSON, TABLE, is_path, layout_of


def _corpus_settings(request: Request) -> dict[str, object]:
    """Return the keys of the corpus file that would ask for the same audit."""
    options = request.options
    fields = [*request.groups, *options.adjust_for]
    bins = {require_name("group attribute", name, fields): b for name, b in options.bins.items()}
    names = ("reference", "intersections", "positive", "epsilon", "max_groups", "trends")
    return {
        **request.corpus,
        **{name: getattr(options, name) for name in (*names, "adjust_for")},
        "derive": {name: {"from": name, "bins": width} for name, width in bins.items()},
        "labels": request.rename,
        **({"paratext": "leave_out"} if all(map(_leaves_out_paratext, request.systems)) else {}),
    }


def _leaves_out_paratext(system: System) -> bool:
    """Tell whether a model was trained without front matter, which our TEI reader can drop."""
    meta = Path(system.source, "meta.json")
    trained = read_json(meta).get("fairtrain", {}) if system.is_model and meta.is_file() else {}
    return bool(trained.get("paratext") == "leave_out")


def score_on_corpus(request: Request) -> list[Scored]:
    """Read the gold once, and audit each system's predictions of it."""
    corpus = validated(CorpusFile, _corpus_settings(request))
    task, nlp = corpus.task_kind, blank_language(corpus.lang, "fine")
    outputs = [_read(system, request, corpus) for system in request.systems]
    systems: list[Predictions] = []

    def prepare(gold: list[Record]) -> None:
        labels = {each.label for record in gold for each in record.annotations}
        for label in request.fitting.only:
            require_name("gold label", label, sorted(labels))
        for system, output in zip(request.systems, outputs, strict=True):
            systems.append(predictions_of(system, output, gold, request))
        share_tokens(gold, systems, nlp, task)

    conversion = convert(corpus, nlp=nlp, prepare=prepare)
    unit, notes = _settle_units(conversion.docs, corpus, request)
    if only := list(request.fitting.only):
        others = Counter[str]()
        for doc in conversion.docs:
            found = task.annotations(doc)
            others.update(each.label for each in found if not find_name(each.label, only))
            task.set_gold(doc, [each for each in found if find_name(each.label, only)], ())
        notes.append(sentences.only_these_labels(only, others))
    kept = np.array(unseen_documents(conversion.docs, request, notes))
    gaps = [np.array([each is None for each in own])[kept] for own in systems]
    kept[kept] = texts_to_score(gaps, outputs, task, request.fitting.missing)
    docs = [doc for own in compress(by_document(conversion.docs).values(), kept) for doc in own]
    scored = []
    for output, predictions in zip(outputs, systems, strict=True):
        examples = make_examples(docs, list(compress(predictions, kept)), task, output.docs)
        output.notes += notes
        scored.append(_scored(output, examples, corpus, conversion, unit))
    return scored


def _settle_units(
    docs: Sequence[Doc], corpus: CorpusFile, request: Request
) -> tuple[str, list[Message]]:
    """Give each Doc its unit, and return the word for one and the notes on them."""
    metadata = [meta_of(passages[0]) for passages in by_document(docs).values()]
    fields = request.possible_units(dict.fromkeys(name for meta in metadata for name in meta))
    found = default_unit({name: Counter(m.get(name, "") for m in metadata) for name in fields})
    unit, notes = assign_units(docs, corpus.unit or found, corpus.task_kind)
    return unit, [sentences.unit_taken(found), *notes] if found else notes


def _read(system: System, request: Request, corpus: CorpusFile) -> Output:
    if system.is_model:
        return Output(system.name, [])
    how = request.reading
    if not is_path(system.source) and re.fullmatch(r"[\w -]+", system.source):
        files = find_files(request.source, how.encoding)
        if layout_of(files, corpus.format) in (TABLE, JSON):  # a column beside the gold
            how = replace(how, field=system.source, sheet=corpus.sheet)
            return read_output(request.source, system.name, how)
    if corpus.layer:
        parts = Source(corpus, Ledger()).parts
        how = replace(how, gold_layers={part.format.name: corpus.layer for part in parts})
    return read_output(system.source, system.name, how)


def _scored(
    output: Output, examples: list[Example], corpus: CorpusFile, conversion: Conversion, unit: str
) -> Scored:
    evaluation = evaluate([HeldOut(examples, [])], corpus, unit)
    if corpus.task_kind.has_classes:
        _drop_false_certainty(evaluation, examples)
    if not evaluation.mistakes and output.records:
        output.notes.insert(0, sentences.equals_the_gold())
    evaluation.audit.messages[:0] = output.all_notes()

    def write_tables(folder: Path) -> None:
        evaluation.to_disk(folder)
        conversion.write_ledger(folder)

    tally = partial(_tally, examples, corpus)
    return Scored(output, evaluation.audit, tally, write_tables, conversion.summary, corpus)


def _drop_false_certainty(evaluation: Evaluation, examples: Sequence[Example]) -> None:
    """Take out all that would read a bare label as a probability."""
    cats = [example.predicted.cats for example in examples]
    if any(score not in (0, 1) for each in cats for score in each.values()):
        return
    scores = evaluation.scores
    scores |= {key: None for key in scores if "auc" in key}
    if "AUC" in scores.get("cats_score_desc", ""):
        scores |= {"cats_score": scores["cats_macro_f"], "cats_score_desc": "macro F"}
    for mistake in evaluation.mistakes:
        mistake["confidence"] = ""
    evaluation.tables.pop("passages.csv", None)
    evaluation.tables["predictions.csv"] = [
        {name: cell for name, cell in row.items() if not name.startswith("p(")}
        for row in evaluation.tables["predictions.csv"]
    ]


def _tally(examples: Sequence[Example], corpus: CorpusFile) -> Tallied:
    task, docs = corpus.task_kind, [example.reference for example in examples]
    blocks = task.count(examples).blocks
    if corpus.positive:
        blocks = [block for block in blocks if find_name(corpus.positive, [block.label])]
    return Tallied.of(docs, task, blocks, corpus.groups, intersections=corpus.intersections)


def unseen_documents(docs: Sequence[Doc], request: Request, notes: list[Message]) -> list[bool]:
    """Mark the documents on which none of the models was trained, as far as that is known."""
    documents = list(by_document(docs).values())
    models = [Path(system.source) for system in request.systems if system.is_model]
    files = [] if request.keeps_trained_texts else list(filter(None, map(_training_file, models)))
    seen = set()
    for file in files:
        if Path(request.source).resolve() != file.with_name("test.spacy"):
            for passages in by_document(read_docs(file, Vocab())).values():
                seen.update([_key(passages), *(_key([doc]) for doc in passages)])
    unseen = [not seen or not _is_mostly_in(seen, passages) for passages in documents]
    if not any(unseen):
        raise InputError(
            "The model was trained on all of these texts, so its scores would be too high.",
            "Give other texts, or --trained-texts keep.",
            file=request.source,
        )
    if not all(unseen):
        sentence = (
            f"{unseen.count(False):,} of {len(unseen):,} text(s) were not scored, because a model "
            "was trained on them (see --trained-texts)."
        )
        notes.append(Message("trained_texts_left_out", sentence))
    return unseen


def _training_file(model: Path) -> Path | None:
    """Find a model's training set in the project around it, if that has not changed since."""
    meta = read_json(model / "meta.json") if (model / "meta.json").is_file() else {}
    digest = meta.get("fairtrain", {}).get("data", {}).get("train.spacy")
    folders = [Path.cwd(), *model.resolve().parents] if digest else []
    files = (file for folder in folders for file in folder.glob("corpus/*/train.spacy"))
    return next((file.resolve() for file in files if digest_path(file) == digest), None)


def _key(passages: Sequence[Doc]) -> tuple[str, str]:
    return document_key(passages), text_key(questions_of(passages[0]))


def _is_mostly_in(seen: set[tuple[str, str]], passages: Sequence[Doc]) -> bool:
    words = sum(len(doc) for doc in passages if _key([doc]) in seen)
    return _key(passages) in seen or 2 * words > sum(map(len, passages))
