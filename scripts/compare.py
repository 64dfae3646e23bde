"""Train several models on one split, and set them beside a trivial baseline."""

from dataclasses import replace

from spacy_fairtrain.files import write_frame
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.page import write_report
from spacy_fairtrain.report.terminal import comparison_text
from spacy_fairtrain.training.compare import compare_models, usual_models
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import run_script, run_step


def compare(run: Run) -> None:
    names = run.models.replace(",", " ").split() or usual_models(run.corpus)
    runs = {each.model_name: each for each in (replace(run, model=name) for name in names)}
    for each in runs.values():
        run_script("train", each)
        run_script("evaluate", each)
    table = compare_models({name: each.output for name, each in runs.items()}, run.data, run.corpus)
    folder = run.output.parent / "compare"
    write_frame(folder / "compare.csv", table)
    title = f"{run.corpus.title or run.corpus_name}: models compared"
    facts = Facts.from_disk(runs[table["model"][0]].output, title, run.corpus, run.data)
    facts.comparison = table
    print(f"\n{comparison_text(table)}\n\nThe report is {write_report(facts, folder)}")


if __name__ == "__main__":
    run_step(compare, needs="split")
