"""Several models on one test set, beside the trivial baseline."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from spacy.vocab import Vocab

from ..corpus.settings import CorpusFile
from ..files import read_json
from ..tasks import DOCUMENT_TASKS
from .evaluation import PREDICTIONS, HeldOut, baselines, scores_of


def usual_models(corpus: CorpusFile) -> list[str]:
    """The quick models that suit the task and can run here, and the corpus file's own."""
    names = ["linear" if corpus.task in DOCUMENT_TASKS else "cnn"]
    names += ["frozen"] if find_spec("spacy_transformers") else ["cnn"]
    return list(dict.fromkeys([*names, *corpus.models]))


def compare_models(folders: Mapping[str, Path], data: Path, corpus: CorpusFile) -> pd.DataFrame:
    """A row for each evaluated model, the best on dev first. Differences are from that one."""
    vocab = Vocab()
    held_out = {
        name: HeldOut.from_disk(data, folder / PREDICTIONS, vocab)
        for name, folder in folders.items()
    }
    facts: dict[str, dict[str, Any]] = {}
    for name, folder in folders.items():
        training = read_json(folder / "training.json")
        speed = read_json(folder / "metrics.json")["speed"]
        facts[name] = {
            "dev_score": training["dev_score"],
            "training_seconds": training["seconds"],
            "words_per_second": round(speed),
        }
    order = sorted(folders, key=lambda name: -facts[name]["dev_score"])
    examples = {name: held_out[name].examples for name in order} | {
        "(baseline)": baselines([held_out[order[0]]], corpus.task)
    }
    scores = {name: scores_of(found, corpus, corpus.groups) for name, found in examples.items()}
    rows = []
    for name, score in scores.items():
        row = {"model": name, "metric": score.metric, "worst_group": "", **score.score()._asdict()}
        if name != order[0]:
            row |= dict(
                zip(
                    ("difference", "difference_low", "difference_high"),
                    score.minus(scores[order[0]]),
                    strict=True,
                )
            )
        for key in score.ranked_groups()[:1]:
            row |= {"worst_group": " = ".join(key), "worst_value": score.score(key).value}
        rows.append(row | facts.get(name, {}))
    columns = [
        "model",
        "metric",
        "value",
        "low",
        "high",
        "difference",
        "difference_low",
        "difference_high",
        "worst_group",
        "worst_value",
        *facts[order[0]],
    ]
    return pd.DataFrame(rows, columns=columns)
