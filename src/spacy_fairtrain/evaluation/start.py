"""Scoring the starting model on the test set, as the baseline to beat."""

from collections.abc import Mapping, Sequence
from typing import Any

from spacy.training import Example

from ..audit.examples import scorable
from ..config.corpus_file import CorpusFile
from ..display.formatting import number
from ..messages import Message, dump_messages
from ..metrics import METRICS
from ..predictors.start import StartingModel
from ..text.replies import NO_LABEL
from .baseline import compared
from .held_out import predict_examples
from .scoring import scores_of


def against_start(
    examples: Sequence[Example], start: StartingModel, corpus: CorpusFile
) -> dict[str, Any]:
    """Return what metrics.json holds under `start`. `examples` are the trained model's."""
    by_start = predict_examples(start, [example.reference for example in examples])
    if start.task.has_classes:  # a language model names only the classes that it chose
        without = {NO_LABEL: 1.0} if start.task.exclusive else {}
        for doc in (example.predicted for example in by_start):
            doc.cats = dict.fromkeys(start.labels, 0.0) | (doc.cats or without)
    both = (scorable(each, corpus.task_kind, []) for each in (examples, by_start))
    model, other = (scores_of(each, corpus) for each in both)
    scores = {"name": start.name, "labels": start.label_maps, **compared(model, other)}
    messages = [_verdict(scores)]
    if lacking := sum(bool(start.unanswered(each.reference.text)) for each in examples):
        sentence = (
            f"The language model gave no answer for {lacking:,} of {len(examples):,} test texts, "
            "which counts against it."
        )
        messages.append(Message("start_unanswered", sentence))
    return scores | start.provenance() | dump_messages(messages)


def _verdict(start: Mapping[str, Any]) -> Message:
    """Say how the model stands to the starting model. It is a warning if it scores lower."""
    low, high = start["gain"]["low"], start["gain"]["high"]
    opening = (
        f"The starting model alone ({start['name']}) has the {METRICS[start['metric']].words} "
        f"{number(start['value'])}."
    )
    if (gain := start["gain"]["value"]) < 0:
        verdict = "is clearly worse" if high < 0 else f"scores {-gain:.2f} lower, perhaps by chance"
        advice = f"The trained model {verdict}. Annotate more before you prefer it."
        return Message("worse_than_start", f"{opening} {advice}", "warning")
    verdict = "clearly better" if low > 0 else "not clearly better"
    return Message("against_start", f"{opening} The trained model is {verdict}.")
