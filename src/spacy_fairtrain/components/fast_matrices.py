"""Faster matrix products for Thinc on a CPU."""

from collections.abc import Callable

from spacy.language import Language
from thinc.api import Model, NumpyOps, get_current_ops


def torch_device() -> str:
    """Name, as torch does, the device that Thinc is using."""
    return "cuda" if get_current_ops().name == "cupy" else "cpu"


def use_fast_matrices(nlp: Language) -> Language:
    """Multiply with numpy's BLAS. Thinc's BLIS falls back to a generic kernel on many CPUs.

    The choice is not made by timing, since a seed must always give the same weights. Apple's
    and the GPU's backends are faster still, and stay.
    """
    from threadpoolctl import ThreadpoolController

    blas = ThreadpoolController().select(user_api="blas")
    if not blas.lib_controllers:
        return nlp
    blas.limit(limits=1)  # these matrices are too small to gain from threads
    ops = NumpyOps(use_blis=False)
    for _, pipe in nlp.components:
        model = getattr(pipe, "model", None)
        for layer in model.walk() if isinstance(model, Model) else []:
            if type(layer.ops) is NumpyOps:
                layer.ops = ops
    return nlp


def fast_matrices_callback() -> Callable[[Language], Language]:
    return use_fast_matrices
