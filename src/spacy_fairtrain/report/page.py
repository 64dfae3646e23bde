"""Writing report.html, with its figures and tables beside it."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..display.formatting import counted, number
from ..metrics import ALL
from ..storage.files import staged, write_text
from ..storage.outputs import FIGURE_FILES, matching
from . import figures, gap_tables, score_tables
from . import score_sentences as prose
from .advice import advice, with_commands
from .elements import Heading, display_name, file_stem, label_name, model_setting, setting
from .error_list import mistake_list
from .facts import Facts
from .features import learnt
from .glossary import Terms
from .link_tables import linking_section
from .methods import methods, references
from .page_figures import save_figures
from .paper_table import latex_table, markdown_table, markdown_text
from .provenance_tables import origin_tables
from .summary import summarise


def _environment(facts: Facts, *, html: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "name": display_name,
        "label_name": lambda label: label_name(label, facts.audit.task_kind),
        "attribute": facts.subject.attribute,
        "counted": counted,
        "stem": file_stem,
        "whole": "{:,.0f}".format,
        "position": gap_tables.position,
        "markdown": markdown_text,
        "with_commands": lambda message: with_commands([message], facts),
    }
    environment.tests["heading"] = lambda row: isinstance(row, Heading)
    environment.globals |= {
        "ALL": ALL,
        "AXIS": figures.AXIS,
        "facts": facts,
        "audit": facts.audit,
        "task": facts.audit.task_kind,
        "page_title": facts.title,
        "setting": setting(facts),
        "model_setting": f"{model_setting(facts)}.",
        "terms": Terms(facts.audit),
        "methods": methods(facts),
        "references": references(facts),
    }
    return environment


def write_report(facts: Facts, folder: Path) -> Path:
    """Write the page, its tables and its figures, and return the page's path."""
    with staged(folder, "report") as scratch, staged(folder / "figures") as new_figures:
        write_text(scratch / "report.html", _page(facts, new_figures))
        write_text(scratch / "table.tex", latex_table(facts.audit, facts.subject))
        write_text(scratch / "table.md", markdown_table(facts.audit, facts.subject))
        for earlier in matching(folder, FIGURE_FILES):  # the user's own figures stay
            if not (new_figures / earlier.name).exists():
                earlier.unlink()
    return folder / "report.html"


def _page(facts: Facts, figure_folder: Path) -> str:
    audit, environment = facts.audit, _environment(facts, html=True)
    summary, mistakes = summarise(facts), None
    if facts.mistakes is not None:
        render = vars(environment.get_template("mistake.html").module)["mistake"]
        mistakes = mistake_list(facts.mistakes, facts, render)
    return environment.get_template("report.html").render(
        summary=summary,
        advice=advice(facts),
        books_sentence=prose.books_sentence,
        figures=save_figures(facts, summary, figure_folder),
        ratios=gap_tables.ratios_by_attribute(facts, summary),
        adjusted=gap_tables.adjusted_tables(facts, summary),
        trends=gap_tables.trend_table(facts),
        by_label=score_tables.scores_by_label(facts),
        by_group=score_tables.scores_by_group(facts, summary),
        misses=score_tables.kinds_of_miss(facts, summary),
        confusion=score_tables.confusion(audit),
        origin=origin_tables(facts),
        linking=linking_section(facts),
        learnt=learnt(facts),
        mistakes=mistakes,
    )


def model_card(facts: Facts, package: str) -> str:
    template = _environment(facts, html=False).get_template("card.md")
    return template.render(
        package=package,
        summary=summarise(facts).card,
        table=markdown_table(facts.audit, facts.subject),
    )
