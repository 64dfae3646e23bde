"""Delete what was generated for one corpus, and the cache of embeddings. Sources stay."""

from spacy_fairtrain import api


def clean(run: api.Run) -> None:
    api.clean(run)


if __name__ == "__main__":
    api.run_step(clean)
