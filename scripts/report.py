"""Write report.html, with its figures and its main table."""

from spacy_fairtrain import api


def report(run: api.Run) -> None:
    api.report(api.Results.of(run), run.output)


if __name__ == "__main__":
    api.run_step(report)
