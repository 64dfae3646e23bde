"""What each round has gained, measured on one test set."""

import filecmp
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import nan
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from ..audit.contrast import Estimate, Scores
from ..corpus.docbins import write_docs
from ..evaluation.scoring import scores_of
from ..experiments.trials import predict_test_set
from ..messages import dump_messages
from ..schema import drawn, unknown_labels
from ..storage.files import digest, remove, write_text
from ..text.cutting import count_words
from ..training.recipe import Recipe
from ..training.train import train_model
from .advice import is_far_smaller, next_hour, trend

Parts = Mapping[str, Sequence[Doc]]


def progress_by_round(
    model: Path,
    data: Path,
    parts: Parts,
    examples: Sequence[Example],
    pool: Mapping[str, Any],
    recipe: Recipe,
) -> dict[str, Any]:
    """Score, on today's test set, a model for the training data as they were after each round.

    `model` is the folder of today's model, and `examples` are its predictions. Round 0 is the
    source alone. `pool` is what conversion.json says of the pool.
    """
    corpus = recipe.corpus
    numbers = sorted({_round_of(doc) for docs in parts.values() for doc in docs})
    scores: dict[int, Scores] = {}
    words: dict[int, int] = {}
    for number in numbers:
        then = {name: [doc for doc in parts[name] if _round_of(doc) <= number] for name in parts}
        if number != numbers[-1] and not _can_train(then, recipe):
            continue
        folder = model / "rounds" / f"{number:02}"
        mark = digest(recipe.fingerprint(), learnt_from(then, recipe), recipe.code())
        if number == numbers[-1]:
            _keep(model / "model-best", folder, mark)
            predicted = examples
        else:
            _train_unless_kept(then, folder, mark, recipe)
            predicted = predict_test_set(folder, data, recipe)
        scores[number] = scores_of(predicted, corpus, corpus.groups)
        words[number] = sum(count_words(doc.text) for docs in then.values() for doc in docs)
    table = []
    for number in sorted({*scores, *(each["round"] for each in pool["rounds"])}):
        # A round of test passages alone leaves the model as it was.
        if trained := [earlier for earlier in scores if earlier <= number]:
            table.append(_row(number, scores[trained[-1]], words[trained[-1]], pool))
    *earlier, last = scores
    smaller = [
        (scores[number], words[number])
        for number in earlier
        if is_far_smaller(words[number], words[last])
    ]
    state, verdict = trend((scores[last], words[last]), smaller[-1] if smaller else None)
    advice = next_hour(state, scores[last], pool)
    return {
        "table": table,
        "state": state,
        "verdict": str(verdict),
        "advice": str(advice),
        **dump_messages([advice]),
    }


def _round_of(doc: Doc) -> int:
    return int(drawn(doc).get("round", 0))


def _can_train(parts: Parts, recipe: Recipe) -> bool:
    task = recipe.corpus.task_kind
    labels = {name: {x for doc in docs for x in task.labels(doc)} for name, docs in parts.items()}
    return bool(labels["dev"]) and len(labels["train"]) >= (2 if task.has_classes else 1)


def learnt_from(parts: Parts, recipe: Recipe) -> list[object]:
    """List what a model learns from, without the metadata that later rounds may change."""
    task = recipe.corpus.task_kind
    return [
        (name, doc.text, [each.key for each in task.annotations(doc)], unknown_labels(doc))
        for name, docs in parts.items()
        for doc in docs
    ]


def _is_kept(folder: Path, mark: str) -> bool:
    has_files = (folder / "finished").is_file() and (folder / "model-best").is_dir()
    return has_files and (folder / "finished").read_text() == mark


def _keep(model: Path, folder: Path, mark: str) -> None:
    """Keep today's model, so that it need not be trained again after the next round."""
    remove(folder)
    shutil.copytree(model, folder / "model-best")
    share_encoder(folder)
    write_text(folder / "finished", mark)


def _train_unless_kept(parts: Parts, folder: Path, mark: str, recipe: Recipe) -> None:
    if _is_kept(folder, mark):
        return
    print(f"Training the model of round {int(folder.name)}, to score it on today's test set.")
    remove(folder)
    for name, docs in parts.items():
        write_docs(folder / f"{name}.spacy", docs)
    train_model(recipe, folder, folder, shows="nothing")
    remove(folder / "model-last")
    share_encoder(folder)
    write_text(folder / "finished", mark)


def share_encoder(folder: Path) -> None:
    """Store a frozen encoder's weights once for all rounds, where the disk has hard links."""
    for own in folder.glob("model-best/encoder/weights/*.safetensors"):
        twins = folder.parent.glob(f"*/{own.relative_to(folder).as_posix()}")
        same = (twin for twin in twins if twin != own and filecmp.cmp(twin, own, shallow=False))
        if twin := next(same, None):
            with suppress(OSError):
                os.link(twin, own.with_suffix(".link"))
                own.with_suffix(".link").replace(own)


def _row(number: int, scores: Scores, words: int, pool: Mapping[str, Any]) -> dict[str, Any]:
    worst = next(iter(scores.ranked_groups(least=1)), None)
    return {
        "round": number,
        "training_words": words,
        "test_words": sum(each["test"] for each in pool["rounds"] if each["round"] <= number),
        "metric": scores.metric,
        **scores.score()._asdict(),
        "worst_group": " = ".join(worst) if worst else "",
        **(scores.score(worst) if worst else Estimate(nan, nan, nan)).columns("worst"),
    }
