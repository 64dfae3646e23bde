"""`python -m spacy_fairtrain.step NAME`: how project.yml calls a step that has no script."""

import sys

from .errors import plain_errors
from .project.runner import run_script

if __name__ == "__main__":
    with plain_errors():
        run_script(sys.argv[1], sys.argv[2:])
