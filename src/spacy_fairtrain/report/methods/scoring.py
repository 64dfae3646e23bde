"""The methods on scoring: which texts and labels were scored, and what counts as right."""

from collections.abc import Sequence

import pandas as pd

from ...audit.headline import WHY_LEFT_OUT
from ...display.formatting import counted
from ...fields.bins import MISSING
from ...metrics import ALL
from .events import Events, Section, quoted

section = Section()


@section.tells("audit.groups")
def _size(groups: pd.DataFrame, events: Events) -> str:
    if "split.sizes" in events or "scores.folds" in events:
        return ""
    return f"We scored {counted(groups['items'].iloc[0], events.piece)}."


section.quotes(
    "audit.gold_labels_renamed",
    "audit.labels_renamed",
    "audit.only_these_labels",
    "audit.trained_texts_left_out",
    "audit.missing_left_out",
    "audit.missing_count_as_wrong",
    "audit.worst_stands_in",
    "audit.questions_without_prediction",
    "audit.empty_lines_skipped",
    "audit.empty_outputs",
    "audit.examples_without_gold",
    "audit.strings_placed",
    "audit.label_partly_unknown",
    "audit.reviewed_texts_scored",
    "audit.chosen_passages_scored",
)


@section.tells("audit.predictions_overlap")
def _overlaps(texts: Sequence[str], _: Events) -> str:
    count = int(texts[0].split()[0].replace(",", ""))
    spans = counted(count, "span")
    return f"Of the predictions, we left out {spans} that overlapped one at least as long."


section.says(
    "audit.perhaps_trained_on_these",
    "If the system was trained on any of these texts, its scores are too high.",
)


@section.tells("audit.overall")
def _what_is_right(overall: pd.DataFrame, events: Events) -> str:
    metrics, labels, sentences = set(overall["metric"]), set(overall["label"]), []
    if ALL not in labels and len(labels) == 1:
        sentences.append(f"The scores are for the label {quoted(list(labels))} alone.")
    if events.task.level == "span":
        rule = "overlap" if "audit.overlap_counts" in events else "match exactly"
        sentences.append(f"A span counts as found if its label matches and its boundaries {rule}.")
    if "exact_match" in metrics and events.task.level == "question":
        sentences.append(
            "Answers were scored by exact match and by the F1 of their words against the best gold "
            "answer, ignoring case, punctuation and English articles; in scripts without spaces "
            "each character is a word."
        )
    if "chrf" in metrics:
        pooled = "chrF and BLEU were" if "bleu" in metrics else "chrF was"
        sentences.append(
            f"{pooled} computed with sacreBLEU from counts pooled over the texts, the error rates "
            "from pooled edit distances, and ROUGE-L is the mean over texts."
        )
    return " ".join(sentences)


section.tells("about.links")(lambda sentences, _: " ".join(sentences))
section.says(
    "audit.passages_weighted",
    "The scores weight each text by the inverse of its chance of being drawn for testing.",
)


@section.tells("scores.rare_labels")
def _rare_labels(labels: Sequence[str], events: Events) -> str:
    where = " in some fold" * ("scores.folds" in events)
    return (
        f"Means over labels leave out {quoted(labels)}, with fewer than five training "
        f"examples{where}."
    )


section.says("audit.means_lack_labels", WHY_LEFT_OUT)


@section.tells("audit.groups")
def _missing_values(groups: pd.DataFrame, events: Events) -> str:
    names = groups.loc[groups["group"] == MISSING, "attribute"].map(events.subject.attribute)
    if names.empty:
        return ""
    return f"Cases with no value for {' or '.join(names)} form a group of their own, “{MISSING}”."
