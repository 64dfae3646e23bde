"""Regression on machine labels, by design-based supervised learning.

The score of the calibrated predictions is summed over the corpus, and corrected by the weighted
difference that the gold labels make to it in the sample (Egami, Hinck, Stewart and Wei 2023).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..audit.groups import as_text
from ..display.formatting import counted
from ..errors import InputError, listing, unknown
from ..fields.values import find_name
from ..messages import Message
from ..metrics import ALL
from ..tasks.counts import Array
from . import glm
from .calibration import calibrate, predicted_classes
from .estimator import OUTGROWN, UNLIKE, UNREPRESENTED, UNSEEN, Z
from .formulas import Formula
from .glm import FAMILIES, Fit, Rows
from .study import MOST_ADDED, Amounts, Study
from .tables import Fitted
from .terms import plain_terms, term_conditions
from .variables import Variables, are_years

# Ridge penalties in calibration. The prediction is expected to matter far more than the rest.
_ON_PREDICTION, _ON_COVARIATES, _ON_INTERCEPT = 0.15, 2.0, 0.05
# A term needs so many texts' worth of evidence, and below the second its scatter is not trusted.
_FEWEST_TEXTS, _FEW_TEXTS = 5, 20


class NotEstimableError(InputError):
    """The formula is sound, but the checked texts cannot answer it."""


class _LevelsError(NotEstimableError):
    """Some levels stand in the way, and the other texts may be fitted without them."""

    levels: dict[str, list[Any]]
    reason: str

    def about(self, levels: dict[str, list[Any]], reason: str) -> "_LevelsError":
        self.levels, self.reason = levels, reason
        return self


class _Terms(NamedTuple):
    value: Array
    error: Array
    quantile: Array | float
    support: Array
    """How many texts each term rests on, in effect."""

    def columns(self) -> list[Array]:
        reach = self.quantile * self.error
        return [self.value, self.value - reach, self.value + reach]


@dataclass(frozen=True)
class _Equations:
    """The rows of the three fits: corrected, raw, and from the checked texts alone."""

    corpus: list[Rows]
    correction: list[Rows]
    raw: Rows
    checked: Rows


def regress(
    study: Study, formula: Formula, name: str, label: str, variables: Variables,
    family: str | None, notes: list[Message],
) -> Fitted:  # fmt: skip
    """Fit a formula whose variable `name` is a label's amount or, with no label, the class."""
    if family is not None and family not in FAMILIES:
        raise unknown("family", family, FAMILIES)
    try:
        fitted = _Regression(study, formula, name, label, variables, family).fitted()
    except _LevelsError as error:
        remarks: list[Message] = []
        try:
            rest = variables.without(error.levels)
            levels = [rest.corpus[each].cat.categories for each in error.levels]
            if min(map(len, levels)) < 2 or len(rest.rows) < len(variables.rows) / 2:
                raise error
            fitted = regress(study, formula, name, label, rest, family, remarks)
        except InputError:  # as when the reference level is among them
            raise error from None
        sentence = (
            f"{error.reason}, so {formula.text!r} is fitted without "
            f"{counted(len(variables.rows) - len(rest.rows), 'text')}."
        )
        notes += [Message("levels_left_out", sentence, "warning"), *remarks]
        return fitted
    if lacking := fitted.table["term"][fitted.table["estimate"].isna()].tolist():
        sentence = (
            f"In {formula.text!r}, too few checked texts speak for "
            f"{listing(map(fitted.in_words, lacking), 5, str)}, so there is no estimate. Check "
            "more of them, merge small groups, or choose a larger reference group."
        )
        notes.append(Message("terms_not_estimable", sentence, "warning"))
    return fitted


def regress_each(
    study: Study, formula: Formula, name: str, labels: Sequence[str], variables: Variables,
    family: str | None,
) -> tuple[list[Fitted], list[Message]]:  # fmt: skip
    """Fit the formula for each label, and say for which it cannot be."""
    fitted, reasons = [], dict[str, list[str]]()
    notes: list[Message] = []
    for label in labels:
        try:
            fitted.append(regress(study, formula, name, label, variables, family, notes))
        except NotEstimableError as error:
            reasons.setdefault(str(error), []).append(label or name)
    sentences = (
        f"{formula.text!r} has no result for {listing(own, 5)}. {reason}"
        for reason, own in reasons.items()
    )
    return fitted, notes + [Message("regression_failed", each, "warning") for each in sentences]


class _Regression:
    def __init__(
        self, study: Study, formula: Formula, name: str, label: str, variables: Variables,
        family: str | None,
    ) -> None:  # fmt: skip
        self.study, self.formula, self.name, self.label = study, formula, name, label
        self.is_outcome = name in formula.left
        if self.is_outcome and not formula.has_plain_outcome:
            raise InputError(f"As the outcome, {name!r} must stand alone before the ~.")
        self.all_amounts = [study.amounts(each) for each in ([label] if label else study.labels)]
        # With several classes, a text is checked only if it is so for all.
        weights = np.min([each.weights for each in self.all_amounts], axis=0)
        usable = study.sample.sizes > 0
        usable &= (weights > 0) | study.sample.is_all_that_is_known
        kept = usable[variables.sample_rows]
        self.corpus, self.rows = variables.corpus, variables.rows
        self.sample, self.picked = variables.sample[kept], variables.sample_rows[kept]
        self.open_sizes = np.max([each.open_sizes for each in self.all_amounts], axis=0)[self.rows]
        self.sizes, self.sample_sizes = study.sizes[self.rows], study.sample.sizes[self.picked]
        self.units, self.sample_units = (
            study.units[self.rows],
            study.sample.corpus_units[self.picked],
        )
        self.is_all_known = not self.open_sizes.any()
        self.weights = weights[self.picked]
        self._require_a_sample()
        if not self.is_all_known:
            self.weights = self.weights * self.open_sizes.sum() / (self.weights @ self.sample_sizes)

        likely = [(x.known + x.open_raw)[self.rows] for x in self.all_amounts]
        if not label:
            sizes = dict(zip(study.labels, np.sum(likely, axis=1), strict=True))
            self.classes = variables.in_order(name, sizes)
        self.best = self._values(likely)
        x, y, self.spec = formula.matrices(self.corpus.assign(**{name: self.best}))
        self.terms = list(self.spec.rhs.column_names)
        self.basis = self._basis(x)
        self.x, self.y = x @ self.basis, y
        self.family = family or self._usual_family(y)
        self._check_outcome(y)
        # A rate per word is fitted per average text, to start Newton's method near its end.
        self.length = 1.0
        if self.is_outcome and self.family == "poisson" and "Intercept" in self.terms:
            self.length = max(float(y.sum()), 1) / float(self.sizes.sum())

    def _values(self, amounts: Sequence[Array]) -> Any:
        """Turn the labels' amounts into the variable. No class at all counts as the first."""
        if self.label:
            return amounts[0] * 1.0
        values = pd.Categorical.from_codes(np.argmax(amounts, axis=0), list(self.study.labels))
        return values.reorder_categories(self.classes)

    def _require_a_sample(self) -> None:
        if not len(self.rows):
            raise InputError("No text has a value for every variable of the formula.")
        if not np.ptp(self.units):
            raise NotEstimableError("A regression needs several units, and the texts are all one.")
        if self.is_all_known:
            return
        for name in self.corpus.select_dtypes("category"):
            levels = self.corpus[name].array
            is_open = np.bincount(levels.codes, self.open_sizes, len(levels.categories)) > 0
            pairs = np.unique(
                np.column_stack([self.sample[name].array.codes, self.sample_units])[
                    self.weights > 0
                ],
                axis=0,
            )
            units = np.bincount(pairs[:, 0], minlength=len(is_open))
            if lacking := levels.categories[is_open & (units < 2)].tolist():
                who = "No checked text has"
                if units[is_open & (units < 2)].any():
                    who = "At most one checked unit has"
                reason = f"{who} {name} = {listing(lacking, 5)}"
                raise _LevelsError(
                    f"{reason}, so the system's errors there are not known.",
                    f"Check more texts of each {name}, merge small groups, or take {name} out of "
                    "the formula.",
                ).about({name: lacking}, reason)
        if any((x.is_unrepresented * x.open_sizes)[self.rows].any() for x in self.all_amounts):
            raise NotEstimableError(f"The regression is {UNREPRESENTED}.", "Check more texts.")
        if self.study.sample.share_added(self.all_amounts[0].weights, self.picked) > MOST_ADDED:
            remedy = "Check a new sample, drawn from all the texts."
            raise NotEstimableError(f"The regression is {OUTGROWN}.", remedy)
        # The sample need be like the corpus only within the groups that the formula holds equal.
        if all(
            set(grouping.unlike_labels) & set([self.label] if self.label else self.study.labels)
            for name, grouping in self.study.groupings.items()
            if name == ALL or find_name(name, self.formula.names)
        ):
            raise NotEstimableError(f"The regression is {UNLIKE}.")
        if len(np.unique(self.sample_units[self.weights > 0])) < 3:
            raise NotEstimableError("Fewer than three units are checked.", "Check more texts.")

    def _basis(self, x: Array) -> Array:
        """Return the matrix that makes the predictors orthonormal, or say which are redundant."""
        triangle = np.linalg.qr(x, mode="r") if len(x) >= x.shape[1] else np.zeros((1, 1))
        is_redundant = np.abs(np.diag(triangle)) <= 1e-9 * np.linalg.norm(x, axis=0)
        if is_redundant.any():
            raise NotEstimableError(
                f"{listing(np.array(self.terms)[is_redundant], 5)} never varies, or follows from "
                "the other terms, so it can have no coefficient of its own.",
                "Take it out of the formula.",
            )
        return np.asarray(np.linalg.inv(triangle) * np.sqrt(len(x)))

    def _usual_family(self, outcome: Array) -> str:
        if not self.is_outcome:
            return "logistic" if np.isin(outcome, (0, 1)).all() else "linear"
        if self.study.kind == "share":
            return "logistic"
        return "poisson" if (self.study.sizes != 1).any() else "linear"

    def _check_outcome(self, outcome: Array) -> None:
        if self.is_outcome:  # a system's number may stray where the true one cannot
            outcome = self.all_amounts[0].gold[self.picked]
        if self.family == "logistic" and not np.isin(outcome, (0, 1)).all():
            raise InputError("A logistic model needs an outcome of 0 or 1.", "Choose `linear`.")
        if self.family == "poisson" and (outcome < 0).any():
            raise InputError("A Poisson model needs an outcome of 0 or more.", "Choose `linear`.")

    def _design(self, frame: pd.DataFrame, values: Any) -> tuple[Array, Array]:
        x, y, _ = self.formula.matrices(frame.assign(**{self.name: values}), self.spec)
        return x @ self.basis, y

    # Calibration

    def _calibrated(self, amounts: Amounts, covariates: tuple[Array, Array]) -> tuple[Array, Array]:
        """Return the expected gold amount in the open part of each text, and in the sample.

        The other variables help to predict it. Without them, a weak system would lose to the
        checked texts alone.
        """
        if self.is_all_known:
            return np.zeros(len(self.rows)), np.zeros(len(self.picked))
        gold, weights = amounts.gold[self.picked] * 1.0, self.weights / self.weights.mean()
        width = covariates[0].shape[1]
        if self.study.kind != "share":
            return self._calibrated_amount(amounts, covariates, gold, weights)
        corpus, classes = predicted_classes(self.study, amounts)
        corpus, classes = corpus[self.rows], classes[self.picked]
        count = max(corpus.max(), classes.max()) + 1
        ones = np.ones(len(gold))
        features = [covariates[1], np.eye(count)[classes], amounts.predicted[self.picked], ones]
        penalty = np.r_[[_ON_COVARIATES] * width, [1.0] * count, _ON_PREDICTION, _ON_INTERCEPT]
        rows = Rows(np.column_stack(features), gold, weights, ones, self.sample_units)
        coefficients, links = _held_out(rows, "logistic", penalty)
        link = covariates[0] @ coefficients[:width] + coefficients[width:-2][corpus]
        link += amounts.raw[self.rows] * coefficients[-2] + coefficients[-1]
        mean = FAMILIES["logistic"].mean
        return mean(link) * self.open_sizes, mean(links)

    def _calibrated_amount(
        self, amounts: Amounts, covariates: tuple[Array, Array], gold: Array, weights: Array
    ) -> tuple[Array, Array]:
        """Add to the calibration of counts what the covariates explain of its residuals."""
        corpus, sample = calibrate(self.study, amounts)
        corpus, sample = corpus[self.rows], sample[self.picked]
        sizes = self.sample_sizes / self.sample_sizes.mean()
        rows = Rows(covariates[1], gold - sample, weights, sizes, self.sample_units)
        # Texts of one unit say little more of a covariate than one of them does.
        per_unit = len(gold) / len(np.unique(self.sample_units))
        coefficients, links = _held_out(rows, "linear", _ON_COVARIATES * per_unit)
        scale = self.open_sizes / self.sample_sizes.mean()
        return corpus + covariates[0] @ coefficients * scale, sample + links * sizes

    # The estimating equations

    def _for_outcome(self) -> tuple[_Equations, Array]:
        """Also return the variance that the calibration expects of the sample's residuals."""
        (amounts,) = self.all_amounts
        gold = amounts.gold[self.picked] * 1.0
        x, _ = self._design(self.sample, gold)
        expected, fitted = self._calibrated(amounts, (self.x, x))
        ones, exposure = np.ones(len(self.rows)), self.sizes * self.length
        corpus = Rows(self.x, amounts.known[self.rows] + expected, ones, exposure, self.units)
        checked = Rows(x, gold, self.weights, self.sample_sizes * self.length, self.sample_units)
        correction = checked._replace(y=gold - fitted, exposure=np.zeros(len(gold)))
        raw = corpus._replace(y=amounts.raw[self.rows] * 1.0)
        doubt = expected * (1 - expected) if self.study.kind == "share" else expected * 0
        return _Equations([corpus], [correction], raw, checked), doubt

    def _for_predictor(self) -> _Equations:
        """Give each text a row for every value that the variable may have, with its chance."""
        ones, sample_ones = np.ones(len(self.rows)), np.ones(len(self.picked))

        def in_corpus(values: Any, weights: Array) -> Rows:
            return Rows(*self._design(self.corpus, values), weights, ones, self.units)

        def in_sample(values: Any, weights: Array) -> Rows:
            x, y = self._design(self.sample, values)
            return Rows(x, y, weights * self.weights, sample_ones, self.sample_units)

        amounts, covariates = self.all_amounts, self._covariates()
        expected, fitted = zip(*(self._calibrated(x, covariates) for x in amounts), strict=True)
        checked = in_sample(self._values([x.gold[self.picked] for x in amounts]), sample_ones)
        raw = in_corpus(self._values([x.raw[self.rows] for x in amounts]), ones)
        if not self.label:  # a reply that is no class has no place in the plain fit
            raw = raw._replace(weights=np.max([x.raw[self.rows] for x in amounts], axis=0) * 1.0)
        known = [x.known[self.rows] for x in amounts]
        if self.study.kind != "share":
            corpus = [in_corpus(known[0] + expected[0], ones)]
            return _Equations(corpus, [checked, in_sample(fitted[0], -sample_ones)], raw, checked)
        if self.label:
            values: list[Any] = [1.0, 0.0]
            chances = [known[0] + expected[0], 1 - known[0] - expected[0]]
            sample_chances = [fitted[0], 1 - fitted[0]]
        else:
            values = list(self.study.labels)
            chances = list(np.where(self.open_sizes > 0, _to_one(expected), known))
            sample_chances = list(_to_one(fitted))

        def same(value: Any, count: int) -> Any:
            column = np.full(count, value)
            return column if self.label else pd.Categorical(column, self.classes)

        return _Equations(
            [in_corpus(same(v, len(ones)), p) for v, p in zip(values, chances, strict=True)],
            [checked]
            + [in_sample(same(v, len(p)), -p) for v, p in zip(values, sample_chances, strict=True)],
            raw,
            checked,
        )

    def _covariates(self) -> tuple[Array, Array]:
        """Return every other variable, the outcome too, standardised."""
        both = pd.get_dummies(pd.concat([self.corpus, self.sample]), dtype=float).to_numpy(float)
        both = (both - both.mean(axis=0)) / np.maximum(both.std(axis=0), 1e-12)
        return both[: len(self.rows)], both[len(self.rows) :]

    # The three fits

    def fitted(self) -> Fitted:
        equations, doubt = self._for_outcome() if self.is_outcome else (self._for_predictor(), None)
        if self.is_all_known:
            corrected = alone = self._plain(equations.corpus)
        else:
            self._require_every_term(equations.checked)
            corrected, alone = self._corrected(equations, doubt), self._alone(equations.checked)
        # The system is left out where it only adds noise.
        best = corrected or alone
        if alone and corrected and (is_sound := corrected.support >= _FEWEST_TEXTS).any():
            best = alone if np.log(corrected.error / alone.error)[is_sound].mean() > 0 else best
        if not best:
            raise self._separation(equations.checked)
        table = pd.DataFrame({"term": self.terms})
        shown = (("", best), ("raw", self._plain([equations.raw])), ("checked_only", alone))
        for name, terms in shown:
            names = [name, f"{name}_low", f"{name}_high"] if name else ["estimate", "low", "high"]
            table[names] = np.column_stack(terms.columns()) if terms else np.nan
        table.insert(2, "error", best.error)
        if not self.is_all_known:
            table.loc[best.support < _FEWEST_TEXTS, ["estimate", "error", "low", "high"]] = np.nan
            if alone:
                own = table.columns.str.startswith("checked_only")
                table.loc[alone.support < _FEWEST_TEXTS, own] = np.nan
        return Fitted(
            formula=self.formula.text,
            label=self.label,
            family=self.family,
            outcome="" if self.is_outcome else str(self.formula.parsed.lhs[0]),
            variable=self.name,
            predictors=self.formula.right,
            years=[name for name in self.corpus if are_years(self.corpus[name])],
            table=table,
            terms=plain_terms(self.spec, self.formula, self._values_of),
            is_thin=best.support < _FEWEST_TEXTS,
            conditions=term_conditions(self.spec, self.corpus.assign(**{self.name: self.best})),
            has_binary_outcome=not self.is_outcome and bool(np.isin(self.y, (0, 1)).all()),
            texts=len(self.rows),
            checked=len(self.picked),
            basis="gold" if self.is_all_known else "both" if best is corrected else "checked",
        )

    def _coefficients(self, fit: Fit) -> Array:
        shift = np.log(self.length) * (np.array(self.terms) == "Intercept")
        return np.asarray(self.basis @ fit.coefficients + shift)

    def _sandwich(self, blocks: Sequence[Rows], fit: Fit) -> Array:
        influences = glm.influences(blocks, self.family, fit) @ self.basis.T
        return np.asarray((influences**2).sum(axis=0))

    def _plain(self, blocks: Sequence[Rows]) -> _Terms | None:
        """Fit labels that are taken as true, with robust errors: HC0, or CR1 by unit."""
        if not (fit := glm.fit(blocks, self.family)):
            return None
        variance, quantile = self._sandwich(blocks, fit), Z
        texts, units = len(self.rows), np.count_nonzero(np.bincount(self.units))
        if units < texts:
            variance *= units / (units - 1) * (texts - 1) / max(1, texts - len(self.terms))
            quantile = stdtrit(units - 1, 0.975)
        support = self._support_in_corpus
        return _Terms(self._coefficients(fit), np.sqrt(variance) + 1e-300, quantile, support)

    @cached_property
    def _support_in_corpus(self) -> Array:
        return _effective_number(self.x @ self.basis.T)

    def _corrected(self, equations: _Equations, doubt: Array | None) -> _Terms | None:
        blocks = [*equations.corpus, *equations.correction]
        if not (fit := glm.fit(blocks, self.family)):
            return None
        variance = self._sandwich(blocks, fit)
        directions = np.linalg.inv(fit.information) @ self.basis.T
        parts = self._parts(equations.checked, directions)
        support = np.minimum(self._support_in_sample(parts, directions), self._support_in_corpus)
        if doubt is not None:
            # A small sample may show too few errors by luck, so it is met halfway by the number
            # that the calibration expects.
            weight = self.weights @ self.weights / self.weights.sum()
            expected = (weight + 2) * doubt @ (self.x @ directions) ** 2
            least = self._sandwich(equations.corpus, fit) + expected
            variance = _towards(variance, least, np.maximum(0.5, _distrust(support)))
            if self.study.kind == "share" and self._is_clustered:
                # Errors gather in units, and the sample may lack those units, as for a count.
                variance += UNSEEN * (parts**4).sum(axis=0) / _sum_of_squares(parts)
        least = self._if_scatter_were_even(equations.corpus[0], fit, directions)
        variance = _towards(variance, least, _distrust(self._support_in_corpus))
        quantile = self._quantile(parts, support)
        return _Terms(self._coefficients(fit), np.sqrt(variance) + 1e-300, quantile, support)

    def _alone(self, checked: Rows) -> _Terms | None:
        """Fit the checked texts with their sampling weights, and take the jackknife's errors."""
        rows = checked._replace(weights=self.weights + self.study.sample.is_all_that_is_known)
        if not (fit := glm.fit([rows], self.family)):
            return None
        moves = glm.without_each_unit(rows, self.family, fit)[0] @ self.basis.T
        variance = (moves**2).sum(axis=0) * (1 - 1 / len(moves))
        directions = np.linalg.inv(fit.information) @ self.basis.T
        support = _effective_number(rows.x @ directions * rows.weights[:, None])
        least = self._if_scatter_were_even(rows, fit, directions)
        variance = _towards(variance, least, _distrust(support))
        quantile = self._quantile(self._parts(rows, directions), support)
        return _Terms(self._coefficients(fit), np.sqrt(variance) + 1e-300, quantile, support)

    def _if_scatter_were_even(self, rows: Rows, fit: Fit, directions: Array) -> Array:
        """Return the variance if all texts scattered alike. A few may agree by chance."""
        residuals, information = rows.residuals(FAMILIES[self.family], fit.coefficients)
        expected = information * rows.weights
        dispersion = residuals @ residuals / max(expected.sum(), 1e-300)
        return np.asarray(dispersion * expected @ (rows.x @ directions) ** 2)

    def _parts(self, checked: Rows, directions: Array) -> Array:
        """Return how far an error in each checked text would move each coefficient."""
        return np.asarray(checked.x @ directions * (self.weights * self.sample_sizes)[:, None])

    def _support_in_sample(self, parts: Array, directions: Array) -> Array:
        """Count the checked texts of a term, where they stand for many unchecked ones."""
        in_corpus = _sum_of_squares(self.x @ directions * self.sizes[:, None])
        is_mostly_known = _sum_of_squares(parts) < 0.1 * in_corpus
        return np.where(is_mostly_known, np.inf, _effective_number(parts))

    @property
    def _is_clustered(self) -> bool:
        return len(np.unique(self.sample_units)) < len(self.sample_units)

    def _quantile(self, parts: Array, support: Array) -> Array:
        """Return Student's quantile. A term that rests on few units has few degrees of freedom."""
        names, units = np.unique(self.sample_units, return_inverse=True)
        dof = np.full(len(self.terms), max(1.0, len(units) - len(self.terms)))
        if self._is_clustered:
            by_unit = glm.sums_by_unit(np.abs(parts), units, len(names))
            dof = np.clip(_effective_number(by_unit), 2, len(names) - 1)
        dof = np.where(support < _FEW_TEXTS, np.clip(support - 1, 1, dof), dof)
        return np.asarray(stdtrit(dof, 0.975))

    def _require_every_term(self, checked: Rows) -> None:
        x = checked.x
        if len(x) <= x.shape[1] or np.linalg.matrix_rank(x, 1e-7) < x.shape[1]:
            raise NotEstimableError(
                f"The {len(x):,} checked texts lack some case that the formula tells apart.",
                "Check more texts, or take out a term, such as an interaction.",
            )

    def _separation(self, checked: Rows) -> NotEstimableError:
        """Name the groups in which the outcome never varies."""
        gold = self._values([each.gold[self.picked] for each in self.all_amounts])
        frame, values, outcome, where = self.sample, gold, checked.y, "the checked texts"
        if self.is_all_known:
            frame, values, outcome, where = self.corpus, self.best, self.y, "the texts"
        frame = frame if self.is_outcome else frame.assign(**{self.name: values})
        cases = [
            (name, level)
            for name in self.formula.right
            if frame[name].dtype == "category" or frame[name].nunique() == 2
            for level, own in pd.Series(outcome).groupby(frame[name].array, observed=True)
            if not own.any() or (self.family == "logistic" and own.all())
        ]
        groups = [f"{name} = {as_text(level)}" for name, level in cases]
        what = repr(self.label) if self.is_outcome else "the outcome"
        cause = (
            f"Among {where}, the terms tell the texts with {what} from the others (almost) fully"
        )
        if not np.ptp(outcome):
            cause = f"{'All' if outcome.any() else 'None'} of {where} have {what}"
        elif groups:
            cause = f"Of {where} with {listing(groups, 5, str)}, all or none have {what}"
        problem = f"{cause}, so a coefficient would be infinite (perfect separation)."
        remedy = "Check more texts, merge small groups, or take a term out of the formula."
        levels: dict[str, list[Any]] = {}
        for name, level in cases:
            if name in self.corpus.select_dtypes("category"):
                levels.setdefault(name, []).append(level)
        if levels and np.ptp(outcome):
            return _LevelsError(problem, remedy).about(levels, cause)
        return NotEstimableError(problem, remedy)

    def _values_of(self, name: str) -> Any:
        return self.study.labels if name == self.name else self.corpus[name].unique()


def _sum_of_squares(parts: Array) -> Array:
    return np.asarray((parts**2).sum(axis=0) + 1e-300)


def _effective_number(parts: Array) -> Array:
    """Return how many equal rows would give each column's variance as steadily (Satterthwaite)."""
    shares = parts**2 / _sum_of_squares(parts)
    return np.asarray(1 / _sum_of_squares(shares))


def _distrust(support: Array) -> Array:
    return np.asarray(np.clip(2 - 2 * support / _FEW_TEXTS, 0, 1))


def _towards(variance: Array, least: Array, share: Array) -> Array:
    return np.asarray(variance + share * np.maximum(least - variance, 0))


def _to_one(chances: Sequence[Array]) -> Array:
    return np.asarray(np.array(chances) / np.maximum(np.sum(chances, axis=0), 1e-12))


def _held_out(rows: Rows, family: str, penalty: Array | float) -> tuple[Array, Array]:
    """Fit a ridge model. Return its coefficients, and each row's link without the row's unit."""
    if not (fit := glm.fit([rows], family, penalty)):
        return np.zeros(rows.x.shape[1]), np.zeros(len(rows.x))
    moves, units = glm.without_each_unit(rows, family, fit)
    return fit.coefficients, (rows.x * (fit.coefficients + moves[units])).sum(axis=1)
