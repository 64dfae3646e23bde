"""What `annotate` takes from the project: the model, and its held-out errors."""

from spacy.vocab import Vocab

from ..annotate.counting import Counting
from ..annotate.shards import Job
from ..files import digest, digest_path, read_json
from ..training.evaluation import PREDICTIONS, HeldOut
from .run import Run
from .steps import code_digest


def annotation_job(run: Run) -> Job:
    model = (run.output / "model-best").resolve()
    return Job(
        model=model,
        task=run.corpus.task,
        passage_characters=run.corpus.passage_characters,
        folder=(run.output / "annotations").resolve(),
        gpu_id=run.gpu_id,
        key=digest(
            digest_path(model), run.gpu_id, code_digest(("corpus", "components", "annotate"))
        ),
    )


def counting_for(run: Run) -> tuple[Counting, str]:
    """Cross-validated predictions if they are of today's data and settings, else the test set's."""
    crossval, vocab = run.output / "crossval", Vocab()
    scores = read_json(crossval / "metrics.json") if (crossval / "metrics.json").exists() else {}
    folders = [crossval / f"fold-{n}" for n, _ in enumerate(scores.get("folds", []), 1)]
    if scores.get("origin") == run.origin:
        folds = [
            HeldOut.from_disk(folder, folder / PREDICTIONS, vocab).examples for folder in folders
        ]
        basis = "The errors were measured by cross-validation, on models trained like this one."
    else:
        folds = [HeldOut.from_disk(run.data, run.output / PREDICTIONS, vocab).examples]
        basis = (
            "The errors were measured on the test set. Run `crossval` first to use every "
            "annotated unit."
        )
    return Counting(run.corpus.task, run.corpus.groups, run.docs("all", vocab), folds), basis
