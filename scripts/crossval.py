"""Cross-validate, and audit the pooled predictions: every unit counts towards the intervals."""

from spacy_fairtrain import api


def crossval(run: api.Run) -> None:
    print(f"\n{api.cross_validate(run)}")


if __name__ == "__main__":
    api.run_step(crossval)
