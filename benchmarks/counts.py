"""Corrected counts and regressions on `coroners` and LitBank, with most of the gold hidden.

The systems are quick linear models, cross-validated by unit, so that a strong and a weak one can
be compared. The truth is the count, or the coefficient, from all the gold labels.
"""

import sys

import numpy as np
import pandas as pd
from harness import WORK, public_corpus, row
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import GroupKFold, cross_val_predict
from table_counts import holds, mean_and_worst, width

from spacy_fairtrain import InputError
from spacy_fairtrain.estimation.formulas import Formula
from spacy_fairtrain.estimation.regression import regress_each
from spacy_fairtrain.estimation.study import Amounts, Grouping, Sample, Study
from spacy_fairtrain.estimation.table_study import Columns, study_of
from spacy_fairtrain.estimation.tables import estimate
from spacy_fairtrain.estimation.variables import Variables

NAMES = ("PER", "FAC", "LOC", "GPE", "VEH", "ORG")


def cached(make):
    path = WORK / f"counts-{make.__name__}.csv"
    if not path.exists():
        WORK.mkdir(exist_ok=True)
        make().to_csv(path, index=False)
    return pd.read_csv(path, dtype={"decade": str, "unit": str})


def predicted(features, labels, units):
    model = SGDClassifier(alpha=1e-5, max_iter=8, tol=None, random_state=0)
    return cross_val_predict(model, features, labels, groups=units, cv=GroupKFold(3))


def coroners():
    """The weak system reads only the first half of each inquest, and so misses the verdict."""
    docs = public_corpus("coroners")[1]
    meta = pd.DataFrame(doc.user_data["meta"] for doc in docs)
    frame = meta[["gender", "decade"]].assign(unit=meta["bundle"], year=meta["doc_date"].str[:4])
    frame["truth"] = [max(doc.cats, key=doc.cats.get) for doc in docs]
    for name, part in (("strong", 1), ("weak", 2)):
        texts = [doc.text[: len(doc.text) // part] for doc in docs]
        features = TfidfVectorizer(sublinear_tf=True, min_df=3).fit_transform(texts)
        frame[name] = predicted(features, frame["truth"], frame["unit"])
    return frame[frame["gender"].isin(["female", "male"])]


def litbank():
    """Both systems mark the words at which a name starts. The weak one sees no context."""
    docs = public_corpus("litbank")[1]
    meta = pd.DataFrame(doc.user_data["meta"] for doc in docs)
    frame = meta[["gender"]].assign(unit=meta["author"], words=list(map(len, docs)))
    frame["year"] = meta.get("year (exact)", meta["year"])
    passage = np.repeat(np.arange(len(docs)), frame["words"])
    starts = np.array([x.ent_type_ if x.ent_iob_ == "B" else "" for doc in docs for x in doc])
    words = ["", *(token.text for doc in docs for token in doc), "", "", ""]
    marks = {"truth": starts}
    for name, places in (("strong", (0, 1, 2, 3)), ("weak", (1,))):
        rows = ([f"{at} {words[n + at]}" for at in places] for n in range(len(starts)))
        features = FeatureHasher(2**18, input_type="string").transform(rows)
        marks[name] = predicted(features, starts, pd.factorize(frame["unit"])[0][passage])
    counts = {f"{x} {y}": np.bincount(passage, marks[x] == y) for x in marks for y in NAMES}
    return frame.assign(**counts)


def inquests(frame, system, is_checked, unit):
    table = frame[["gender", "decade", "unit"]].assign(pred=frame[system])
    table["gold"] = frame["truth"].where(is_checked)
    labels = sorted(frame["truth"].unique())
    groups = ["gender", "decade"]
    columns = Columns(gold="gold", predicted="pred", groups=groups, unit=unit, labels=labels)
    return study_of(table, columns, [])


def passages(frame, system, is_checked, unit):
    units, sizes = pd.factorize(frame[unit])[0], frame["words"].to_numpy(float)

    def amounts(label):
        gold, raw = (frame[f"{name} {label}"].to_numpy() for name in ("truth", system))
        return Amounts(
            raw=raw,
            known=gold * is_checked,
            open_raw=raw * ~is_checked,
            open_sizes=sizes * ~is_checked,
            is_unrepresented=np.zeros(len(raw), dtype=bool),
            gold=gold[is_checked],
            predicted=raw[is_checked],
            weights=np.ones(is_checked.sum()),
        )

    codes, genders = pd.factorize(frame["gender"])
    groupings = {
        "(all)": Grouping(["(all)"], 0 * codes, 0 * codes[is_checked]),
        "gender": Grouping(list(genders), codes, codes[is_checked]),
    }
    own = units[is_checked]
    sample = Sample(
        rows=np.flatnonzero(is_checked),
        sizes=sizes[is_checked],
        units=own,
        corpus_units=own,
        is_all_that_is_known=True,
    )
    parts = {"amounts": amounts, "sizes": sizes, "units": units, "groupings": groupings}
    return Study(kind="count", labels=NAMES, sample=sample, **parts)


def results(frame, study, label):
    rows, formula = study.sample.rows, Formula("pred ~ year + gender")
    variables = Variables.read(frame[["year", "gender"]], rows, len(frame), None, [])
    fitted, _ = regress_each(study, formula, "pred", [label], variables, None)
    return estimate(study).counts, fitted[0].table[1:] if fitted else None


def measure(title, frame, make, system, size, *, by_unit, label, draws, rng):
    unit = "unit" if by_unit or make is passages else None
    truth = results(frame, make(frame, system, np.ones(len(frame), dtype=bool), unit), label)
    units = pd.factorize(frame["unit"])[0] if by_unit else np.arange(len(frame))
    held, widths, terms, term_widths = [], [], [], []
    for _ in range(draws):
        is_checked = (rng.permutation(units.max() + 1) < size)[units]
        try:
            counts, table = results(frame, make(frame, system, is_checked, unit), label)
        except InputError:
            continue
        held.append(holds(counts, truth[0]["corrected"]))
        widths.append(width(counts) / width(counts, "checked_only_"))
        if table is not None:
            terms.append(holds(table, truth[1]["estimate"]))
            term_widths.append(width(table) / width(table, "checked_only_"))
    worst = truth[0].iloc[pd.DataFrame(held).mean().idxmin()]
    row(
        f"{title}, {system}",
        f"{mean_and_worst(held)} ({worst['label']}, {worst['group']})",
        f"{np.nanmedian(widths):.2f}",
        mean_and_worst(terms),
        f"{np.nanmedian(term_widths):.2f}",
        f"{100 - 100 * len(terms) / draws:.0f}",
    )


def main(draws=100, seed=20261229):
    rng, verdicts, names = np.random.default_rng(seed), cached(coroners), cached(litbank)
    for system in ("strong", "weak"):
        accuracy = (verdicts[system] == verdicts["truth"]).mean()
        found = names[f"{system} PER"].sum() / names["truth PER"].sum()
        print(f"{system}: {accuracy:.0%} of verdicts are right; it counts {found:.0%} of persons")
    row("mean, worst cell", "counts hold", "width", "coefficients hold", "width", "refused, %")
    cases = [
        ("`coroners`, 50 texts", verdicts, inquests, 50, False, "suicide"),
        ("`coroners`, 200 texts", verdicts, inquests, 200, False, "suicide"),
        ("`coroners`, 10 whole bundles", verdicts, inquests, 10, True, "suicide"),
        ("LitBank, 15 whole authors", names, passages, 15, True, "PER"),
        ("LitBank, 50 passages", names, passages, 50, False, "PER"),
    ]
    for title, frame, make, size, by_unit, label in cases:
        for system in ("strong", "weak"):
            settings = {"by_unit": by_unit, "label": label, "draws": draws, "rng": rng}
            measure(title, frame, make, system, size, **settings)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
