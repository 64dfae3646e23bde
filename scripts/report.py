"""Write report.html, with its figures and its main table."""

from spacy_fairtrain import api


def report(run: api.Run) -> None:
    results = api.Results.of(run)
    page = api.report(results, run.output)
    print(f"{results.advice}\n\nThe report is {page}")


if __name__ == "__main__":
    api.run_step(report)
