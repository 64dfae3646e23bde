"""Swap names and words, or damage the test texts, and see what the model does."""

from spacy_fairtrain import api


def probe(run: api.Run) -> None:
    print(api.probe(run))


if __name__ == "__main__":
    api.run_step(probe)
