"""Train on growing shares of the training set, to see whether more annotation would help."""

from spacy_fairtrain import api


def curve(run: api.Run) -> None:
    print(f"\n{api.learning_curve(run)}")


if __name__ == "__main__":
    api.run_step(curve)
