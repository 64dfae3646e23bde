"""What `all` costs when nothing has changed, beside what weasel needs to run no command at all."""

import os
from statistics import median

from harness import WORK, measure

from spacy_fairtrain.project.scaffold import init_project
from spacy_fairtrain.storage.files import remove

ROUTES = {
    "weasel run all --dry": ("weasel", "run", "all", "--dry"),
    "weasel run all": ("weasel", "run", "all"),
    "fairtrain run all": ("spacy_fairtrain", "run", "all"),
    "spacy project run all --dry": ("spacy", "project", "run", "all", "--dry"),
    "spacy project run all": ("spacy", "project", "run", "all"),
}

remove(WORK / "runner")
init_project(WORK / "runner")
os.chdir(WORK / "runner")
measure("-m", *ROUTES["fairtrain run all"])
seconds = {
    name: median(measure("-m", *words).cpu_seconds for _ in range(5))
    for name, words in ROUTES.items()
}
for name, spent in seconds.items():
    print(f"{name}: {spent:.2f} CPU seconds, {spent / seconds['weasel run all --dry']:.2f} times")
