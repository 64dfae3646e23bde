"""Train with spaCy, on a config that is saved beside the model. The test set plays no part."""

from spacy_fairtrain.training.train import train_model
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import discard_results, run_step


def train(run: Run) -> None:
    print(f"Training the model {run.model_name} for {run.corpus.task}.", flush=True)
    train_model(run.recipe, run.data, run.output)
    discard_results(run)
    print(f"The model is {run.output / 'model-best'}")


if __name__ == "__main__":
    run_step(train)
