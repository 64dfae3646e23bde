"""List the annotations most likely to be wrong, and write their passages as a batch."""

from spacy_fairtrain import api


# Each worker process imports this file. The quotes spare it the imports that Run needs.
def review(run: "api.Run") -> None:
    print(f"\n{api.review(run)}")


if __name__ == "__main__":
    api.run_step(review)
