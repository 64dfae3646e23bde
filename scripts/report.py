"""Write report.html, with its figures and its main table."""

from spacy_fairtrain import api


def report(run: api.Run) -> None:
    page = api.report(api.Results.of(run), run.output)
    print(f"The report is {page}")


if __name__ == "__main__":
    api.run_step(report)
