"""Train with spaCy, on a config that is saved beside the model. The test set plays no part."""

from spacy_fairtrain import api


def train(run: api.Run) -> None:
    api.train(
        api.Sets.of(run),
        run.output,
        model=run.model,
        seed=run.seed,
        gpu_id=run.gpu_id,
        verbose=run.verbose,
    )


if __name__ == "__main__":
    api.run_step(train)
