"""Train on growing shares of the training set, to see whether more annotation would help."""

from spacy_fairtrain.files import write_frame
from spacy_fairtrain.report.drawing import save_figure
from spacy_fairtrain.report.figures import curve_figure
from spacy_fairtrain.report.terminal import bullets, curve_text
from spacy_fairtrain.training.curve import learning_curve
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import code_digest, run_step


def curve(run: Run) -> None:
    folder = run.output / "curve"
    table, advice = learning_curve(
        run.docs("train"),
        run.docs("dev"),
        run.recipe,
        folder,
        workers=run.processes,
        code=code_digest(),
    )
    write_frame(folder / "curve.csv", table)
    save_figure(curve_figure(table), folder / "curve")
    print(f"\n{curve_text(table)}\n\n{bullets(advice)}\n\nThe table and figure are in {folder}")


if __name__ == "__main__":
    run_step(curve, needs="split")
