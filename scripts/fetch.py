"""Download a public corpus, check its files, and show whom to credit."""

from spacy_fairtrain import api


def fetch(run: api.Run) -> None:
    api.fetch(run)


if __name__ == "__main__":
    api.run_step(fetch)
