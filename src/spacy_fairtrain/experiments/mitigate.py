"""Mitigation of a gap: methods: chosen on dev, reported on test, with what each costs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from spacy.language import Language
from spacy.tokens import Doc

from ..audit.contrast import Key, Scores
from ..audit.messages import what_is_clear
from ..audit.stats.paired_difference import NO_NOISE
from ..components.loading import load_model
from ..config.corpus_file import SPLITS
from ..corpus.docbins import read_docs
from ..display.formatting import number, with_interval
from ..errors import InputError
from ..evaluation.held_out import predict_examples
from ..evaluation.scoring import scores_of
from ..messages import Message
from ..metrics import METRICS
from ..predictors.pipeline import Pipeline
from ..storage.files import staged
from ..training.corpus_reader import LABELS
from ..training.recipe import Recipe
from .thresholds import NotApplicable, with_thresholds
from .trials import SEEDS, Trial, other_seeds, run_trials, trained_model

NONE = "none"
THRESHOLDS = "thresholds"


def mitigate(
    model: Path,
    data: Path,
    recipe: Recipe,
    folder: Path,
    *,
    workers: int = 1,
    seeds: int = SEEDS,
) -> tuple[pd.DataFrame, list[Message]]:
    """Try each remedy beside the plain `model`, and return a table and what it shows."""
    corpus = recipe.corpus
    if not corpus.groups or recipe.settings.config:
        raise InputError(
            "`mitigate` needs `groups` in the corpus file, and one of the built-in models."
        )
    attribute = corpus.mitigate.attribute or corpus.groups[0]
    nlp = load_model(model, gpu_id=recipe.gpu_id, cache=recipe.cache)
    parts = {name: read_docs(data / f"{name}.spacy", nlp.vocab) for name in SPLITS}

    def dev_and_test_scores(pipeline: Language) -> tuple[Scores, Scores]:
        predictor = Pipeline(pipeline, corpus.task_kind)
        examples = (predict_examples(predictor, parts[name]) for name in ("dev", "test"))
        dev, test = (scores_of(each, corpus, [attribute]) for each in examples)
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
    trials, notes = _trials(recipe, attribute, parts, folder)
    reruns = other_seeds(recipe, parts, folder / NONE, seeds)
    run_trials([*trials.values(), *reruns], workers=workers)
    for name, trial in trials.items():
        results[name] = dev_and_test_scores(trained_model(trial.folder, recipe).nlp)
    try:
        adjusted = with_thresholds(model, parts["dev"], corpus, attribute)
    except NotApplicable as reason:
        notes.append(Message("thresholds_not_tried", f"Thresholds were not tried: {reason}."))
    else:
        with staged(folder / THRESHOLDS) as scratch:
            adjusted.to_disk(scratch / "model-best")
        results[THRESHOLDS] = dev_and_test_scores(adjusted)
        sentence = (
            f"The thresholds aim at {corpus.mitigate.criterion}, and need each text's {attribute} "
            "when predicting; without it the usual threshold applies."
        )
        notes.append(Message("thresholds_need_group", sentence))
    again = [scores_of(trial.held_out().examples, corpus, [attribute]) for trial in reruns]
    table = remedy_table(results, ranked[0], ranked[-1], again)
    notes.append(what_is_clear(2 * (len(results) - 1), seeds))
    return table, conclusions(table) + notes


def _trials(
    recipe: Recipe, attribute: str, parts: Mapping[str, Sequence[Doc]], folder: Path
) -> tuple[dict[str, Trial], list[Message]]:
    changes: dict[str, dict[str, Any]] = {
        "balance": {"oversample": [attribute, LABELS]},
        "augment": {"augment": recipe.corpus.mitigate.augment},
        "worst_group": {"select": "worst_group"},
    }
    notes: list[Message] = []
    if recipe.kind.is_fitted_in_one_step(recipe.corpus.task_kind):
        del changes["worst_group"]
        sentence = (
            "Selecting on the worst group was not tried: this model has no steps to select among."
        )
        notes.append(Message("selection_not_tried", sentence))
    corpus = recipe.corpus.model_copy(update={"groups": [attribute]})
    trials = {}
    for name, change in changes.items():
        changed = replace(recipe, corpus=corpus, settings=recipe.settings.model_copy(update=change))
        trials[name] = Trial.prepare(changed, parts, folder / name)
    return trials, notes


def remedy_table(
    results: Mapping[str, tuple[Scores, Scores]],
    worse: Key,
    better: Key,
    again: Sequence[Scores] = (),
) -> pd.DataFrame:
    """Tabulate the test scores, and mark the remedy whose weakest group does best on dev.

    `again` are the test scores of the plain model with other seeds. A remedy that trains anew is
    taken to vary as much.
    """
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
        }
        verdicts = {}
        for side, key in (("worse", worse), ("better", better)):
            luck = NO_NOISE if name in (NONE, THRESHOLDS) else plain.seed_noise(again, key).times(2)
            estimates[f"{side}_change"] = test.minus(plain, key, seeds=luck)
            verdicts[f"{side}_clear_gap"] = test.clear_gap(plain, 2 * (len(results) - 1), key, luck)
        row = {
            "remedy": name,
            "chosen": name == max(weakest, key=weakest.__getitem__),
            "metric": test.metric,
            "attribute": worse[0],
            "worse_group": worse[1],
            "better_group": better[1],
            "dev_weakest": abs(weakest[name]),
        }
        for title, estimate in estimates.items():
            row |= estimate.columns(title)
        gap = test.sign * (estimates["better"].value - estimates["worse"].value)
        rows.append(row | {"gap": gap} | verdicts)
    return pd.DataFrame(rows)


def conclusions(table: pd.DataFrame) -> list[Message]:
    """Say what a table of remedies shows."""
    plain, *remedies = table.itertuples()
    sign = 1 if METRICS[plain.metric].higher_is_better else -1
    sentence = (
        f"On dev, {plain.attribute} = {plain.worse_group} did worst and {plain.better_group} best. "
        f"On test, their gap in {METRICS[plain.metric].words} is {number(plain.gap, 3)} without a "
        "remedy."
    )
    notes = [Message("gap_without_remedy", sentence)]
    if plain.gap <= 0:
        sentence = "The test set does not bear out the gap on dev, so there may be none to mend."
        notes.append(Message("gap_not_borne_out", sentence))
    for row in remedies:
        if row.chosen:
            change = with_interval(row.worse_change, row.worse_change_low, row.worse_change_high, 3)
            outcome = "a clear gain" if row.worse_clear_gap == "better" else "no clear gain"
            sentence = (
                f"{row.remedy} was chosen on dev. On test it changes the worse group's score by "
                f"{change}, {outcome}, and the gap to {number(row.gap, 3)}."
            )
            notes.append(Message("remedy_chosen", sentence))
        if row.gap < plain.gap and plain.gap > 0 and sign * row.worse_change <= 0:
            cause = "by a fall for the better group, which may be chance"
            if row.better_clear_gap == "worse":
                cause = "because the better group got worse"
            notes.append(Message("levelling_down", f"{row.remedy} narrows the gap only {cause}."))
    if plain.chosen:
        sentence = "No remedy did better on dev than the model without one, so none is chosen."
        notes.append(Message("no_remedy_chosen", sentence))
    if not any(row.worse_clear_gap == "better" for row in remedies):
        sentence = "No remedy clearly helped the worse group on test."
        notes.append(Message("no_remedy_helped", sentence))
    return notes
