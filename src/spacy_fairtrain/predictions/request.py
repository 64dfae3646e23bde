"""What `fairtrain audit` was asked to do, and what comes of it for each system."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from ..audit.contrast import Tallied
from ..audit.default_unit import possible_units
from ..audit.groups import Options
from ..audit.result import Audit
from ..config.language_model import LanguageModelSettings
from ..errors import InputError
from ..tasks import Task
from .alignment import Fitting
from .output import Output
from .reading import HowToRead


class System(NamedTuple):
    name: str
    source: str
    """A column, a path, or a model's name."""
    is_model: bool
    language_model: LanguageModelSettings | None = None


@dataclass(frozen=True, kw_only=True)
class Request:
    task: Task
    systems: Sequence[System]
    corpus: Mapping[str, Any]
    """The keys of a corpus file that say how to read the gold, with `source`, `groups`, `unit`."""
    options: Options
    reading: HowToRead
    fitting: Fitting
    gold_columns: Sequence[str] = ()
    more_gold: Sequence[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    """New names for gold labels."""
    outcome: str = ""
    """What is predicted, in the words of the report."""
    probability: str | None = None
    spans_key: str | None = None
    inputs: str | None = None
    prompt: str = ""
    truncate: bool = False
    metric: str | None = None
    keeps_trained_texts: bool = False
    has_decided_on_a_unit: bool = False
    """Whether --unit is given, even as `none`."""

    @property
    def source(self) -> str:
        return str(self.corpus["source"])

    @property
    def groups(self) -> list[str]:
        return list(self.corpus.get("groups", ()))

    def possible_units(self, fields: Iterable[str]) -> list[str]:
        # Groups of one unit each could not be compared, nor is a predicted author a unit.
        taken = [*self.groups, *self.gold_columns, *(each.source for each in self.systems)]
        taken += filter(None, [self.corpus.get("label")])
        return [] if self.has_decided_on_a_unit else possible_units(fields, taken)


@dataclass
class Scored:
    """One system's audit."""

    output: Output
    audit: Audit
    tally: Callable[[], Tallied]
    """Gives the counts, for a comparison with other systems."""
    write_tables: Callable[[Path], None]
    conversion: dict[str, Any] | None = None
    corpus: Any = None


def name_systems(
    predicted: Sequence[str],
    models: Sequence[str],
    language_models: Sequence[LanguageModelSettings] = (),
) -> list[System]:
    """Call each system by the shortest end of its path that no other has."""
    settings = {each.model: each for each in language_models}
    sources = [*predicted, *models, *(each.model for each in language_models)]
    if twice := [source for source, times in Counter(sources).items() if times > 1]:
        raise InputError(f"{twice[0]!r} is named twice.", "Name each system once.")
    choices = [_possible_names(source) for source in sources]
    names: list[str] = []
    for own in choices:
        others = {folder_name(name) for other in choices if other is not own for name in other}
        free = (name for name in own if folder_name(name) not in others)
        names.append(next(free, f"{own[0]} ({len(names) + 1})"))
    return [
        System(names[n], source, n >= len(predicted), settings.get(source))
        for n, source in enumerate(sources)
    ]


def _possible_names(source: str) -> list[str]:
    model, at, revision = source.partition("@")
    if at and not Path(source).exists():  # a revision may hold slashes
        return [f"{name}@{revision}" for name in _possible_names(model)]
    path = PurePath(source)
    parts = [part for part in path.parts if "*" not in part] or [source]
    ends = ["/".join(parts[-length:]) for length in range(1, len(parts) + 1)]
    return [PurePath(parts[-1]).stem, *ends] if Path(source).is_file() else ends


def folder_name(name: str) -> str:
    """Return a name that any file system takes, and that differs from others in more than case."""
    return re.sub(r"[^\w.-]+", "-", name).strip("-.").lower() or "system"
