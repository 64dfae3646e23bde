"""Run the model over unannotated texts, and count with its errors taken into account."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy_fairtrain.workflow.run import Run


def annotate(run: "Run") -> None:
    # Each worker process imports this file, and would spend seconds on libraries it never uses.
    from spacy_fairtrain.annotate.counting import ASSUMPTION
    from spacy_fairtrain.annotate.exports import check_export, export
    from spacy_fairtrain.annotate.run import annotate as annotate_texts
    from spacy_fairtrain.annotate.texts import Texts
    from spacy_fairtrain.errors import InputError
    from spacy_fairtrain.files import read_json, write_frame, write_text
    from spacy_fairtrain.report.drawing import save_figure
    from spacy_fairtrain.report.figures import counts_figure
    from spacy_fairtrain.report.terminal import bullets, counts_text
    from spacy_fairtrain.workflow.annotation import annotation_job, counting_for

    if not run.input:
        raise InputError("No texts are named.", "Add: --vars.input PATH")
    formats = run.export.replace(",", " ").split()
    for name in formats:
        check_export(name, run.corpus.task)
    job = annotation_job(run)
    texts = Texts(run.input, run.corpus, read_json(run.data / "conversion.json")["bins"])
    annotated = annotate_texts(texts, job, workers=run.processes, scheduler=run.scheduler)
    print(f"{annotated.shards} shard(s), of which {annotated.reused} were done already.")
    for name in formats:
        if remarks := export(name, texts, annotated):
            print(
                f"{remarks} span(s) or label(s) could not be exported as they are; see "
                f"export-{name}.csv."
            )

    counting, basis = counting_for(run)
    table, warnings = counting.table(annotated.documents())
    notes = bullets([basis, ASSUMPTION, *warnings])
    write_frame(job.folder / "counts.csv", table)
    write_text(job.folder / "counts.txt", notes + "\n")
    save_figure(counts_figure(table), job.folder / "counts")
    print(f"\n{counts_text(table)}\n\n{notes}\n\nThe results are in {run.output / 'annotations'}")
    if texts.remarks:
        print(f"ledger.csv there has {texts.remarks} remark(s) on the input.")
    if failures := texts.failures:
        raise InputError(
            f"{len(failures)} file(s) could not be read; the others are done.\n"
            + "\n".join(failures[:20])
        )


if __name__ == "__main__":
    from spacy_fairtrain.workflow.steps import run_step

    run_step(annotate, needs="evaluate")
