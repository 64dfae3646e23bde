"""Several models on one test set, beside the trivial baseline."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from spacy.vocab import Vocab

from ..config.corpus_file import CorpusFile
from ..evaluation.comparison import compare_systems, overall_rows
from ..evaluation.held_out import HeldOut
from ..evaluation.scoring import scores_of
from ..models import all_model_kinds
from ..storage.files import read_json
from .trials import Trial

BASELINE = "(baseline)"
_COLUMNS = [
    "model", "metric", "value", "low", "high", "difference", "difference_low", "difference_high",
    "worst_group", "worst_value", "dev_score", "training_seconds", "words_per_second",
    "clear_gap", "seeds", "seed_deviation",
]  # fmt: skip


def usual_models(corpus: CorpusFile) -> list[str]:
    """List the task's default model, one quick rival that can run here, and the corpus file's."""
    task = corpus.task_kind
    quick = (kind for kind in all_model_kinds().values() if kind.is_quick and kind.is_installed())
    rivals = [kind for kind in quick if kind.supports(task) and kind.name != task.default_model]
    rivals.sort(key=lambda kind: not kind.caches_embeddings)  # a pretrained one is the stronger
    names = [task.default_model, *(kind.name for kind in rivals[:1]), *corpus.models]
    return list(dict.fromkeys(names))


def compare_models(
    folders: Mapping[str, Path],
    data: Path,
    corpus: CorpusFile,
    reruns: Mapping[str, Sequence[Trial]],
) -> pd.DataFrame:
    """Tabulate evaluated models, the best on dev first. Differences are from that one.

    `reruns` are each model's trainings with other seeds, which show how much is luck.
    """
    vocab = Vocab()
    costs = {name: _dev_score_and_cost(folder) for name, folder in folders.items()}
    order = sorted(folders, key=lambda name: -costs[name]["dev_score"])
    held_out = {name: HeldOut.from_disk(data, folders[name], vocab) for name in order}
    examples = {name: held_out[name].examples for name in order}
    examples[BASELINE] = held_out[order[0]].baseline(corpus.task_kind)
    scores = {name: scores_of(examples[name], corpus, corpus.groups) for name in examples}
    again = {
        name: [scores_of(trial.held_out().examples, corpus) for trial in reruns[name]]
        for name in order
    }
    luck = {name: scores[name].seed_noise(again[name]) for name in order}
    table = overall_rows(compare_systems(scores, luck), scores)
    for name in order:
        deviation = luck[name].variance ** 0.5 if again[name] else None
        costs[name] |= {"seeds": 1 + len(again[name]), "seed_deviation": deviation}
    return table.join(pd.DataFrame([costs.get(name, {}) for name in table["model"]]))[_COLUMNS]


def _dev_score_and_cost(folder: Path) -> dict[str, Any]:
    training = read_json(folder / "training.json")
    return {
        "dev_score": training["dev_score"],
        "training_seconds": training["seconds"],
        "words_per_second": round(read_json(folder / "metrics.json")["speed"]),
    }
