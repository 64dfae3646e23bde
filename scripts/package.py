"""Build a wheel of the model, with its model card."""

from spacy_fairtrain import api


def package(run: api.Run) -> None:
    api.package(run)


if __name__ == "__main__":
    api.run_step(package)
