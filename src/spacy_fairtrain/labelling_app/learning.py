"""The job that trains on the answers so far, and scores the model.

It works in the page's own folder, so the project's model and report stay as they are.
"""

import math
import shutil
from contextlib import suppress
from pathlib import Path

from ..active_learning.advice import Trained, is_far_smaller, next_hour, trend
from ..active_learning.progress import learnt_from, share_encoder
from ..errors import InputError
from ..evaluation.scoring import scores_of
from ..experiments.trials import predict_test_set
from ..labelling.importing import open_store
from ..metrics import METRICS
from ..project.steps.convert import convert
from ..project.steps.split import Sets, split
from ..storage.files import digest, read_json, remove
from ..text.cutting import count_words
from ..training.checks import check_training_set
from ..training.train import train_model
from .workspace import Activity, Labels, Progress, Score, TrainedModel, Workspace

_SURELY_ENOUGH = 40
"""With fewer answers, data that cannot be split or learnt from are no fault."""
_SPACING = 1.25
"""An earlier model is kept for the trend if the one before it had this much less to learn from."""


def current_sets(workspace: Workspace) -> Sets:
    run = workspace.run
    converted = convert(corpus_file=run.corpus_file)
    workspace.write(Labels(counts=converted._conversion.summary["labels"]))
    history, own = run.corpus.split_history, workspace.folder / "splits.json"
    if not run.corpus.source:
        # A pool's test set is settled anyway, and colleagues would each change the file.
        remove(own)
        if history and history.exists():
            shutil.copyfile(history, own)
        history = own
    return split(converted, seed=run.seed, remember=history)


def learn(workspace: Workspace) -> None:
    run, recipe = workspace.run, workspace.run.recipe
    workspace.write(Activity())
    try:
        sets = current_sets(workspace)
        sets._store(workspace.data)
        check_training_set(recipe, workspace.data)
    except InputError:
        if run.corpus.source or len(open_store(run.corpus).answers) >= _SURELY_ENOUGH:
            raise
        return
    progress = workspace.read(Progress)
    settings = digest(recipe.fingerprint(), run.corpus.unit, run.corpus.split.fresh_start)
    if progress.settings != settings:
        progress = Progress(settings=settings)
    progress.models = [each for each in progress.models if Path(each.folder).is_dir()]
    _remove_unused_models(workspace, progress)
    parts = {"train": sets.train, "dev": sets.dev}
    content = digest(settings, learnt_from(parts, recipe))
    if not progress.models or progress.models[-1].content != content:
        words = sum(count_words(doc.text) for docs in parts.values() for doc in docs)
        first = "" if progress.models else " The first time takes longest."
        workspace.write(Activity(doing=f"Training on {words:,} words.{first}"))
        folder = workspace.folder / "models" / content[:12]
        train_model(recipe, workspace.data, folder, shows="nothing")
        remove(folder / "model-last")
        share_encoder(folder)
        model = TrainedModel(folder=str(folder), words=words, content=content)
        progress.models = _worth_keeping([*progress.models, model])
        workspace.write(progress)
    workspace.write(Activity(doing="Scoring the model"))
    _score(workspace, progress, len(sets.test))
    workspace.write(progress)


def _worth_keeping(models: list[TrainedModel]) -> list[TrainedModel]:
    """Keep the latest, the one to compare it with, and a few between for later comparisons."""
    *earlier, latest = models
    far = [place for place, each in enumerate(earlier) if is_far_smaller(each.words, latest.words)]
    kept: list[TrainedModel] = []
    for each in earlier[far[-1] if far else 0 :]:
        if each.words < latest.words and (not kept or each.words >= _SPACING * kept[-1].words):
            kept.append(each)
    return [*kept, latest]


def _remove_unused_models(workspace: Workspace, progress: Progress) -> None:
    used = {Path(each.folder) for each in progress.models}
    for folder in workspace.folder.glob("models/*"):
        if folder not in used:
            with suppress(OSError):  # on Windows, the other job may have it open
                remove(folder)


def _score(workspace: Workspace, progress: Progress, test_passages: int) -> None:
    corpus, latest = workspace.run.corpus, progress.models[-1]

    def scored(model: TrainedModel) -> Trained:
        examples = predict_test_set(Path(model.folder), workspace.data, workspace.run.recipe)
        return scores_of(examples, corpus, corpus.groups), model.words

    smaller = [each for each in progress.models if is_far_smaller(each.words, latest.words)]
    now = scored(latest)
    state, verdict = trend(now, scored(smaller[-1]) if smaller else None)
    pool = read_json(workspace.data / "conversion.json").get("pool", {})
    advice = next_hour(state, now[0], pool)
    value, low, high = (None if math.isnan(each) else each for each in now[0].score())
    progress.score = None
    if value is not None:
        progress.score = Score(
            name=METRICS[now[0].metric].words,
            value=value,
            low=low,
            high=high,
            test_passages=test_passages,
            training_words=latest.words,
        )
    progress.advice = f"{verdict} {advice}"
    progress.focus = advice.command.focus if advice.command else ""
