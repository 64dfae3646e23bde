"""From counts and groups to the tables of an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ..errors import InputError, listing, unknown
from ..messages import Message
from ..metrics import ALL, DETAILS
from ..tasks import Task
from ..tasks.counts import Block, Counts
from .attributes import Attribute, GroupSamples
from .confounding import Adjustment, plan_adjustments
from .fields import Fields
from .findings.single_units import hanging_on_one_unit
from .findings.wording import findings_of
from .groups import Coded, Options, whole
from .headline import BALANCED, lead_metric
from .influence import Influence
from .mentions import MentionAttribute
from .result import Audit
from .result_rows import RateRows, RatioRows
from .stats.averages import auc_samples
from .stats.calibration import calibration_table
from .stats.intervals import Array, compare
from .stats.multiple_testing import share_out
from .stats.partial_pooling import estimate_together
from .stats.standardisation import adjusted_ratios, samples_by_stratum
from .stats.unit_counts import Items
from .trends import judge_trends, trend_points, trend_rows
from .verdicts import is_tested, judge


@dataclass
class Counted:
    """One system's counts, and all else that an audit of them needs."""

    task: Task
    counts: Counts
    items: Items
    item_of_row: Array
    """A table's equal rows are merged into one item."""
    attributes: dict[str, Coded]
    fields: Fields
    unit: str | None
    options: Options
    notes: list[Message]
    mentions: Sequence[MentionAttribute] = ()


def analyse(counted: Counted) -> Audit:
    """Estimate every rate, ratio and trend, judge them, and gather the tables and findings."""
    task, counts, items, fields = counted.task, counted.counts, counted.items, counted.fields
    attributes, mentions, item_of_row = counted.attributes, counted.mentions, counted.item_of_row
    unit, options, notes = counted.unit, counted.options, counted.notes
    everything = {ALL: whole(len(items.weights)), **attributes}
    compared = {
        name: Attribute.of(name, groups, items, counts.blocks, options, task)
        for name, groups in everything.items()
    }
    for each in mentions:
        compared[each.name] = Attribute.of(each.name, each.groups, each.items, each.blocks, options)
    for name in options.reference:
        if name not in compared:
            raise unknown("group attribute", name, list(compared)[1:])

    rates, raw = RateRows(), RatioRows()
    for part in compared[ALL].samples():
        _add_groups(compared[ALL], part, rates, raw)
    is_balanced = lead_metric(rates.table(), task) == BALANCED
    for attribute in list(compared.values())[1:]:
        for part in attribute.samples():
            is_compared = is_balanced or BALANCED not in part.block.metrics
            _add_groups(attribute, part, rates, raw if is_compared else RatioRows())
    if task.has_macro_average:
        aucs = auc_samples(counts, items, item_of_row, options.rare_labels)
        for label, sample in aucs.items():
            part = GroupSamples(Block(label, "document", {}, ["auc"]), {0: sample})
            _add_groups(compared[ALL], part, rates, raw)
        if options.rare_labels and options.positive is None:
            sentence = (
                f"{len(options.rare_labels):,} label(s) have fewer than five training texts, too "
                "few to learn. They count in the overall scores, but not in the means over labels "
                "(mean F-score, balanced accuracy and AUC): "
                f"{listing(sorted(options.rare_labels), 12)}."
            )
            notes.append(Message("too_rare_to_learn", sentence))
    adjustments = plan_adjustments(attributes, mentions, fields.strata, items)
    if fields.strata and not any(adjustment.is_asked for adjustment in adjustments):
        raise InputError(
            f"There is no other attribute to adjust for {', '.join(fields.strata)}.",
            "Name the attribute to compare by among the groups.",
        )
    adjusted_rows = _adjusted(adjustments, compared)
    ratios, adjusted, trends = _judged(raw, adjusted_rows, compared[ALL], counted)
    if (spare := counted.options.spare_units) is not None:
        for judged in (ratios, adjusted):
            _rule_out_unreachable(judged, spare)

    if unit is None:
        sentence = (
            "Each row counts as independent. If some column says which rows share an author or a "
            "source, name it as the unit."
        )
        notes.append(Message("rows_as_units", sentence))
    influence = Influence(compared, adjustments, fields, task)
    table, groups = rates.table(), _group_table(compared, influence)
    detail = table["metric"].isin(DETAILS).to_numpy()
    overall = (table["attribute"] == ALL).to_numpy()
    audit = Audit(
        task=task.name,
        unit=unit or "row",
        epsilon=options.epsilon,
        groups=groups,
        overall=table[overall & ~detail].reset_index(drop=True),
        rates=table[~overall & ~detail].reset_index(drop=True),
        ratios=ratios,
        adjusted=adjusted,
        trends=trends,
        trend_points=trend_points(fields.scales, items, counts.blocks[0], task),
        details=table[detail].reset_index(drop=True),
        calibration=calibration_table(counts.forecasts, items, everything, item_of_row),
        confusion=pd.DataFrame(counts.confusion, columns=["gold", "predicted", "count"]),
        findings=[],
        messages=notes,
        entangled=[(each.attribute, each.name) for each in adjustments if each.is_confounded],
    )
    audit = replace(audit, without_one_unit=hanging_on_one_unit(audit, influence))
    return replace(audit, findings=findings_of(audit))


def _add_groups(attribute: Attribute, part: GroupSamples, rates: RateRows, raw: RatioRows) -> None:
    block, samples, note, reports_reference = part
    estimates = dict(zip(samples, estimate_together(list(samples.values())), strict=True))
    reference = attribute.reference
    for group, sample in samples.items():
        if group != reference or reports_reference:
            rates.add(attribute, group, block, estimates[group], note)
        if group != reference and reference in samples:
            ratios = compare(sample, samples[reference], (estimates[group], estimates[reference]))
            raw.add(attribute, group, [block], ratios)


def _adjusted(adjustments: Sequence[Adjustment], compared: Mapping[str, Attribute]) -> RatioRows:
    rows = RatioRows()
    for adjustment in adjustments:
        attribute = compared[adjustment.attribute]
        blocks = [block for block in attribute.blocks if not set(block.metrics) <= set(DETAILS)]
        strata = list(adjustment.strata.values())
        samples = samples_by_stratum(attribute.items, attribute.groups, strata, blocks)
        for group, ratios in adjusted_ratios(samples, attribute.reference).items():
            rows.add(attribute, group, blocks, ratios, adjustment.name)
    return rows


def _rule_out_unreachable(ratios: pd.DataFrame, spare: Mapping[str, Mapping[str, int]]) -> None:
    """Make `more_units` infinite where the two groups have not so many left."""
    in_all = max((sum(groups.values()) for groups in spare.values()), default=0)
    left = [
        sum(spare[row.attribute].get(name, 0) for name in (row.group, row.reference))
        if row.attribute in spare
        else in_all
        for row in ratios.itertuples()
    ]
    ratios.loc[ratios["more_units"] > left, "more_units"] = float("inf")


def _judged(
    raw: RatioRows, adjusted: RatioRows, texts: Attribute, counted: Counted
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Make the tables of ratios, adjusted ratios and trends, which share one correction."""
    task, epsilon = counted.task, counted.options.epsilon
    (raw_keys, raw_ratios), (adjusted_keys, adjusted_rows) = raw.joined(), adjusted.joined()
    trend_keys, slopes = trend_rows(counted.fields.scales, texts.items, texts.blocks, task)
    alphas = share_out(
        [raw_keys, adjusted_keys, trend_keys],
        [
            is_tested(raw_ratios, raw_keys),
            is_tested(adjusted_rows, adjusted_keys),
            slopes.estimable,
        ],
        task,
    )
    return (
        judge(raw_keys, raw_ratios, alphas[0], task, epsilon),
        judge(adjusted_keys, adjusted_rows, alphas[1], task, epsilon),
        judge_trends(trend_keys, slopes, alphas[2], task),
    )


def _group_table(compared: Mapping[str, Attribute], influence: Influence) -> pd.DataFrame:
    rows = [
        (name, each.groups.names[n], int(units), int(size), n == each.reference, *largest)
        for name, each in compared.items()
        for n, (units, size, largest) in enumerate(
            zip(each.units, each.sizes, influence.largest_units(each), strict=True)
        )
    ]
    columns = ["attribute", "group", "units", "items", "reference", "largest_unit", "its_share"]
    return pd.DataFrame(rows, columns=columns)
