"""Score the model on the test set, overall and by group."""

from spacy_fairtrain.components.loading import load_model
from spacy_fairtrain.files import read_json
from spacy_fairtrain.report.terminal import baseline_text
from spacy_fairtrain.training.evaluation import evaluate_model
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import run_step


def evaluate(run: Run) -> None:
    nlp = load_model(run.output / "model-best", gpu_id=run.gpu_id)
    test, train = run.docs("test", nlp.vocab), run.docs("train", nlp.vocab)
    unit = read_json(run.data / "split.json")["unit"]
    evaluation = evaluate_model(nlp, test, train, run.corpus, unit)
    evaluation.to_disk(run.output)
    print(f"{run.title}\n{baseline_text(evaluation.scores)}\n{evaluation.audit}")


if __name__ == "__main__":
    run_step(evaluate)
