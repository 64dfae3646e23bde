"""The modules that released scripts import and that have moved since, under their old names."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "annotate.texts": "corpus.texts",
    "training.compare": "experiments.compare",
    "training.crossval": "experiments.crossval",
    "training.curve": "experiments.curve",
    "training.evaluation": "evaluation.scoring",
    "training.mitigate": "experiments.mitigate",
    "training.probe": "experiments.probe",
}
_PREFIX = f"{__package__}."


class _MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_moved = name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in MOVED
        return ModuleSpec(name, self) if is_moved else None

    def exec_module(self, module: ModuleType) -> None:
        new_name = MOVED[module.__name__.removeprefix(_PREFIX)]
        sys.modules[module.__name__] = import_module(_PREFIX + new_name)


def keep_old_paths() -> None:
    """Make Python import a moved module when it is asked for the old name."""
    sys.meta_path.append(_MovedModules())
