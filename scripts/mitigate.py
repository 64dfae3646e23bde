"""Try remedies for a gap, and show what each gains and costs."""

from spacy_fairtrain.files import write_frame, write_text
from spacy_fairtrain.report.drawing import save_figure
from spacy_fairtrain.report.figures import remedies_figure
from spacy_fairtrain.report.terminal import bullets, remedies_text
from spacy_fairtrain.training.mitigate import mitigate as try_remedies
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import code_digest, run_step


def mitigate(run: Run) -> None:
    folder = run.output / "mitigate"
    table, conclusions = try_remedies(
        run.output / "model-best",
        run.data,
        run.recipe,
        folder,
        workers=run.processes,
        code=code_digest(),
    )
    write_frame(folder / "remedies.csv", table)
    write_text(folder / "remedies.txt", bullets(conclusions) + "\n")
    save_figure(remedies_figure(table, run.corpus.epsilon), folder / "remedies")
    print(
        f"\n{remedies_text(table)}\n\n{bullets(conclusions)}\n\nThe table, figure and models "
        f"are in {folder}"
    )


if __name__ == "__main__":
    run_step(mitigate, needs="train")
