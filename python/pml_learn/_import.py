"""Models from LightGBM, XGBoost and CatBoost."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from . import _native
from ._cells import to_json
from ._columns import is_from, of_values
from ._model import Model


def import_model(
    model: Any,
    *,
    names: Sequence[str] | None = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    targets: Sequence[str] | None = None,
    all_rounds: bool | None = None,
    missing: float | None = None,
) -> Model:
    """Takes a fitted booster or scikit-learn estimator of LightGBM or XGBoost, or a model's file.

    It scores as the object does, with its category levels and its class labels. The options are
    those of `pml import`.
    """
    labels = getattr(model, "classes_", None)
    if is_from(model, "lightgbm", "LGBMModel"):
        model = model.booster_
    elif is_from(model, "xgboost", "XGBModel"):
        missing = model.missing if missing is None else missing
        model = model.get_booster()
    elif is_from(model, "xgboost", "Booster") and all_rounds is None:
        # Unlike the estimators, a booster predicts past its best round.
        all_rounds = True

    if is_from(model, "lightgbm", "Booster"):
        saved = model.model_to_string(num_iteration=-1 if all_rounds else None).encode()
    elif is_from(model, "xgboost", "Booster"):
        saved = bytes(model.save_raw("ubj"))
    elif isinstance(model, str | os.PathLike):
        saved = os.path.expanduser(model)
    else:
        raise TypeError(
            f"expected a model of LightGBM or XGBoost, or a path, not {type(model).__name__}"
        )

    options = {
        "names": None if names is None else [str(name) for name in names],
        "levels": levels,
        "targets": None if targets is None else list(targets),
        "all_rounds": all_rounds,
        "missing": None if missing is None or math.isnan(missing) else missing,
    }
    classes = None if labels is None else of_values("label", labels)
    return Model(_native.Model.imported(saved, to_json(options), classes))
