"""The peers that do not follow scikit-learn's interface, wrapped so that they do.

oneDAL and YDF train models of their own. The runtimes only score, so they are given the model that
LightGBM trains. All of them take numbers alone, so categories come as their codes.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Scorer = Callable[[np.ndarray], np.ndarray]


class OneDal:
    """It has no limit on leaves. Depth 7 is the least that is about as accurate as 63 of them."""

    def __init__(self, classes: int, rounds: int, rate: float, threads: int) -> None:
        import daal4py

        daal4py.daalinit(threads)
        self.daal, self.classes = daal4py, classes
        self.trainer = daal4py.gbt_classification_training(
            nClasses=classes,
            fptype="float",
            splitMethod="inexact",
            maxIterations=rounds,
            maxTreeDepth=7,
            shrinkage=rate,
            lambda_=1.0,
            minObservationsInLeafNode=20,
            maxBins=255,
        )

    def fit(self, x: np.ndarray, y: np.ndarray) -> None:
        self.model = self.trainer.compute(x, y.astype(np.float32)[:, None]).model

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        scorer = self.daal.gbt_classification_prediction(
            self.classes, fptype="float", resultsToEvaluate="computeClassProbabilities"
        )
        return np.asarray(scorer.compute(x, self.model).probabilities)


class Ydf:
    def __init__(self, rounds: int, rate: float, threads: int) -> None:
        import ydf

        ydf.verbose(0)
        self.threads = threads
        self.learner = ydf.GradientBoostedTreesLearner(
            label="y",
            num_trees=rounds,
            shrinkage=rate,
            growing_strategy="BEST_FIRST_GLOBAL",
            max_num_nodes=63,
            max_depth=-1,
            min_examples=20,
            l2_regularization=1.0,
            use_hessian_gain=True,
            validation_ratio=0.0,
            early_stopping="NONE",
            discretize_numerical_columns=True,
            num_threads=threads,
        )

    def fit(self, x: np.ndarray, y: np.ndarray) -> None:
        self.model = self.learner.train({"x": x, "y": y})

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        predicted = both_classes(self.model.predict({"x": x}, num_threads=self.threads))
        return predicted[:, np.argsort([int(label) for label in self.model.label_classes()])]


def both_classes(predicted: np.ndarray) -> np.ndarray:
    predicted = predicted.reshape(len(predicted), -1)
    return np.hstack([1 - predicted, predicted]) if predicted.shape[1] == 1 else predicted


def in_onedal(booster: Any, threads: int) -> Scorer:
    import daal4py

    daal4py.daalinit(threads)
    scorer: Scorer = daal4py.mb.convert_model(booster).predict_proba
    return scorer


def in_tl2cgen(booster: Any, threads: int) -> Scorer:
    import tl2cgen
    import treelite

    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch, "model.so")
        model = treelite.frontend.from_lightgbm(booster)
        options = {"parallel_comp": 8, "quantize": 1}
        tl2cgen.export_lib(model, "gcc", library, options, nthread=threads)
        predictor = tl2cgen.Predictor(library, nthread=threads)
    return lambda x: both_classes(predictor.predict(tl2cgen.DMatrix(x)))


def in_onnx_runtime(booster: Any, threads: int) -> Scorer:
    import onnxmltools
    import onnxruntime
    from onnxmltools.convert.common.data_types import FloatTensorType

    inputs = [("x", FloatTensorType([None, booster.num_feature()]))]
    model = onnxmltools.convert_lightgbm(booster, initial_types=inputs, zipmap=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda x: session.run(["probabilities"], {"x": x})[0]


RUNTIMES = {"onedal": in_onedal, "tl2cgen": in_tl2cgen, "onnxruntime": in_onnx_runtime}
