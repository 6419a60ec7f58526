"""The estimators, and models from other libraries."""

import pickle

import lightgbm
import numpy as np
import optuna
import pandas as pd
import pml_learn as pml
import pytest
import xgboost
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

# The manual gives the reason.
EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": "a weight is not a repeated row",
    "check_sample_weight_equivalence_on_sparse_data": "a weight is not a repeated row",
}


@parametrize_with_checks(
    [pml.Classifier(), pml.Regressor(), pml.Ranker()], expected_failed_checks=lambda _: EXCEPTIONS
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_search_with_several_jobs(numbers):
    steps = make_pipeline(StandardScaler(), pml.Regressor(preset="plain"))
    search = GridSearchCV(steps, {"regressor__rounds": [1, 50]}, cv=2, n_jobs=2).fit(*numbers)
    assert search.best_params_ == {"regressor__rounds": 50}
    assert search.best_estimator_[-1].feature_importances_.argmax() == 0


def test_optuna(numbers):
    def score(trial):
        model = pml.Regressor(preset="plain", rounds=trial.suggest_int("rounds", 1, 41, step=20))
        return cross_val_score(model, *numbers, cv=2).mean()

    sampler = optuna.samplers.GridSampler({"rounds": [1, 21, 41]})
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(score, n_trials=3, n_jobs=2)
    assert study.best_params == {"rounds": 41}


@pytest.mark.parametrize(
    "labels", [["b", "a", "C"], ["10", "9", "NA"], [7, -1, 30], [2.0, 1.0, 0.0]]
)
def test_a_classifier_keeps_its_labels_and_its_frame(labels, penguins):
    y = pd.Series(np.array(labels)[pd.factorize(penguins.species)[0]], name="kind")
    x = penguins.drop(columns="species")
    model = pickle.loads(pickle.dumps(clone(pml.Classifier(preset="plain", rounds=30)).fit(x, y)))
    assert list(model.classes_) == sorted(labels)
    assert (model.predict(x) == y).mean() > 0.98
    assert np.array_equal(model.classes_[model.predict_proba(x).argmax(1)], model.predict(x))
    assert model.model_.describe()["target"] == "kind"
    assert model.model_.columns == list(model.feature_names_in_)


def test_a_ranker_takes_ids_or_sizes(root):
    frame = pd.read_csv(root / "data/searches.csv")
    x, y, queries = frame.drop(columns=["search", "response"]), frame.response, frame.search
    by_id = pml.Ranker(preset="plain").fit(x, y, qid=queries)
    by_size = pml.Ranker(preset="plain").fit(x, y, group=frame.groupby("search").size())
    assert np.array_equal(by_id.predict(x), by_size.predict(x))
    assert by_id.score(x, y, queries) > 0.9


@pytest.fixture
def categoricals(penguins):
    return penguins.drop(columns="species").astype({"island": "category", "sex": "category"})


def test_lightgbm_imports_with_its_levels_and_labels(penguins, categoricals):
    theirs = lightgbm.LGBMClassifier(n_estimators=10, verbose=-1).fit(
        categoricals, penguins.species
    )
    model = pml.import_model(theirs)
    assert np.array_equal(model.predict(penguins), theirs.predict(categoricals))
    assert np.allclose(model.predict_proba(penguins), theirs.predict_proba(categoricals), atol=1e-6)
    assert list(pml.from_bytes(model.to_bytes()).classes) == list(theirs.classes_)
    assert list(pml.import_model(theirs.booster_).classes) == [0, 1, 2]


def test_xgboost_imports_with_its_levels_and_its_missing_value(penguins, categoricals):
    y = penguins.body_mass_g.fillna(4000) / 1000
    x = categoricals.drop(columns="body_mass_g")
    theirs = xgboost.XGBRegressor(n_estimators=10, enable_categorical=True, missing=2008).fit(x, y)
    assert np.allclose(pml.import_model(theirs).predict(penguins), theirs.predict(x), atol=1e-5)
