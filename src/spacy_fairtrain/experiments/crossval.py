"""Cross-validation: every unit is predicted once, by a model that never saw it."""

from collections.abc import Sequence
from pathlib import Path

from spacy.tokens import Doc

from ..errors import InputError
from ..evaluation.scoring import Evaluation, evaluate
from ..splitting.confounds import label_follows_a_field
from ..splitting.split import describe_folds, make_folds
from ..splitting.units import assign_units
from ..storage.files import read_json, remove
from ..training.recipe import Recipe
from .trials import Trial, run_trials


def cross_validate(
    docs: Sequence[Doc],
    recipe: Recipe,
    folder: Path,
    *,
    folds: int = 5,
    workers: int = 1,
    scheduler: str = "",
    seconds_each: float = 0,
) -> Evaluation:
    """Train a model for each fold in `folder`, and audit their pooled predictions."""
    if folds < 2:
        raise InputError(f"`folds` must be 2 or more, and is {folds}.")
    unit, notes = assign_units(docs, recipe.corpus.unit, recipe.corpus.task_kind)
    splits = make_folds(docs, recipe.corpus, folds, recipe.seed)
    remove(folder / "metrics.json")  # it would vouch for folds that are about to change
    trials = [
        Trial.prepare(recipe, parts, folder / f"fold-{n}") for n, parts in enumerate(splits, 1)
    ]
    run_trials(trials, workers=workers, scheduler=scheduler, seconds_each=seconds_each)
    evaluation = evaluate([trial.held_out() for trial in trials], recipe.corpus, unit)
    evaluation.audit.messages.extend([*notes, *label_follows_a_field(docs, recipe.corpus)])
    evaluation.scores["folds"] = [read_json(trial.folder / "training.json") for trial in trials]
    evaluation.scores["fold_design"] = describe_folds(docs, splits, recipe.corpus)
    return evaluation
