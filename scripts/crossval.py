"""Cross-validate, and audit the pooled predictions: every unit counts towards the intervals."""

from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.page import write_report
from spacy_fairtrain.report.terminal import baseline_text
from spacy_fairtrain.training.crossval import cross_validate
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import code_digest, run_step


def crossval(run: Run) -> None:
    folder, title = run.output / "crossval", f"{run.title}, cross-validated"
    evaluation = cross_validate(
        run.docs("all"),
        run.recipe,
        folder,
        folds=run.folds,
        workers=run.processes,
        scheduler=run.scheduler,
        code=code_digest(),
    )
    evaluation.scores["origin"] = run.origin
    evaluation.to_disk(folder)
    print(f"\n{title}\n{baseline_text(evaluation.scores)}\n{evaluation.audit}\n")
    facts = Facts.from_disk(folder, title, run.corpus, run.data)
    print(f"The report is {write_report(facts, folder)}")


if __name__ == "__main__":
    run_step(crossval, needs="convert")
