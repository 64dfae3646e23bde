"""A table of any system's labels, of which a person has checked some, as a study."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..audit.columns import column_of, numbers_of
from ..audit.groups import Coded, Options, coded, make_groups, unit_codes, whole
from ..audit.labels import find_label
from ..audit.reply_labels import predicted_numbers
from ..audit.table import task_for_table
from ..errors import InputError, listing
from ..fields.scales import is_no_value
from ..fields.values import find_name, require_name
from ..messages import Message
from ..metrics import ALL
from ..schema import VALUE_KEY
from ..tasks.counts import Array
from .counted_labels import checked_rows, label_amounts
from .formulas import Formula
from .regression import regress, regress_each
from .row_keys import refuse_repeated_ids
from .sampling_weights import PREDICTED, Drawn, inferred_weights, recorded_weights
from .study import Amounts, Grouping, Kind, Sample, Study
from .tables import Fitted
from .variables import Variables

_DECADE = re.compile(r"(1\d|20)\d0('?s)?")


@dataclass(frozen=True, kw_only=True)
class Columns:
    """What a table's columns are for."""

    gold: str
    predicted: str
    groups: Sequence[str] = ()
    unit: str | None = None
    task: str = "textcat"
    labels: Sequence[str] = ()
    options: Options = field(default_factory=Options)


def read_groups(
    frame: pd.DataFrame, groups: Sequence[str], options: Options, notes: list[Message]
) -> dict[str, Coded]:
    columns = {name: coded(column_of(frame, name)) for name in groups}
    for name, column in columns.items():
        values = ["" if is_no_value(value) else value for value in column.names]
        if all(_DECADE.fullmatch(value.strip()) for value in values if value):
            columns[name] = replace(column, names=values, unbinned=column)  # bins already
    return make_groups(columns, None, options, notes)


def study_of(
    frame: pd.DataFrame, columns: Columns, notes: list[Message], drawn: Drawn | None = None
) -> Study:
    task, gold, decimal = task_for_table(columns.task), columns.gold, columns.options.decimal
    if not task.has_labels:
        raise InputError(f"The task {columns.task} has no labels to count.")
    if columns.labels and task.numeric:
        raise InputError("`labels` is for classes, and not for numbers.")
    if find_name(gold, [columns.predicted]):
        raise InputError(f"{gold!r} cannot hold both the checked labels and the system's.")
    cells = coded(column_of(frame, columns.predicted))
    is_checked = checked_rows(coded(column_of(frame, gold)), cells, columns.labels, task)
    if not is_checked.any():
        raise InputError(
            f"No row has a value in {gold!r}, so the system's errors are not known.",
            "Check a random sample first. `fairtrain count --draw 200` draws one.",
        )
    refuse_repeated_ids(frame, columns.unit)
    attributes = read_groups(frame, columns.groups, columns.options, notes)
    units = np.arange(len(frame))
    if columns.unit:
        units = unit_codes(columns.unit, coded(column_of(frame, columns.unit)), notes)
    strata, classes = dict(attributes), None
    kind: Kind = "share"
    if task.numeric:
        given = predicted_numbers(frame, columns.predicted, decimal)
        has = numbers_of(frame[is_checked], gold, decimal)
        amounts = {VALUE_KEY: (given, has)}
        are_counts = not (has % 1).any() and min(has.min(), given.min()) == 0
        kind = "count" if are_counts else "number"
    else:
        answers = coded(column_of(frame, gold)[is_checked])
        amounts, strata[PREDICTED] = label_amounts(
            cells, answers, is_checked, columns.labels, task, notes
        )
        classes = strata[PREDICTED].codes if task.exclusive else None
    if drawn:
        weighted = recorded_weights(drawn, strata, is_checked, notes)
    else:
        ignored = [gold, columns.predicted, *filter(None, [columns.unit])]
        weighted = inferred_weights(frame, strata, ignored, is_checked, units, notes)
    groups = {ALL: whole(len(frame)), **attributes}
    return Study(
        kind=kind,
        labels=list(amounts),
        amounts=_amounts(amounts, is_checked, weighted.weights, weighted.is_unrepresented),
        sizes=np.ones(len(frame)),
        units=units,
        classes=classes,
        groupings={k: Grouping(x.names, x.codes, x.codes[is_checked]) for k, x in groups.items()},
        sample=Sample(
            rows=np.flatnonzero(is_checked),
            sizes=np.ones(int(is_checked.sum())),
            units=units[is_checked],
            corpus_units=units[is_checked],
            classes=None if classes is None else classes[is_checked],
            is_all_that_is_known=True,
            growth=weighted.growth,
        ),
    )


def _amounts(
    labels: Mapping[str, tuple[Array, Array]],
    is_checked: Array,
    weights: Array,
    is_unrepresented: Array,
) -> Callable[[str], Amounts]:
    def amounts(label: str) -> Amounts:
        given, has = (each.astype(float) for each in labels[label])
        known = np.zeros(len(given))
        known[is_checked] = has
        return Amounts(
            raw=given,
            known=known,
            open_raw=given * ~is_checked,
            open_sizes=1.0 * ~is_checked,
            is_unrepresented=is_unrepresented,
            gold=has,
            predicted=given[is_checked],
            weights=weights,
        )

    return amounts


def table_regressions(
    frame: pd.DataFrame,
    study: Study,
    columns: Columns,
    formula: Formula,
    *,
    positive: object,
    family: str | None,
    notes: list[Message],
    may_be_several: bool = False,
    reference: Mapping[str, object] | None = None,
) -> list[Fitted]:
    """Fit a formula that names the system's column.

    `may_be_several` allows a fit for each label, and none where the sample allows none.
    """
    known = [str(name) for name in frame.columns]
    names = {name: require_name("column", name, known) for name in formula.names}
    predicted, gold = (require_name("column", x, known) for x in (columns.predicted, columns.gold))
    own = [name for name, column in names.items() if column == predicted]
    if len(own) != 1 or gold in names.values():
        raise InputError(
            f"The formula must name the system's column {predicted!r}, and not {gold!r}.",
            f'An example: "{predicted} ~ year + gender".',
        )
    (name,) = own
    cells = pd.DataFrame(
        {x: column_of(frame, x).array for x in names if x != name}, pd.RangeIndex(len(frame))
    )
    variables = Variables.read(
        cells,
        study.sample.rows,
        len(frame),
        columns.options.decimal,
        notes,
        categories=formula.categories,
        reference=reference,
    )
    for number in variables.corpus.select_dtypes(exclude="category"):
        if find_name(number, reference or ()) and not find_name(number, study.groupings):
            problem = f"{number!r} is a number in the formula, so it has no reference group."
            raise InputError(problem, f"Write C({number}) to make categories of it.")
    labels = list(study.labels)
    if study.kind != "share":
        if positive is not None:
            raise InputError("`positive` is for classes, and not for numbers.")
    elif positive is not None:
        labels = [find_label(positive, labels)]
    elif yes := _yes_among(labels):
        labels = [yes]
    elif study.classes is not None and name in formula.right:
        labels = [""]
    elif not may_be_several and len(labels) > 1:
        raise InputError(
            f"Which label of {predicted!r} is the formula about?",
            f"Name one as `positive`: {listing(labels)}.",
        )
    if not may_be_several:
        return [regress(study, formula, name, labels[0], variables, family, notes)]
    fitted, remarks = regress_each(study, formula, name, labels, variables, family)
    notes += remarks
    return fitted


def _yes_among(labels: Sequence[str]) -> str | None:
    by_case = {label.casefold(): label for label in labels}
    pairs = (("1", "0"), ("true", "false"), ("yes", "no"))
    return next((by_case[pair[0]] for pair in pairs if by_case.keys() == set(pair)), None)
