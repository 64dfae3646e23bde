"""A system's predictions of the gold, whether they are read from a file or a model is run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..config.language_model import LanguageModelSettings
from ..corpus.codebook import Entry
from ..corpus.ledger import NOTED
from ..corpus.records import Record
from ..errors import InputError
from ..messages import Message
from ..predictors.replies.strings import NOT_IN_TEXT
from ..schema import SPANS_KEY
from .alignment import align, fit, require_shared_labels
from .missing import LEAVE_OUT
from .output import Output, Predictions, with_all_classes
from .request import Request, System

if TYPE_CHECKING:
    from ..predictors.base import Predictor

_IN_PART = "passage", "its names count as misses (see --missing)"


def predictions_of(
    system: System, output: Output, gold: Sequence[Record], request: Request
) -> Predictions:
    """Give each gold record its predictions, in the gold's labels and offsets."""
    if system.language_model:
        predictions = _ask(system.language_model, output, gold, request)
    elif system.is_model:
        predictions = _run(system, output, gold, request)
    else:
        predictions = align(gold, output, request.fitting)
    if system.is_model:
        sentence = "If the model was trained on any of these texts, its scores are too high."
        output.notes.append(Message("perhaps_trained_on_these", sentence))
    fit(gold, predictions, output, request.fitting)
    return predictions


def _ask(
    settings: LanguageModelSettings, output: Output, gold: Sequence[Record], request: Request
) -> Predictions:
    """Run a language model. Without a codebook, it is given the bare names of the gold's labels."""
    from ..predictors.language_model.predictor import LanguageModel

    labels = sorted({each.label for record in gold for each in record.annotations})
    codebook = request.fitting.codebook or dict.fromkeys(labels, Entry())
    model = LanguageModel(settings, request.task, codebook)
    require_shared_labels(gold, list(codebook), output.name, request.fitting)
    found = model.predict([replace(record, annotations=[]) for record in gold])
    model.require_answers()
    predictions: Predictions = []
    for record, each in zip(gold, found, strict=True):
        is_missing = bool(each.unanswered) and (
            request.task.has_classes
            or request.fitting.missing == LEAVE_OUT
            or not each.answered(record.text)
        )
        kind, outcome = ("document", "it counts as missing") if is_missing else _IN_PART
        for start, _, reason in each.unanswered[: 1 if is_missing else None]:
            words = record.text[start : start + 80]
            output.ledger.note(record, kind, NOTED, words, f"{reason}, so {outcome}")
        for span in each.not_in_text:
            words = f"{span.label} {span.quote}"
            output.ledger.note(record, "annotation", NOTED, words, NOT_IN_TEXT)
        predictions.append(None if is_missing else [*each.annotations, *each.not_in_text])
    output.keep(gold, predictions, request.task)
    output.notes += model.notes()
    output.methods, output.prompt = model.methods(), model.prompt.text
    return predictions


def _run(system: System, output: Output, gold: Sequence[Record], request: Request) -> Predictions:
    from spacy.training import Example
    from tqdm import tqdm

    predictor, texts = _load(system, output, gold, request)
    task = predictor.task
    found = list(tqdm(predictor.predict(texts), "Predicting", len(gold), disable=None, leave=False))
    annotations = [with_all_classes(each.annotations, each.cats, task) for each in found]
    if not any(annotations) and (docs := [doc for each in found for doc in each.docs]):
        task.check_predictions([Example(doc, doc) for doc in docs])  # it may know the cause
        raise InputError(f"The pipeline predicts nothing for {task.name}.", "Check the task.")
    if task.level == "text":
        output.docs = {each.docs[0].user_data["id"]: each.docs[0] for each in found if each.docs}
    output.keep(gold, annotations, task)
    return list(annotations)


def _load(
    system: System, output: Output, gold: Sequence[Record], request: Request
) -> tuple["Predictor", list[Record]]:
    """Return the model, and the texts as it is to read them."""
    from ..components.loading import load_model
    from ..config.corpus_file import Reading
    from ..predictors.hugging_face import HuggingFace, is_hugging_face
    from ..predictors.pipeline import Pipeline
    from ..text.paratext import own_text

    task, texts = request.task, [replace(record, annotations=[]) for record in gold]
    if is_hugging_face(system.source) or not task.is_trainable:
        model = HuggingFace(system.source, task, output.notes, request.truncate, request.prompt)
        if task.numeric:
            model.require_scale([float(record.annotations[0].label) for record in gold])
        elif task.has_labels:
            require_shared_labels(gold, model.labels(), system.name, request.fitting)
        for text, record in zip(texts, gold, strict=True):
            text.tokens = task.tokens_of(record.annotations)
        return model, texts
    nlp = load_model(system.source)
    trained = nlp.meta.get("fairtrain", {})
    if task.keeps_texts_whole and trained.get("paratext") == "leave_out":
        for text in texts:
            if not text.is_body_alone and "book" not in text.user_data:
                text.text = text.text[slice(*own_text(text.text))]
    size = trained.get("passage_characters") or Reading.model_fields["passage_characters"].default
    return Pipeline(nlp, task.with_settings(spans_key=request.spans_key or SPANS_KEY), size), texts
