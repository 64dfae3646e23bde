"""Run all that a paper needs: the workflow, cross-validation, and one report."""

from spacy_fairtrain import api


def study(run: api.Run) -> None:
    print(f"\n{api.study(run)}")


if __name__ == "__main__":
    api.run_step(study)
