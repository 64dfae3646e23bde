"""The methods on the statistics: the intervals, and the comparisons of groups."""

import pandas as pd

from ... import __version__
from ...metrics import CRITERIA, METRICS
from ..subject import in_words
from .events import Events, Section

section = Section()


@section.tells("audit.groups")
def _intervals(groups: pd.DataFrame, events: Events) -> str:
    units, overall = groups["units"].iloc[0], events.get("audit.overall")
    if overall is None or overall["low"].isna().all():
        return f"With {units:,} as the number of units, the scores have no intervals."
    are_shares = {METRICS[name].proportion for name in overall["metric"] if name in METRICS}
    wilson = "Wilson intervals (Wilson 1927) at an effective sample size (Kish 1965)"
    kinds = f"{wilson} for shares, and t intervals for other scores,"
    if len(are_shares) == 1:
        kinds = wilson if True in are_shares else "t intervals"
    # Releases that corrected for no multiple comparisons did not pool either.
    compared = events.get("audit.ratios", {}).get("criterion", ())
    is_pooled = "audit.comparisons" in events and any(
        CRITERIA[name].proportion for name in set(compared) if name in CRITERIA
    )
    return (
        f"The 95% intervals treat each {events.unit} (n = {units:,}) as one independent "
        f"observation. They are {kinds} from a jackknife (Efron 1982)"
        f"{', with the clustering partly pooled over the groups of an attribute' * is_pooled}."
    )


section.says("training.model", "They do not include the variation between training runs.")


@section.tells("audit.ratios")
def _ratios(ratios: pd.DataFrame, events: Events) -> str:
    pairs = ratios.drop_duplicates("attribute").itertuples()
    references = [
        f"“{row.reference}” for {events.subject.attribute(row.attribute)}" for row in pairs
    ]
    return (
        f"We compared each group with a reference group ({'; '.join(references)}) by the ratio of "
        "their scores, with MOVER intervals (Donner and Zou 2012), and set it against a band of "
        f"{events.band} (compare Feldman et al. 2015)."
    )


@section.tells("audit.ratios")
def _differences(ratios: pd.DataFrame, _: Events) -> str:
    if "signed_error" not in set(ratios["criterion"]):
        return ""
    return (
        "Mean signed errors (predicted less true) have no ratio, and were compared by their "
        "difference, with the two groups' t intervals joined by MOVER."
    )


@section.tells("audit.adjusted")
def _adjusted(adjusted: pd.DataFrame, events: Events) -> str:
    name = events.subject.attribute
    pairs = adjusted.drop_duplicates(["attribute", "adjusted_for"]).itertuples()
    done = "; ".join(
        f"by {name(x.attribute)}, with {name(x.adjusted_for)} held equal" for x in pairs
    )
    return (
        f"We also adjusted ratios by direct standardisation ({done}), over the known values that "
        "both groups have."
    )


@section.tells("audit.trends")
def _trends(trends: pd.DataFrame, events: Events) -> str:
    names = [events.subject.attribute(name) for name in dict.fromkeys(trends["attribute"])]
    return (
        f"Trends along {in_words(names)} are weighted least-squares lines through the scores, with "
        "jackknife intervals."
    )


section.quotes("audit.left_out_of_trend", "audit.no_place_in_trend")


@section.tells("audit.comparisons")
def _correction(count: int, events: Events) -> str:
    if "audit.fails_baseline" in events:
        return ""
    return (
        "We call a gap clear only where it survives a weighted Bonferroni correction (Dunn 1961) "
        f"at 5% over {count:,} comparison{'s' * (count != 1)}."
    )


section.says(
    "audit.fails_baseline",
    "Since the model does not beat the baseline, we draw no conclusion about any group.",
)
section.quotes("audit.signatures")
section.says(
    "about.task",
    f"This account was written by spacy-fairtrain {__version__} from the run's records.",
)
