"""Write report.html, with its figures and its main table."""

from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.page import write_report
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import run_step


def report(run: Run) -> None:
    facts = Facts.from_disk(run.output, run.title, run.corpus, run.data)
    print(f"The report is {write_report(facts, run.output)}")


if __name__ == "__main__":
    run_step(report)
