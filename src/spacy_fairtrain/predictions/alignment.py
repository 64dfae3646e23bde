"""Fitting a system's predictions to the gold: to its documents, its offsets and its labels."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..copies.character_alignment import NOWHERE
from ..corpus.codebook import Entry, LabelReader
from ..corpus.ledger import LEFT_OUT, NOTED
from ..corpus.prepare.labels import flatten, tidy_annotations
from ..corpus.records import Annotation, Record
from ..errors import InputError
from ..fields.values import find_name
from ..messages import Message
from ..predictors.replies.strings import cuts_word, place_strings, recount_offsets
from ..tasks import Task
from .label_mapping import map_classes, map_span_labels
from .missing import MISSING_CHOICES, read_numbers
from .output import Output, Predictions
from .pairing import HowToPair, Pairing, examples
from .span_projection import SpanProjection

_MOST_INSIDE_WORDS = 0.25
_FEWEST_TO_TELL = 5


@dataclass(frozen=True, kw_only=True)
class Fitting:
    """How the user wants predictions to be fitted."""

    task: Task
    pairing: HowToPair = field(default_factory=HowToPair)
    rename: Mapping[str, str] = field(default_factory=dict)
    """New names for predicted labels. An empty one leaves the label out."""
    codebook: Mapping[str, Entry] = field(default_factory=dict)
    only: Collection[str] = ()
    strings_everywhere: bool = True
    decimal: str | None = None
    missing: str | None = None
    """What becomes of the texts without a prediction: "wrong" or "leave_out"."""
    offsets: str | None = None
    """What the offsets of spans count, if the user has said."""

    def respelt(self, replies: Iterable[str]) -> dict[str, str]:
        """Give each reply in the codebook's labels, unless `rename` names it."""
        reader = LabelReader(self.codebook)
        several = self.task.has_classes and not self.task.exclusive
        return {
            reply: reply
            if find_name(reply, self.rename)
            else reader.respelt(reply, several=several)
            for reply in replies
        }


def align(
    gold: Sequence[Record], output: Output, how: Fitting, *, may_be_partial: bool = False
) -> Predictions:
    """Give each gold record its predictions, and put all that does not align in the ledger."""
    if not how.task.is_trainable and len(gold) == len(output.records) == 1:
        how = replace(how, pairing=HowToPair(in_order=True))  # two files have different names
    pairing = Pairing(gold, output, how.pairing)
    if how.task.keeps_texts_whole:
        pairing.pair_whole_texts()
        found = {position: each.annotations for position, each in pairing.pairs.items()}
    else:
        found = _spans_or_tags(pairing, how)
    if not found:
        raise pairing.nothing_shared()
    if not how.missing:
        # A missing number stops later, with its own choices.
        may_be_partial |= output.has_row_for_each_span or how.task.numeric
        _refuse_gaps(pairing, found, may_be_partial)
    for record in pairing.unpaired:
        reason = "the gold has no such document, so the prediction is not scored"
        output.ledger.note(record, "document", LEFT_OUT, record.text[:80], reason)
    predictions: Predictions = []
    for position, record in enumerate(pairing.gold):
        reason = "" if position in found else "there is no prediction for it"
        if position in pairing.pairs:
            reason = pairing.pairs[position].unusable
        if reason and (position in found or not output.has_row_for_each_span):
            output.ledger.note(record, "document", NOTED, record.text[:80], reason)
            predictions.append(None)
        else:  # a text without entities has no row
            predictions.append(found.get(position, []))
    return predictions


def _refuse_gaps(pairing: Pairing, found: Collection[int], may_be_partial: bool) -> None:
    """Stop where many texts have no prediction: the pairing failed, or the system saw a part."""
    gold = [record for position, record in enumerate(pairing.gold) if position not in found]
    fewer, more = sorted([len(gold), len(pairing.unpaired)])
    many = max(3, len(pairing.gold) / 20)
    if fewer >= max(many, more / 2):
        raise InputError(
            f"{len(pairing.unpaired):,} predictions fit no gold text "
            f"({examples(pairing.unpaired)}), and {len(gold):,} gold texts have none "
            f"({examples(gold)}).",
            "If they belong together, give both sides the same ids, or name the keys with --id and "
            f"--predicted-id. If not: {MISSING_CHOICES}",
            file=pairing.unpaired[0].file,
        )
    if len(gold) >= many and not may_be_partial:
        raise InputError(
            f"{len(gold):,} of {len(pairing.gold):,} predictions are missing ({examples(gold)}).",
            f"Was the system given all the texts? {MISSING_CHOICES}",
            file=pairing.output.records[0].file,
        )


def _spans_or_tags(pairing: Pairing, how: Fitting) -> dict[int, list[Annotation]]:
    gold, output = pairing.gold, pairing.output
    spans = [span for record in output.records for span in record.annotations]
    if strings := sum(span.start == NOWHERE for span in spans):
        rule = "once for each time it is listed (see --strings everywhere)"
        if how.strings_everywhere:
            rule = "at every occurrence in their text (see --strings once)"
        sentence = f"{strings:,} name(s) have no offsets, and were marked {rule}."
        output.notes.append(Message("strings_placed", sentence))
    found = {}
    for position, record in pairing.pairs.items():
        record.id, record.text = record.id or gold[position].id, record.text or gold[position].text
        _place(record, output, how)
        found[position] = record.annotations
        if record.text != gold[position].text:
            moved = SpanProjection([record], [gold[position]], output.ledger).annotations()
            found[position] = moved.get(0, [])
    with_text = [record for record in pairing.unpaired if record.text]
    positions = pairing.unpaired_gold()
    if with_text and positions:
        for record in with_text:
            _place(record, output, how)
        projection = SpanProjection(
            with_text, [gold[position] for position in positions], output.ledger
        )
        found |= {positions[n]: moved for n, moved in projection.annotations().items()}
        pairing.unpaired = [each for each in pairing.unpaired if not each.text]
        pairing.unpaired += projection.strangers()
    return found


def _place(record: Record, output: Output, how: Fitting) -> None:
    if how.offsets:
        recount_offsets(record, how.offsets)
    place_strings(record, output.ledger, everywhere=how.strings_everywhere)


def fit(gold: Sequence[Record], predictions: Predictions, output: Output, how: Fitting) -> None:
    """Give aligned predictions the gold's labels, and the form that the task needs."""
    task = how.task
    if task.numeric:
        read_numbers(gold, predictions, output, how.decimal, how.missing)
    elif task.has_labels:
        _map_labels(gold, predictions, output, how)
    if task.keeps_texts_whole:
        return
    for position, (record, annotations) in enumerate(zip(gold, predictions, strict=True)):
        if annotations:
            predictions[position] = _tidied(record, annotations, output, task)
    if task.level == "span":
        _check_offsets(gold, predictions, output, how)
    else:
        _keep_whole_words(gold, predictions, output)


def require_shared_labels(
    gold: Sequence[Record], labels: Sequence[str], name: str, how: Fitting
) -> None:
    """Refuse a model none of whose labels is the gold's, before it has run for minutes."""
    _map_labels(gold, [[Annotation(label, score=0.5) for label in labels]], Output(name, []), how)


def _map_labels(
    gold: Sequence[Record], predictions: Predictions, output: Output, how: Fitting
) -> None:
    if how.codebook:
        respelt = how.respelt({each.label for own in predictions for each in own or ()})
        for position, own in enumerate(predictions):
            predictions[position] = own and [replace(x, label=respelt[x.label]) for x in own]
    if how.task.has_classes:
        map_classes(gold, predictions, output, how.task, how.rename)
    else:
        map_span_labels(gold, predictions, output, how.task, how.rename, how.only)


def _tidied(
    gold: Record, annotations: list[Annotation], output: Output, task: Task
) -> list[Annotation]:
    record = replace(gold, annotations=[each for each in annotations if each.start != NOWHERE])
    tidy_annotations(record, task, output.ledger)
    if task.exclusive:
        flatten(record, output.ledger)
    return record.annotations + [each for each in annotations if each.start == NOWHERE]


def _check_offsets(
    gold: Sequence[Record], predictions: Predictions, output: Output, how: Fitting
) -> None:
    """Refuse offsets that seem to count something other than characters."""

    def inside_words(annotations: Sequence[Sequence[Annotation] | None]) -> tuple[int, float]:
        inside = [
            cuts_word(record.text, span.start) or cuts_word(record.text, span.end)
            for record, spans in zip(gold, annotations, strict=True)
            for span in spans or ()
            if span.start != NOWHERE
        ]
        return sum(inside), sum(inside) / max(1, len(inside))

    count, share = inside_words(predictions)
    if share <= _MOST_INSIDE_WORDS + inside_words([record.annotations for record in gold])[1]:
        return
    if count >= _FEWEST_TO_TELL and output.records and not how.offsets:
        raise InputError(
            f"{share:.0%} of the predicted spans begin or end inside a word.",
            "Say what their offsets count, with --predicted-offsets characters, utf16, bytes or "
            "words. If they are for another copy of the text, give each document's `text`, or "
            "each span's.",
            file=output.records[0].file,
        )
    sentence = f"{share:.0%} of the predicted spans begin or end inside a word."
    output.notes.append(Message("offsets_cut_words", sentence))


def _keep_whole_words(gold: Sequence[Record], predictions: Predictions, output: Output) -> None:
    """Keep the tags that are on exactly one gold word."""
    untagged = 0
    for position, (record, tags) in enumerate(zip(gold, predictions, strict=True)):
        if tags is not None:
            words = {(word.start, word.end) for word in record.annotations}
            kept = predictions[position] = [tag for tag in tags if (tag.start, tag.end) in words]
            untagged += len(words) - len(kept)
    if untagged:
        sentence = (
            f"{untagged:,} gold word(s) are no single token of the predictions, and count as wrong."
        )
        output.notes.append(Message("words_without_tag", sentence))
