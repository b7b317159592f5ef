"""scikit-learn's estimator protocol, without needing scikit-learn."""

import dataclasses
import importlib
import sys
from typing import Any, Literal, Self

import numpy as np

from fewbits.bottleneck.checks import samples
from fewbits.core.errors import FewbitsError, one_of
from fewbits.core.types import Array, Rng

Container = Literal["default", "pandas", "polars"]


@dataclasses.dataclass(eq=False)
class Transformer:
    """A subclass is a dataclass of its parameters. What `fit` learns ends in an underscore."""

    def fit(self, x: Any, y: Any) -> Self:
        """Learn from samples, one a row."""
        raise NotImplementedError

    def transform(self, x: Any) -> Any:
        """The mean of each row's code Z."""
        return self._as_output(self._means(self._rows(x)), x)

    def encode(self, x: Any, *, rng: Rng = None) -> Any:
        """A draw of each row's Z. I(Z;X) limits what a draw holds, not what the mean does."""
        return self._as_output(self._draws(self._rows(x), rng), x)

    def fit_transform(self, x: Any, y: Any = None) -> Any:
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

    def set_output(self, *, transform: Container | None = None) -> Self:
        """Make `transform` and `encode` give a "pandas" or "polars" table, or "default" arrays."""
        if transform is not None:
            one_of("transform", transform, ("default", "pandas", "polars"))
            # Under this name, scikit-learn's `clone` copies it.
            self._sklearn_output_config: dict[str, str] = {"transform": transform}
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the code's columns: "z0", "z1" and so on."""
        self._require_fit()
        return np.array([f"z{index}" for index in range(self._dimensions)], object)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=True), transformer_tags=TransformerTags())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def _means(self, rows: Array) -> Array:
        raise NotImplementedError

    def _draws(self, rows: Array, rng: Rng) -> Array:
        raise NotImplementedError

    def _as_output(self, codes: Array, x: Any) -> Any:
        sklearn = sys.modules.get("sklearn")
        usual = sklearn.get_config()["transform_output"] if sklearn else "default"
        container = getattr(self, "_sklearn_output_config", {}).get("transform", usual)
        if container == "default":
            return codes
        frame, names = importlib.import_module(container).DataFrame, self.get_feature_names_out()
        if container == "polars":
            return frame(codes, names.tolist(), orient="row")
        return frame(codes, x.index if hasattr(x, "iloc") else None, names)

    def _forget(self) -> None:
        """Call first in `fit`, so that one which fails leaves no half of an earlier one."""
        vars(self).pop("n_features_in_", None)
        vars(self).pop("feature_names_in_", None)

    def _remember(self, x: Any, rows: Array, dimensions: int) -> None:
        self.n_features_in_, self._dimensions = rows.shape[1], dimensions
        if names := _names(x):
            self.feature_names_in_ = np.array(names, object)

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise FewbitsError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _rows(self, x: Any) -> Array:
        """New samples, checked against the columns that `fit` saw."""
        self._require_fit()
        rows, names = samples("x", x), _names(x)
        if rows.shape[1] != self.n_features_in_:
            raise FewbitsError(f"x has {rows.shape[1]} columns, but fit saw {self.n_features_in_}")
        if names and names != list(getattr(self, "feature_names_in_", names)):
            raise FewbitsError("x's columns differ from those that fit saw, in name or in order")
        return rows


def _names(x: Any) -> list[str]:
    # An Arrow table's `columns` are its values.
    return [str(name) for name in getattr(x, "column_names", getattr(x, "columns", ()))]
