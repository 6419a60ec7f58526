"""Train scikit-learn's TF-IDF and logistic regression on a table of one text, as peers.py does.

usage: text_peer.py DATA_DIR NAME

It takes character n-grams, and chooses its penalty by five-fold cross-validation.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from peers import loss
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline

paths = (Path(sys.argv[1], f"{sys.argv[2]}.{part}.csv") for part in ("train", "test"))
train, test = (pd.read_csv(path, keep_default_na=False) for path in paths)
model = make_pipeline(
    TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True),
    LogisticRegressionCV(Cs=[1, 10, 100, 1000], scoring="neg_log_loss"),
)
start = time.perf_counter()
model.fit(train.iloc[:, 0], train.y)
seconds = time.perf_counter() - start
truth = np.searchsorted(model.classes_, test.y.to_numpy(str))
predicted = model.predict_proba(test.iloc[:, 0])
print(json.dumps({"fit_seconds": seconds, "loss": loss(truth, predicted)}))
