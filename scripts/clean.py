"""Delete what was generated for one corpus, and the cache of embeddings. Sources stay."""

from spacy_fairtrain.annotate.edits import require_unedited
from spacy_fairtrain.files import remove
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import run_step


def clean(run: Run) -> None:
    for annotations in run.output.parent.glob("*/annotations"):
        require_unedited(annotations)
    for folder in (run.data, run.output.parent, run.recipe.cache):
        if folder.exists():
            remove(folder)
            print(f"Deleted {folder}")


if __name__ == "__main__":
    run_step(clean)
