"""The report's sentences: how good the model is, and a methods paragraph true to the run."""

from collections.abc import Mapping
from typing import Any

from .. import __version__
from ..audit.display import main_label
from ..audit.findings import number, with_interval
from ..audit.metrics import ALL, METRICS, headline_metric
from ..tasks import SPAN_TASKS
from .facts import Facts

_LEARNERS = {
    "logistic": "logistic regression",
    "svm": "a linear support vector machine",
    "forest": "a random forest",
    "mlp": "a multilayer perceptron",
}
_REPRESENTATIONS = {
    "tfidf": "TF-IDF weights of words, word pairs and character n-grams",
    "counts": "counts of words and word pairs",
    "vectors": "averaged word vectors",
}
_SELECTION = {
    "score": "the best score",
    "dev_loss": "the lowest loss",
    "worst_group": "the best score for the worst group",
}


def summary(facts: Facts) -> list[str]:
    audit, label = facts.audit, main_label(facts.audit)
    rates = {row.metric: row for row in audit.overall.itertuples() if row.label == label}
    head = rates[headline_metric(audit.task)]
    unseen = "On texts that it never saw, the" if facts.training else "The"
    subject = "" if label == ALL else f" for {label}"
    interval = (
        f" (95% interval {number(head.low)} to {number(head.high)})"
        if head.units > 1
        else ", from a single unit and so without an interval"
    )
    lines = [
        f"{unseen} model's {METRICS[head.metric].words}{subject} is {number(head.value)}{interval}."
    ]
    if "recall" in rates and rates["recall"].value > 0:
        lines.append(
            f"It finds {rates['recall'].value:.0%} of what the annotators marked, and "
            f"{rates['precision'].value:.0%} of what it marks is right."
        )
    baseline = facts.scores.get("baseline")
    if baseline and baseline.get("label", ALL) == label:
        gain, sign = baseline["gain"], 1 if METRICS[baseline["metric"]].higher_is_better else -1
        edges = [] if gain["low"] is None else [sign * gain["low"], sign * gain["high"]]
        verdict = (
            "clearly better"
            if edges and min(edges) > 0
            else "clearly worse"
            if edges and max(edges) < 0
            else "not clearly better"
        )
        lines.append(
            f"A trivial baseline ({baseline['description']}) reaches "
            f"{number(baseline['value'])}, so the model is {verdict}."
        )
    details = {
        row.metric: row
        for row in audit.details.itertuples()
        if row.attribute == ALL and row.label == ALL
    }
    if links := details.get("links_missed"):
        lines.append(
            f"A social network built from its output would lack {links.value:.0%} of the "
            "links between persons named in one passage."
        )
    if (
        facts.conversion
        and (agreement := facts.conversion["agreement"])
        and agreement["value"] is not None
    ):
        lines.append(
            f"The annotators agree with each other at {agreement['measure']} "
            f"{agreement['value']:.2f}, which bounds what any score can mean."
        )
    return lines


def change_sentence(change: Mapping[str, Any]) -> str:
    return f"{change['count']:,} × {change['kind']} {change['action']}: {change['reason']}."


def cautions(facts: Facts) -> list[str]:
    """List what the audit, the split and the conversion say that bears on the scores."""
    grave = ("Leak", "With only", "No unit", "WARNING")
    split_notes = [note for note in (facts.split or {}).get("notes", []) if note.startswith(grave)]
    changes = (facts.conversion or {}).get("changes", [])
    sentences = [change_sentence(change) for change in changes if change.get("caution")]
    return [*facts.audit.notes, *split_notes, *sentences]


def methods(facts: Facts) -> str:
    return " ".join(
        [
            *_data(facts),
            *([_model(facts, facts.training)] if facts.training else []),
            *_statistics(facts),
        ]
    )


def _data(facts: Facts) -> list[str]:
    audit, lines = facts.audit, []
    if facts.corpus and facts.conversion:
        credit = f" [{facts.corpus.credit}]" if facts.corpus.credit else ""
        sizes = (
            f"{facts.conversion['documents']:,} documents and {facts.conversion['words']:,} tokens"
        )
        lines.append(
            (
                f"We used {facts.corpus.title or 'our corpus'}{credit}, with {sizes}. "
                f"{facts.corpus.note}"
            ).strip()
        )
    if facts.folds:
        lines.append(
            f"We ran {len(facts.folds)}-fold cross-validation (seed {facts.folds[0]['seed']}), "
            f"stratified by label and group and with each {audit.unit} "
            "kept within one fold. Each fold chose its model on a development set of its own, "
            "and we scored the pooled held-out predictions."
        )
    elif split := facts.split:
        train, dev, test = (
            f"{split['sizes'][name]['documents']:,}" for name in ("train", "dev", "test")
        )
        how = (
            "We followed the given split"
            if split["given"]
            else (
                f"Keeping each {split['unit']} whole, and stratifying by label and group (seed "
                f"{split['seed']}), we split it"
            )
        )
        lines.append(
            f"{how} into {train} training, {dev} development and {test} test documents, and "
            "report scores on the test set."
        )
        if any(note.startswith("Leak") for note in split["notes"]):
            lines.append(
                "This split shares units or texts between its sets, which may raise the scores."
            )
    else:
        lines.append(f"We audited predictions on {audit.groups['items'].iloc[0]:,} texts.")
    return lines


def _model(facts: Facts, training: dict[str, Any]) -> str:
    settings, kind, task = training["settings"], training["model"], facts.audit.task
    if "regularisation" in training and kind != "custom":
        learner = (
            "ridge regression"
            if (settings["learner"], task) == ("logistic", "regression")
            else _LEARNERS[settings["learner"]]
        )
        basis = (
            f"embeddings from the frozen encoder {training['encoder']}"
            if training["encoder"]
            else _REPRESENTATIONS[settings["representation"]]
        )
        model = f"{learner} on {basis}, with its regularisation chosen on the development set"
    else:
        model = {
            "cnn": "a convolutional network trained from scratch",
            "frozen": f"a light network on the frozen encoder {training['encoder']}",
            "transformer": f"the encoder {training['encoder']}, fine-tuned",
        }.get(kind, "trained from our own configuration")
        model += (
            f", and we kept the checkpoint with {_SELECTION[settings['select']]} on the "
            "development set"
        )
    extras = [f" The training set was oversampled by {', '.join(settings['oversample'])}."] * bool(
        settings["oversample"]
    )
    extras += [" It was trained on altered copies of the texts as well."] * any(
        settings["augment"].values()
    )
    return (
        f"The model (spaCy {training['versions']['spacy']}, seed {training['seed']}) was "
        f"{model}.{''.join(extras)}"
    )


def _statistics(facts: Facts) -> list[str]:
    audit, lines = facts.audit, []
    if audit.task in SPAN_TASKS:
        overlap = any("overlaps a gold span" in note for note in audit.notes)
        lines.append(
            "A span counts as found if its label matches and its boundaries "
            f"{'overlap' if overlap else 'match exactly'}."
        )
    method = (
        "jackknife t intervals"
        if audit.task == "regression"
        else (
            "Wilson intervals at a jackknife-based effective sample size, joined by the MOVER "
            "method for ratios"
        )
    )
    units = audit.groups["units"].iloc[0]
    lines.append(
        f"The 95% intervals, computed with spacy-fairtrain {__version__}, treat each "
        f"{audit.unit} (n = {units:,}) as one independent observation; they are {method}."
    )
    if facts.training:
        lines.append("They do not include the variation between training runs.")
    references = audit.groups[audit.groups["reference"] & (audit.groups["attribute"] != ALL)]
    if len(audit.ratios):
        compared = "; ".join(
            f"{row.attribute} against {row.group}" for row in references.itertuples()
        )
        lines.append(
            f"We compared each group with a reference group ({compared}) by ratios of rates, set "
            "against the conventional band of "
            f"{audit.epsilon:.2g} to {1 / audit.epsilon:.3g}, and report a gap only where it "
            "survives a Bonferroni correction at 5%."
        )
    return lines


def comparison_rows(table: Any) -> tuple[list[str], list[list[str]]]:
    def whole(value: float) -> str:
        return "–" if value != value else f"{value:,.0f}"

    rows = [
        [
            row.model,
            with_interval(row.value, row.low, row.high, 3),
            with_interval(row.difference, row.difference_low, row.difference_high, 3),
            f"{number(row.worst_value)} {row.worst_group}".strip(),
            whole(row.training_seconds),
            whole(row.words_per_second),
        ]
        for row in table.itertuples()
    ]
    return [
        "model",
        f"{METRICS[table['metric'].iloc[0]].words} [95%]",
        f"less {table['model'].iloc[0]} [95%]",
        "worst group",
        "train s",
        "words/s",
    ], rows
