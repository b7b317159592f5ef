"""scikit-learn's estimator protocol, without needing scikit-learn."""

import dataclasses
from typing import Any, Self

from fewbits.bottleneck.checks import samples
from fewbits.core.errors import FewbitsError, one_of
from fewbits.core.types import Array


@dataclasses.dataclass(eq=False)
class Transformer:
    """A subclass is a dataclass of its parameters. What `fit` learns ends in an underscore."""

    def fit(self, x: Any, y: Any) -> Self:
        """Learn from samples, one a row."""
        raise NotImplementedError

    def transform(self, x: Any) -> Array:
        """Each row's code."""
        raise NotImplementedError

    def fit_transform(self, x: Any, y: Any = None) -> Array:
        """Fit, and return the codes of the same rows."""
        return self.fit(x, y).transform(x)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, by name."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters, for the next fit."""
        for name, value in parameters.items():
            setattr(self, one_of("a parameter", name, self.get_params()), value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=True), transformer_tags=TransformerTags())

    def _remember_columns(self, x: Any, rows: Array) -> None:
        self.n_features_in_ = rows.shape[1]
        self._columns = list(getattr(x, "columns", ()))

    def _require_fit(self) -> None:
        if not hasattr(self, "n_features_in_"):
            raise FewbitsError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _rows(self, x: Any) -> Array:
        """New samples, checked against the columns that `fit` saw."""
        self._require_fit()
        rows, columns = samples("x", x), list(getattr(x, "columns", ()))
        if rows.shape[1] != self.n_features_in_:
            raise FewbitsError(f"x has {rows.shape[1]} columns, but fit saw {self.n_features_in_}")
        if columns and self._columns and columns != self._columns:
            raise FewbitsError("x's columns differ from those that fit saw, in name or in order")
        return rows
