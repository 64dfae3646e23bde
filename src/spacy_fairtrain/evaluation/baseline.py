"""Setting a model beside the trivial baseline, and what follows if it does no better."""

from collections.abc import Collection, Sequence
from typing import Any

from spacy.training import Example

from ..audit.contrast import Scores, Tallied
from ..audit.result import Audit
from ..config.corpus_file import CorpusFile
from ..errors import InputError
from ..metrics import ALL
from ..schema import drawn

_FEWEST_TO_TELL = 30


def against_baseline(
    examples: Sequence[Example],
    by_baseline: Sequence[Example],
    audit: Audit,
    corpus: CorpusFile,
    rare_labels: Collection[str],
) -> dict[str, Any]:
    """Return what metrics.json holds under `baseline`."""
    task, both = corpus.task_kind, (examples, by_baseline)
    label = audit.overall["label"].iloc[0] if corpus.positive else ALL
    lead = compared(*(Scores.of(each, task, positive=corpus.positive) for each in both))
    baseline = {"description": task.baseline_words, "label": label, **lead}
    if audit.lead_metric == "balanced_accuracy":
        gold = [example.reference for example in examples]
        tallies = (Tallied.of(gold, task, task.count(each).blocks) for each in both)
        baseline["lead"] = compared(*(x.scores("balanced_accuracy", rare_labels) for x in tallies))
    return baseline


def compared(model: Scores, baseline: Scores) -> dict[str, Any]:
    """Return a baseline's score, and the model's gain over it."""
    gain = model.minus(baseline)
    return {
        "metric": model.metric,
        **baseline.score()._asdict(),
        "gain": gain._asdict(),
        "is_beaten": bool(model.sign * gain.value > 1e-9),
    }


def refuse_machine_labels(by_gazetteer: Sequence[Example], corpus: CorpusFile) -> None:
    """Stop if a gazetteer of the training names is all but flawless, as seldom on people's work.

    A list that made the labels marks every occurrence, so its precision gives it away even where
    the test set has names that the training set lacks.
    """
    from_sources = [example for example in by_gazetteer if not drawn(example.reference)]
    if not from_sources or corpus.labelled_by == "people":
        return
    counts = corpus.task_kind.count(from_sources).blocks[0].counts
    right, false, missed = (int(counts[name].sum()) for name in ("tp", "fp", "fn"))
    if right < _FEWEST_TO_TELL:
        return
    precision, recall = right / (right + false), right / (right + missed)
    f_score = 2 * right / (2 * right + false + missed)
    if f_score >= 0.95 or (precision >= 0.98 and recall >= 0.75):
        raise InputError(
            "This source looks machine-labelled. A plain list of the training set's names finds "
            f"{recall:.0%} of the test set's, and {precision:.0%} of what it marks is annotated. "
            "A score on such labels shows only how well a model imitates the list.",
            "If a list or a program made them, move them from `source` to `unchecked` in the "
            "corpus file, name the texts as the `pool`, and annotate a test sample with the step "
            "`suggest`. If people read every text, set `labelled_by: people`.",
        )
