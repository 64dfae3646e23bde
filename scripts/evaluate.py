"""Score the model on the test set, overall and by group."""

from spacy_fairtrain import api


def evaluate(run: api.Run) -> None:
    results = api.evaluate(api.Model.of(run))
    results.to_disk(run.output)
    run.detail(results)


if __name__ == "__main__":
    api.run_step(evaluate)
