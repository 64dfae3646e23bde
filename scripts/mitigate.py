"""Try remedies for a gap, and show what each gains and costs."""

from spacy_fairtrain import api


def mitigate(run: api.Run) -> None:
    print(f"\n{api.mitigate(run)}")


if __name__ == "__main__":
    api.run_step(mitigate)
