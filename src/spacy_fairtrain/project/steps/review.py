"""The step `review`: a batch of the annotations most likely to be wrong."""

from pathlib import Path

from ...active_learning import messages as sentences
from ...active_learning.review import find_suspects, findings_table, passages_to_review
from ...display.console import bullets, paragraph
from ...errors import InputError
from ...labelling.batch import FINDINGS, next_number, numbered, write_batch
from ...labelling.entries import Round, now_but_after
from ...labelling.importing import open_store
from ...labelling.labels import labels_to_offer
from ...report.terminal import findings_text
from ...storage.files import write_frame
from ...storage.outputs import own_folder
from .. import inputs
from ..run import Run
from ..setup import Setup
from .base import FINISHED_TRIALS, TRIAL_FILES, Step, or_with_a_run, printing
from .split import Sets
from .suggest import Batch, after_annotating, label_counts


def _in_project(run: Run) -> Batch:
    return _review(Setup.of(run), run.output / "review", run.words, run.folds, run.processes)


@or_with_a_run(_in_project)
def review(
    sets: Sets,
    output: str | Path,
    *,
    model: str = "default",
    words: int = 5000,
    folds: int = 5,
    seed: int = 0,
    gpu_id: int = -1,
    workers: int = 1,
) -> Batch:
    """List the annotations most likely to be wrong, and write their passages as a batch.

    Args:
        sets: What `split` returned, for a corpus file. The batch goes to rounds/ under its name.
        output: The folder for the list and the models: a new or empty one, or an earlier call's.
        model: The model's name, as for `train`.
        words: The size of the batch.
        folds: How many models to train, each of which judges the texts that it has not seen.
        seed: Decides the folds and the training.
        gpu_id: The GPU's number, or -1 for the CPU.
        workers: The number of processes.
    """
    setup = Setup.within(Path(output), sets.settings, model=model, seed=seed, gpu_id=gpu_id)
    with own_folder(Path(output), "review") as folder:
        sets._store(setup.data)
        return _review(setup, folder, words, folds, workers)


def _review(setup: Setup, work: Path, words: int, folds: int, workers: int) -> Batch:
    corpus, task = setup.corpus, setup.corpus.task_kind
    if not task.has_rounds:
        raise InputError(f"A review is for spans and classes, and the task is {task.name}.")
    store = open_store(corpus)
    docs = [*setup.docs("train"), *setup.docs("dev")]
    findings = find_suspects(docs, setup.recipe, work, folds=folds, workers=workers)
    table = findings_table(findings)
    write_frame(work / FINDINGS, table)
    passages = (passage for each in store.live_rounds for passage in each.passages)
    reviewed = {passage.text for passage in passages if passage.role == "review"}
    suspects = passages_to_review(findings, reviewed, task, next_number(store), words)
    listed = [findings_text(table), bullets([sentences.test_set_not_reviewed()])]
    if not suspects:
        closing = f"No new passage looks wrong enough for a batch. The list is {work / FINDINGS}"
        return Batch(None, table, [*listed, closing])
    batch = Round(
        time=now_but_after(each.time for each in store.rounds),
        task=corpus.task,
        labels=labels_to_offer(corpus, label_counts(setup.data)),
        passages=suspects,
    )
    folder, steps = write_batch(
        batch,
        {},
        corpus,
        store,
        after_annotating(setup.run),
        lambda scratch: write_frame(scratch / FINDINGS, table),
    )
    opening = paragraph(
        f"Round {batch.number} holds the {len(suspects):,} most suspect passages. The whole list "
        f"is {(folder / FINDINGS).as_posix()}. Go through them with `fairtrain label`, in the "
        "queue Suspects. Or:"
    )
    return Batch(folder, table, [*listed, opening, numbered(steps)])


STEPS = [
    Step(
        name="review",
        function=printing(_in_project),
        needs="split",
        folder=lambda run: run.output / "review",
        inputs=inputs.trained_on,
        outputs=(FINDINGS,),
        workfiles=TRIAL_FILES,
        progress=FINISHED_TRIALS,
    )
]
