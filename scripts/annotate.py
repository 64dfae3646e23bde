"""Run the model over unannotated texts, and count with its errors taken into account."""

from spacy_fairtrain import api


# Each worker process imports this file. The quotes spare it the imports that Run needs.
def annotate(run: "api.Run") -> None:
    annotations = api.annotate(
        api.Model.of(run),
        run.input,
        run.output / "annotations",
        export=run.export,
        workers=run.processes,
        scheduler=run.scheduler,
    )
    print(f"\n{annotations}")
    annotations.require_all_read()


if __name__ == "__main__":
    api.run_step(annotate)
