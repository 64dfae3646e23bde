"""Train several models on one split, and set them beside a trivial baseline."""

from spacy_fairtrain import api


def compare(run: api.Run) -> None:
    print(f"\n{api.compare(run)}")


if __name__ == "__main__":
    api.run_step(compare)
