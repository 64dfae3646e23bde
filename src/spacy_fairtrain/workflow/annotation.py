"""What `annotate` takes from the project: the model, and its held-out errors."""

from spacy.vocab import Vocab

from ..annotate.counting import Counting
from ..annotate.shards import Job
from ..files import digest, digest_path, read_json
from ..training.evaluation import PREDICTIONS, HeldOut
from .catalogue import STEPS
from .records import code_digest
from .run import Run
from .staleness import has_changed


def annotation_job(run: Run) -> Job:
    model = (run.output / "model-best").resolve()
    return Job(
        model=model,
        task=run.corpus.task,
        passage_characters=run.corpus.passage_characters,
        folder=(run.output / "annotations").resolve(),
        gpu_id=run.gpu_id,
        key=digest(digest_path(model), run.gpu_id, code_digest(without=("report",))),
    )


def counting_for(run: Run) -> tuple[Counting, str]:
    """Cross-validated predictions if they are of today's data and settings, else the test set's."""
    crossval, vocab = run.output / "crossval", Vocab()
    scores = read_json(crossval / "metrics.json") if (crossval / "metrics.json").exists() else {}
    if scores and not has_changed(STEPS["crossval"], run):
        folders = [crossval / f"fold-{n}" for n, _ in enumerate(scores["folds"], 1)]
        folds = [
            HeldOut.from_disk(folder, folder / PREDICTIONS, vocab).examples for folder in folders
        ]
        basis = "The errors were measured by cross-validation, on models trained like this one."
    else:
        folds = [HeldOut.from_disk(run.data, run.output / PREDICTIONS, vocab).examples]
        advice = "Run `crossval` first to use every annotated unit."
        if scores:
            advice = "The results of `crossval` are out of date; run it again to use every unit."
        basis = f"The errors were measured on the test set. {advice}"
    return Counting(run.corpus.task, run.corpus.groups, run.docs("all", vocab), folds), basis
