"""What is derived from a model's parameters, kept for as long as they keep their values."""

import operator
import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from facsfast import _core
from facsfast.compat._hmm_inputs import Array, core_model

# Beside the models, so that pickles, copies and vars() are as hmmlearn's.
_PREPARED: dict[int, Prepared] = {}


class Prepared:
    """A model that passed its checks.

    `settings` are all the objects that the checks read; `parameters` may also change in place.
    """

    def __init__(
        self, settings: Sequence[Any], parameters: dict[str, Array], covariance_type: str
    ) -> None:
        self.parameters = {name: values.copy() for name, values in parameters.items()}
        self.roots: dict[Any, Array] = {}  # of the covariances that have been sampled from
        self._settings, self._covariance_type = settings, covariance_type
        self._contents = _contents(parameters)

    @cached_property
    def core(self) -> _core.Hmm | None:
        return core_model(self.parameters, self._covariance_type)

    def describes(self, settings: Sequence[Any], parameters: dict[str, Array]) -> bool:
        same = all(map(operator.is_, settings, self._settings, strict=True))
        return same and _contents(parameters) == self._contents


def recall(model: object) -> Prepared | None:
    return _PREPARED.get(id(model))


def remember(model: object, prepared: Prepared) -> Prepared:
    if id(model) not in _PREPARED:
        weakref.finalize(model, _PREPARED.pop, id(model), None)
    _PREPARED[id(model)] = prepared
    return prepared


def _contents(parameters: dict[str, Array]) -> list[tuple[Any, ...]]:
    return [(values.shape, values.dtype, values.tobytes()) for values in parameters.values()]
