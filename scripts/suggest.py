"""Choose the pool's next passages to annotate, and write them as a batch for Label Studio."""

from spacy_fairtrain import api


def suggest(run: api.Run) -> None:
    print(f"\n{api.suggest(run)}")


if __name__ == "__main__":
    api.run_step(suggest)
