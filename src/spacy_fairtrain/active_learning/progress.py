"""What each round has gained, measured on one test set, and how the next hours are best spent."""

import filecmp
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import isnan, nan
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from ..audit.contrast import Estimate, Scores
from ..corpus.docbins import write_docs
from ..evaluation.scoring import scores_of
from ..experiments.trials import predict_test_set
from ..messages import Message, dump_messages
from ..schema import drawn
from ..storage.files import digest, remove, write_text
from ..text.cutting import count_words
from ..training.recipe import Recipe
from ..training.train import train_model
from . import messages as sentences

FLAT, SMALL = 0.02, 0.05
"""A gain that is surely below these counts as none, and as small."""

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
        mark = digest(recipe.fingerprint(), _content(then, recipe), recipe.code())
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
    state, verdict = _trend(scores, words)
    advice = sentences.next_hours(state, _least_known_group(scores[numbers[-1]], pool))
    return {
        "table": table,
        "state": state,
        "verdict": str(verdict),
        "advice": " ".join(map(str, advice)),
        **dump_messages(advice),
    }


def _round_of(doc: Doc) -> int:
    return int(drawn(doc).get("round", 0))


def _can_train(parts: Parts, recipe: Recipe) -> bool:
    task = recipe.corpus.task_kind
    labels = {name: {x for doc in docs for x in task.labels(doc)} for name, docs in parts.items()}
    return bool(labels["dev"]) and len(labels["train"]) >= (2 if task.has_classes else 1)


def _content(parts: Parts, recipe: Recipe) -> list[object]:
    """List what a model learns from, without the metadata that later rounds may change."""
    task = recipe.corpus.task_kind
    return [
        (name, doc.text, [annotation.key for annotation in task.annotations(doc)])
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
    _share_encoder(folder)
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
    _share_encoder(folder)
    write_text(folder / "finished", mark)


def _share_encoder(folder: Path) -> None:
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


def _trend(scores: Mapping[int, Scores], words: Mapping[int, int]) -> tuple[str, Message]:
    """Set the last model against the latest with two thirds of its words or fewer.

    One small round gains little even while the curve is steep, so it could not tell.
    """
    *earlier, last = scores
    smaller = [number for number in earlier if words[number] <= 2 / 3 * words[last]]
    if not smaller:
        sentence = "It is too early to tell whether the gains have flattened."
        return "too_early", Message("too_early_for_a_trend", sentence)
    gain = scores[last].minus(scores[smaller[-1]])
    if gain.low > 0:
        state = "rising"
    elif gain.high < FLAT:
        state = "flat"
    else:
        state = "nearly_flat" if gain.high < SMALL else "unknown"
    return state, sentences.trend(state, words[smaller[-1]], words[last], *gain)


def _least_known_group(scores: Scores, pool: Mapping[str, Any]) -> tuple[str, str, int] | None:
    """Return the group with the widest interval, and how many more test units it has.

    Groups that have units to spare come first, since more of the same units helps little.
    """
    spare = {
        (attribute, group): count
        for attribute, groups in pool.get("spare_test_units", {}).items()
        for group, count in groups.items()
    }

    def width(key: tuple[str, str]) -> float:
        score = scores.score(key) if key in scores.samples else Estimate(nan, nan, nan)
        return 1.0 if isnan(score.low) else score.high - score.low

    keys = [key for key in spare if spare[key] or key in scores.samples]
    least_known = max(keys, key=lambda key: (spare[key] > 0, width(key)), default=None)
    return (*least_known, spare[least_known]) if least_known else None
