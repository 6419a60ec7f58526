"""CatBoost's models, LightGBM's multiclassova, and XGBoost's several targets and quantiles."""

import json
from pathlib import Path

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from desk import RNG, pml, predict, probabilities, refusal, run_all, with_gaps

ROWS = 500
FRAME = pd.DataFrame(
    {
        "a": RNG.normal(size=ROWS),
        "town": RNG.choice(["Bern", "Köln", "a level " * 9 + "of many words"], ROWS),
        "b": with_gaps(RNG.normal(size=ROWS)),
        "shop": RNG.choice([7, 20, 35], ROWS),
    }
)
SCORE = FRAME.a + FRAME.b.fillna(2) + (FRAME.town == "Köln") * 2 - (FRAME.shop == 20) + 5
THREE = np.digitize(SCORE, [5, 6.5])
NUMBERS = FRAME[["a", "b"]]
CATBOOST = {"iterations": 15, "depth": 4, "one_hot_max_size": 3, "verbose": 0}


def near_borders(file):
    rows = [FRAME, FRAME[:20].assign(town="unseen", shop=1), FRAME[:20].assign(a=np.nan)]
    for feature in json.loads(Path(file).read_text())["features_info"]["float_features"]:
        borders = np.array(feature["borders"], np.float32)
        borders = borders[abs(borders) < 1e30]
        above = np.nextafter(borders, np.float32(np.inf)).astype(float)
        for values in (borders.astype(float), above, (borders + above) / 2):
            rows.append(FRAME[: len(values)].assign(**{feature["feature_id"]: values}))
    return pd.concat(rows, ignore_index=True)


def check_catboost():
    words = np.array(["low", "mid", "high"])[THREE]
    cases = [
        (catboost.CatBoostRegressor, SCORE, {}),
        (catboost.CatBoostRegressor, SCORE, {"loss_function": "Poisson", "nan_mode": "Max"}),
        (catboost.CatBoostRegressor, SCORE, {"grow_policy": "Lossguide"}),
        (catboost.CatBoostClassifier, (SCORE > 6) * 3 + 2, {}),
        (catboost.CatBoostClassifier, words, {}),
        (catboost.CatBoostClassifier, words, {"class_names": ["mid", "none", "low", "high"]}),
        (catboost.CatBoostClassifier, THREE + 1, {"classes_count": 4}),
        (catboost.CatBoostClassifier, SCORE > 6, {}),
        (catboost.CatBoostClassifier, words, {"grow_policy": "Depthwise"}),
        (catboost.CatBoostClassifier, THREE, {"loss_function": "MultiClassOneVsAll"}),
    ]
    for kind, target, settings in cases:
        pool = catboost.Pool(FRAME, target, cat_features=["town", "shop"])
        model = kind(**CATBOOST, **settings).fit(pool)
        model.save_model("m.json", format="json", pool=pool)
        pml("import", "m.json", "--out=m")
        rows = near_borders("m.json")
        found = predict("m", rows)
        if kind is catboost.CatBoostRegressor:
            np.testing.assert_allclose(found.prediction, model.predict(rows), 1e-6)
        else:
            columns = [f"p_{label}".lower() for label in model.classes_]
            # CatBoost also lists the classes that no row had.
            chances = found.reindex(columns=columns, fill_value=0)
            np.testing.assert_allclose(chances, model.predict_proba(rows), 0, 1e-6)
            assert list(found.prediction) == list(model.predict(rows).ravel())

    model.save_model("m.json", format="json")
    assert "pool=" in refusal("import", "m.json", "--out=m")
    levels = {name: FRAME[name].unique().tolist() for name in ("town", "shop")}
    Path("levels.json").write_text(json.dumps(levels))
    pml("import", "m.json", "--out=m", "--levels=levels.json")
    pd.testing.assert_frame_equal(predict("m", rows), found)

    counted = catboost.CatBoostRegressor(**CATBOOST | {"one_hot_max_size": 2})
    counted.fit(FRAME, SCORE, cat_features=["town", "shop"]).save_model("m.json", format="json")
    assert "one_hot_max_size" in refusal("import", "m.json", "--out=m")


def check_lightgbm_one_versus_all():
    settings = {"objective": "multiclassova", "num_class": 3, "sigmoid": 1.5, "verbose": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(NUMBERS, THREE), 10)
    booster.save_model("m.txt")
    assert "do not add up to 1" in pml("import", "m.txt", "--out=m")
    np.testing.assert_allclose(probabilities(predict("m", NUMBERS)), booster.predict(NUMBERS), 1e-9)
    NUMBERS.assign(y=THREE).to_csv("t.csv", index=False)
    pml("eval", "m", "t.csv", "--target=y")
    pml("explain", "m", "t.csv")


def check_xgboost_targets():
    targets = np.c_[SCORE, -3 * FRAME.a]
    for strategy in ["one_output_per_tree", "multi_output_tree"]:
        model = xgboost.XGBRegressor(n_estimators=8, multi_strategy=strategy)
        model.fit(NUMBERS, targets).get_booster().set_attr(best_iteration="5")
        model.save_model("m.ubj")
        pml("import", "m.ubj", "--out=m", "--targets=u,v")
        found = predict("m", NUMBERS)[["prediction_u", "prediction_v"]]
        np.testing.assert_allclose(found, model.predict(NUMBERS), 1e-5, 1e-5)
    NUMBERS.assign(u=targets[:, 0], v=targets[:, 1]).to_csv("t.csv", index=False)
    pml("eval", "m", "t.csv")

    model = xgboost.XGBClassifier(n_estimators=8).fit(NUMBERS, targets > [6, 0])
    model.save_model("m.json")
    pml("import", "m.json", "--out=m")
    found = predict("m", NUMBERS)[["p_target_0_1", "p_target_1_1"]]
    np.testing.assert_allclose(found, model.predict_proba(NUMBERS), 0, 1e-5)


def check_xgboost_quantiles():
    settings = {"objective": "reg:quantileerror", "quantile_alpha": [0.9, 0.45, 0.5]}
    booster = xgboost.train(settings, xgboost.DMatrix(NUMBERS, SCORE), 20)
    booster.save_model("m.json")
    pml("import", "m.json", "--out=m")
    found = predict("m", NUMBERS)
    expected = booster.inplace_predict(NUMBERS)
    assert (expected[:, 1] > expected[:, 2]).any(), "the quantiles should cross"
    np.testing.assert_allclose(found[["q_0.9", "q_0.45", "q_0.5"]], expected, 1e-5)
    assert list(found.prediction) == list(found["q_0.5"])


run_all(globals())
