"""scikit-learn's learners, reduced to plain arrays that load in any later version."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

Arrays = dict[str, Any]

SETTINGS: dict[str, tuple[str, list[float]]] = {
    "logistic": ("C", [1, 10, 300]),
    "svm": ("C", [0.1, 1, 10]),
    "forest": ("min_samples_leaf", [1, 3, 10]),
    "mlp": ("alpha", [1e-4, 1e-2, 1]),
}
"""What regularises each learner, and the values that are tried."""


LINEAR = ("logistic", "svm")
_MOST_JOINT_WEIGHTS = 2_000_000
"""Fitting all classes at once keeps some twenty copies of the weights in memory."""


def fit_each_setting(
    learner: str,
    rows: Any,
    targets: Any,
    classes: int,
    seed: int,
    *,
    weights: Any,
    values: Sequence[float],
) -> Iterator[Arrays]:
    """Fit a model for each of the `values`. `classes` is 0 for regression."""
    from sklearn.exceptions import ConvergenceWarning

    name, _ = SETTINGS[learner]
    present = np.unique(targets) if classes else np.array([0])
    estimator = _estimator(learner, classes > 0, seed)
    is_wide = rows.shape[1] > 3 * rows.shape[0]
    is_large = len(present) * rows.shape[1] > _MOST_JOINT_WEIGHTS
    one_vs_rest = learner == "logistic" and len(present) > 2 and is_large
    if one_vs_rest or (learner == "logistic" and len(present) == 2 and is_wide):
        # With far more columns than rows, the dual problem is many times quicker to solve.
        estimator.set_params(solver="liblinear", dual=True, tol=0.05, random_state=seed)
    options = {} if learner == "mlp" else {"sample_weight": weights}
    for value in values:
        if classes and len(present) < 2:
            arrays = {
                "weights0": np.zeros((rows.shape[1], len(present)), dtype="float32"),
                "bias0": np.zeros(len(present)),
            }
        else:
            ridge = learner == "logistic" and not classes
            estimator.set_params(**({"alpha": 3 / value} if ridge else {name: value}))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # held-out texts judge the fit
                if one_vs_rest:
                    fits = [_arrays(estimator.fit(rows, targets == n, **options)) for n in present]
                    arrays = {key: np.hstack([fit[key] for fit in fits]) for key in fits[0]}
                else:
                    arrays = _arrays(estimator.fit(rows, targets, **options))
        yield arrays | {"present": present.astype(int), "classes": np.array(classes)}


def _estimator(learner: str, classify: bool, seed: int) -> Any:
    from sklearn import ensemble, linear_model, neural_network, svm

    if learner == "logistic":
        logistic = linear_model.LogisticRegression(max_iter=200, warm_start=True)
        return logistic if classify else linear_model.Ridge()
    if learner == "svm":
        return (svm.LinearSVC if classify else svm.LinearSVR)(random_state=seed)
    if learner == "forest":
        forest = ensemble.RandomForestClassifier if classify else ensemble.RandomForestRegressor
        return forest(200, max_features="sqrt", random_state=seed)
    network = neural_network.MLPClassifier if classify else neural_network.MLPRegressor
    return network(
        hidden_layer_sizes=(64,), learning_rate_init=0.005, max_iter=60, random_state=seed
    )


def _arrays(estimator: Any) -> Arrays:
    if hasattr(estimator, "estimators_"):
        trees = [tree.tree_ for tree in estimator.estimators_]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        arrays = {
            name: np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("feature", "threshold", "value")
        }
        for side in ("children_left", "children_right"):
            arrays[side] = np.concatenate(
                [getattr(tree, side) + root for tree, root in zip(trees, roots, strict=True)]
            )
        return arrays | {"roots": roots}
    if hasattr(estimator, "coefs_"):
        layers = list(zip(estimator.coefs_, estimator.intercepts_, strict=True))
    else:
        layers = [(np.atleast_2d(estimator.coef_).T, np.atleast_1d(estimator.intercept_))]
    return {
        f"{kind}{number}": np.array(array, dtype="float32", order="C")
        for number, layer in enumerate(layers)
        for kind, array in zip(("weights", "bias"), layer, strict=True)
    }


def outputs(arrays: Arrays, rows: Any) -> Any:
    """Return a logit for each class or, for regression, one column of values."""
    classes, present = int(arrays["classes"]), arrays["present"]
    if "roots" in arrays:
        result = _forest_mean(arrays, rows)
        result = np.log(result + 1e-3) if classes else result
    else:
        result = rows @ arrays["weights0"] + arrays["bias0"]
        if "weights1" in arrays:
            result = np.maximum(result, 0) @ arrays["weights1"] + arrays["bias1"]
    if not classes:
        return result
    logits = np.full((rows.shape[0], classes), -30.0)
    logits[:, present] = (
        np.hstack([np.zeros_like(result), result]) if result.shape[1] < len(present) else result
    )
    return logits


def _forest_mean(arrays: Arrays, rows: Any) -> Any:
    means = []
    for start in range(0, rows.shape[0], 256):
        block = rows[start : start + 256]
        dense = np.asarray(block.toarray() if hasattr(block, "toarray") else block, dtype="float32")
        nodes = np.tile(arrays["roots"], (len(dense), 1))
        while (inner := arrays["feature"][nodes] >= 0).any():
            row, at = np.nonzero(inner)[0], nodes[inner]
            left = dense[row, arrays["feature"][at]] <= arrays["threshold"][at]
            nodes[inner] = np.where(left, arrays["children_left"][at], arrays["children_right"][at])
        means.append(arrays["value"][nodes, 0].mean(axis=1))
    return np.vstack(means)
