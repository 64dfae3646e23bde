"""Trying remedies for a gap: chosen on dev, reported on test, with what each costs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from spacy.language import Language
from spacy.tokens import Doc

from ..audit.contrast import Scores
from ..audit.findings import number, with_interval
from ..audit.metrics import METRICS
from ..components.loading import load_model
from ..corpus.docbins import read_docs
from ..errors import InputError
from ..files import staged
from ..tasks import DOCUMENT_TASKS
from .config import Recipe
from .evaluation import predict_examples, scores_of
from .sampling import LABELS
from .thresholds import NotApplicable, with_thresholds
from .trials import Trial, run_trials

NONE = "none"
Key = tuple[str, str]


def mitigate(
    model: Path, data: Path, recipe: Recipe, folder: Path, *, workers: int = 1, code: str = ""
) -> tuple[pd.DataFrame, list[str]]:
    """`model` is the one trained without a remedy.

    Returns the table, and what it shows in words.
    """
    corpus = recipe.corpus
    if not corpus.groups or recipe.settings.config:
        raise InputError(
            "`mitigate` needs `groups` in the corpus file, and one of the built-in models."
        )
    attribute = corpus.mitigate.attribute or corpus.groups[0]
    nlp = load_model(model, gpu_id=recipe.gpu_id, cache=recipe.cache)
    parts = {
        name: read_docs(data / f"{name}.spacy", nlp.vocab) for name in ("train", "dev", "test")
    }

    def dev_and_test_scores(pipeline: Language) -> tuple[Scores, Scores]:
        dev, test = (
            scores_of(predict_examples(pipeline, parts[name]), corpus, [attribute])
            for name in ("dev", "test")
        )
        return dev, test

    results = {NONE: dev_and_test_scores(nlp)}
    ranked = [
        key for key in results[NONE][0].ranked_groups(least=5) if key in results[NONE][1].samples
    ]
    if len(ranked) < 2:
        raise InputError(
            f"Fewer than two groups of {attribute} have enough dev data to compare.",
            "Give the dev set a larger share, or merge groups.",
        )
    trials, notes = _trials(recipe, attribute, parts, folder, code)
    run_trials(list(trials.values()), workers=workers)
    for name, trial in trials.items():
        results[name] = dev_and_test_scores(
            load_model(trial.folder / "model-best", gpu_id=recipe.gpu_id, cache=recipe.cache)
        )
    try:
        adjusted = with_thresholds(model, parts["dev"], corpus, attribute)
    except NotApplicable as reason:
        notes.append(f"Thresholds were not tried: {reason}.")
    else:
        with staged(folder / "thresholds") as scratch:
            adjusted.to_disk(scratch / "model-best")
        results["thresholds"] = dev_and_test_scores(adjusted)
        notes.append(
            f"The thresholds aim at {corpus.mitigate.criterion}, and need each text's "
            f"{attribute} when predicting; without it the usual threshold applies."
        )
    table = remedy_table(results, ranked[0], ranked[-1])
    return table, conclusions(table) + notes


def _trials(
    recipe: Recipe, attribute: str, parts: Mapping[str, Sequence[Doc]], folder: Path, code: str
) -> tuple[dict[str, Trial], list[str]]:
    changes: dict[str, dict[str, Any]] = {
        "balance": {"oversample": [attribute, LABELS]},
        "augment": {"augment": recipe.corpus.mitigate.augment},
        "worst_group": {"select": "worst_group"},
    }
    notes = []
    if recipe.corpus.task in DOCUMENT_TASKS and recipe.settings.model in ("linear", "frozen"):
        del changes["worst_group"]
        notes.append(
            "Selecting on the worst group was not tried: this model has no steps to select among."
        )
    corpus = recipe.corpus.model_copy(update={"groups": [attribute]})
    recipes = {
        name: replace(recipe, corpus=corpus, settings=recipe.settings.model_copy(update=change))
        for name, change in changes.items()
    }
    return {
        name: Trial.prepare(changed, parts, folder / name, code)
        for name, changed in recipes.items()
    }, notes


def remedy_table(
    results: Mapping[str, tuple[Scores, Scores]], worse: Key, better: Key
) -> pd.DataFrame:
    """The chosen remedy is the one whose weakest group does best on dev."""
    plain_dev, plain = results[NONE]
    compared = plain_dev.ranked_groups(least=5)
    weakest = {
        name: min(dev.sign * dev.score(key).value for key in compared)
        for name, (dev, _) in results.items()
    }
    rows = []
    for name, (_, test) in results.items():
        estimates = {
            "overall": test.score(),
            "ratio": test.ratio(worse, better),
            "worse": test.score(worse),
            "better": test.score(better),
            "worse_change": test.minus(plain, worse),
            "better_change": test.minus(plain, better),
        }
        row = {
            "remedy": name,
            "chosen": name == max(weakest, key=weakest.__getitem__),
            "metric": test.metric,
        }
        row |= {
            "attribute": worse[0],
            "worse_group": worse[1],
            "better_group": better[1],
            "dev_weakest": abs(weakest[name]),
        }
        for title, values in estimates.items():
            row |= dict(zip((title, f"{title}_low", f"{title}_high"), values, strict=True))
        rows.append(
            row | {"gap": test.sign * (estimates["better"].value - estimates["worse"].value)}
        )
    return pd.DataFrame(rows)


def conclusions(table: pd.DataFrame) -> list[str]:
    plain, *remedies = table.itertuples()
    metric = METRICS[plain.metric]
    sign = 1 if metric.higher_is_better else -1
    lines = [
        (
            f"On dev, {plain.attribute} = {plain.worse_group} did worst and {plain.better_group} "
            f"best. On test, their gap in {metric.words} is {number(plain.gap, 3)} without a "
            "remedy."
        )
    ]
    if plain.gap <= 0:
        lines.append("The test set does not bear out the gap on dev, so there may be none to mend.")
    helped = [
        row.remedy
        for row in remedies
        if min(sign * row.worse_change_low, sign * row.worse_change_high) > 0
    ]
    for row in remedies:
        change = with_interval(row.worse_change, row.worse_change_low, row.worse_change_high, 3)
        if row.chosen:
            outcome = "a clear gain" if row.remedy in helped else "no clear gain"
            lines.append(
                f"{row.remedy} was chosen on dev. On test it changes the worse group's score "
                f"by {change}, {outcome}, and the gap to {number(row.gap, 3)}."
            )
        if row.gap < plain.gap and plain.gap > 0 and sign * row.worse_change <= 0:
            lines.append(f"{row.remedy} narrows the gap only because the better group got worse.")
    if plain.chosen:
        lines.append("No remedy did better on dev than the model without one, so none is chosen.")
    if not helped:
        lines.append("No remedy clearly helped the worse group on test.")
    return lines
