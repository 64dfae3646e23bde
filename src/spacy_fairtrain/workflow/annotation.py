"""What `annotate` takes from a project: the model, and its held-out errors."""

from pathlib import Path

from spacy.training import Example
from spacy.vocab import Vocab

from ..annotate import messages as sentences
from ..annotate.answers import counting_for_task
from ..annotate.counting import Counting
from ..annotate.shards import Job
from ..corpus.settings import CorpusFile
from ..evaluation.held_out import HeldOut
from ..files import digest, digest_path, read_json
from ..messages import Message
from ..versions import library_digest
from .catalogue import STEPS
from .run import Run
from .staleness import has_changed


def job_for(
    model: Path, corpus: CorpusFile, folder: Path, gpu_id: int, questions: tuple[str, ...] = ()
) -> Job:
    """Describe the work of annotating into `folder`, for any process to do a part of."""
    return Job(
        model=model.resolve(),
        task=corpus.task,
        passage_characters=corpus.passage_characters,
        folder=folder.resolve(),
        gpu_id=gpu_id,
        questions=questions,
        key=digest(digest_path(model), gpu_id, *questions, library_digest()),
    )


def annotation_job(run: Run) -> Job:
    return job_for(run.output / "model-best", run.corpus, run.output / "annotations", run.gpu_id)


def counting_for(run: Run) -> tuple[Counting, Message]:
    """Prepare the correction of counts, and say on which predictions it rests."""
    vocab = Vocab()
    folds, basis = _held_out_predictions(run, vocab)
    task, gold = run.corpus.task_kind, run.docs("all", vocab)
    return counting_for_task(task)(task, run.corpus.groups, gold, folds), basis


def _held_out_predictions(run: Run, vocab: Vocab) -> tuple[list[list[Example]], Message]:
    """Take those of cross-validation if they are up to date, and else those on the test set."""
    crossval = run.output / "crossval"
    has_crossval = (crossval / "metrics.json").exists()
    if "pool" in read_json(run.data / "conversion.json"):  # only the test set speaks for the pool
        test = HeldOut.from_disk(run.data, run.output, vocab).examples
        return [test], sentences.errors_from_test_set_alone()
    if has_crossval and not has_changed(STEPS["crossval"], run):
        count = len(read_json(crossval / "metrics.json")["folds"])
        folders = [crossval / f"fold-{number}" for number in range(1, count + 1)]
        folds = [HeldOut.from_disk(folder, folder, vocab).examples for folder in folders]
        return folds, sentences.errors_from_crossval()
    test = HeldOut.from_disk(run.data, run.output, vocab).examples
    return [test], sentences.errors_from_test_set(crossval_is_stale=has_crossval)
