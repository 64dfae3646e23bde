"""Swap names and words, or damage the test texts, and see what the model does."""

from spacy_fairtrain.components.loading import load_model
from spacy_fairtrain.files import write_frame
from spacy_fairtrain.report.terminal import probe_text
from spacy_fairtrain.training.probe import probe as probe_model
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import run_step


def probe(run: Run) -> None:
    nlp = load_model(run.output / "model-best", gpu_id=run.gpu_id)
    table = probe_model(nlp, run.docs("test", nlp.vocab), run.corpus, run.seed)
    write_frame(run.output / "probe.csv", table)
    print(f"{probe_text(table)}\n\nEach row covers the test texts that its change touched.")
    print(f"The table is {run.output / 'probe.csv'}")


if __name__ == "__main__":
    run_step(probe, needs="train")
