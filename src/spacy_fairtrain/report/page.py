"""Writing report.html, with its figures and tables beside it."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..audit.display import main_label
from ..files import staged, write_text
from ..formatting import number, with_interval
from ..metrics import ALL, CRITERIA
from ..outputs import FIGURE_FILES, matching
from . import figures, prose, sections
from .drawing import save_figure
from .facts import Facts
from .learnt import learnt
from .methods import methods
from .tables import latex_table, markdown_table, markdown_text
from .terminal import balance_rows, comparison_rows, rounds_rows

_MOST_CALIBRATED = 6
_LONGEST_NAME = 70


def _name(value: object) -> str:
    text = "all labels" if value == ALL else str(value)
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 16]}…{text[-15:]}"


def _environment(*, html: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "name": _name,
        "whole": "{:,.0f}".format,
        "position": sections.position,
        "markdown": markdown_text,
    }
    environment.globals |= {
        "with_interval": with_interval,
        "ALL": ALL,
        "CRITERIA": CRITERIA,
        "AXIS": figures.AXIS,
    }
    return environment


def write_report(facts: Facts, folder: Path) -> Path:
    """Write the page, its tables and its figures, and return the page's path."""
    audit = facts.audit
    fairness, hidden_ratios = sections.fairness(audit)
    by_group, hidden_rates = sections.scores_by_group(audit)
    details = audit.details[audit.details["label"] == main_label(audit)]
    with staged(folder, "report") as scratch, staged(folder / "figures") as new_figures:
        page = (
            _environment(html=True)
            .get_template("report.html")
            .render(
                facts=facts,
                audit=audit,
                summary=prose.summary(facts),
                methods=methods(facts),
                comparison=None if facts.comparison is None else comparison_rows(facts.comparison),
                rounds=rounds_rows(facts.rounds) if facts.rounds else None,
                learnt=learnt(facts),
                books_sentence=prose.books_sentence,
                figures=_figures(facts, new_figures),
                cautions=prose.cautions(facts),
                balance=balance_rows(facts.split) if facts.split else None,
                concepts=sections.CONCEPTS,
                kinds=sections.KINDS,
                fairness=fairness,
                hidden_ratios=hidden_ratios,
                overall=sections.rate_tables(audit.overall, "label"),
                by_group=by_group,
                hidden_rates=hidden_rates,
                details={
                    name: sections.rate_tables(part, "group")
                    for name, part in details.groupby("attribute", sort=False)
                },
                confusion=sections.confusion(audit),
                mistakes=None if facts.mistakes is None else sections.mistakes(facts.mistakes),
            )
        )
        write_text(scratch / "report.html", page)
        write_text(scratch / "table.tex", latex_table(audit))
        write_text(scratch / "table.md", markdown_table(audit))
        for earlier in matching(folder, FIGURE_FILES):  # the user's own figures stay
            if not (new_figures / earlier.name).exists():
                earlier.unlink()
    return folder / "report.html"


def _figures(facts: Facts, folder: Path) -> dict[str, Any]:
    audit = facts.audit
    drawn: dict[str, Any] = {
        "groups": save_figure(figures.groups_figure(audit), folder / "groups"),
        "losses": None,
        "rounds": None,
        "predictions": None,
        "calibration": [],
    }
    if len(audit.ratios):
        save_figure(figures.ratios_figure(audit), folder / "ratios")
    if audit.task_kind.numeric and (rows := facts.tables.get("predictions.csv")):
        drawn["predictions"] = save_figure(figures.predictions_figure(rows), folder / "predictions")
    if facts.rounds and len(facts.rounds["table"]) > 1:
        figure = figures.rounds_figure(facts.rounds["table"])
        drawn["rounds"] = save_figure(figure, folder / "rounds")
    if facts.training and len(facts.log) > 1:
        drawn["losses"] = save_figure(
            figures.loss_figure(facts.log, facts.training["best_step"]), folder / "losses"
        )
    table = audit.calibration[
        audit.calibration["label"] == next(iter(audit.calibration["label"]), None)
    ]
    attributes = list(dict.fromkeys(table["attribute"]))
    if len(attributes) > 1:
        attributes.remove(ALL)
    for index, name in enumerate(attributes[:_MOST_CALIBRATED], 1):
        figure = figures.calibration_figure(table[table["attribute"] == name])
        drawn["calibration"].append((name, save_figure(figure, folder / f"calibration-{index}")))
    return drawn


def model_card(facts: Facts, package: str) -> str:
    template = _environment(html=False).get_template("card.md")
    return template.render(
        facts=facts,
        package=package,
        summary=prose.summary(facts),
        methods=methods(facts),
        table=markdown_table(facts.audit),
    )
