"""Living in someone else's process."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pml_learn as pml
import pytest

ENDLESS = {"preset": "plain", "rounds": 100_000, "learning_rate": 1e-4, "min_leaf_rows": 1}


def test_other_threads_run_and_ctrl_c_stops(numbers):
    # A process that a shell starts in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    has_begun = threading.Event()
    rounds = []

    def watch(progress):
        rounds.append(progress.done)
        has_begun.set()

    def interrupt():
        has_begun.wait()
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        pml.train(*numbers, callback=watch, **ENDLESS)
    assert 0 < rounds[-1] < ENDLESS["rounds"]


def test_a_callback_sees_each_round_and_may_cancel(numbers):
    seen = []
    pml.train(*numbers, preset="plain", rounds=7, callback=seen.append)
    assert [(own.done, own.total) for own in seen] == [(done, 7) for done in range(1, 8)]
    with pytest.raises(ZeroDivisionError):
        pml.train(*numbers, callback=lambda _: 1 / 0, **ENDLESS)


def test_progress_shows_only_where_it_is_seen(numbers, capsys):
    pml.train(*numbers, preset="plain", rounds=7)
    assert capsys.readouterr() == ("", "")
    pml.train(*numbers, preset="plain", rounds=7, progress=True)
    assert "1/7" in capsys.readouterr().err


def test_an_own_objective(numbers):
    x, y = numbers
    squared = pml.Objective(
        lambda y, score: (score - y, np.ones_like(y)), lambda y, score: (score - y) ** 2, np.mean
    )
    ours = pml.train(x, y, objective=squared, preset="plain")
    assert np.allclose(ours.predict(x), pml.train(x, y, preset="plain").predict(x), atol=0.3)
    assert pml.train(x, y, objective=squared).describe()["validation"]["r2"] > 0.9
    assert pml.train(x, y, objective=squared.derivatives, preset="plain").describe()["trees"] == 100
    with pytest.raises(pml.SettingError, match="needs the loss"):
        pml.train(x, y, objective=squared.derivatives)
    with pytest.raises(pml.SettingError, match="shape"):
        pml.train(x, y, objective=lambda y, score: (y[1:], y), preset="plain")
    with pytest.raises(KeyError):
        pml.train(x, y, objective=lambda y, score: {}["gradient"], preset="plain")


def test_errors_say_where(flats, tmp_path):
    model = pml.train(flats, "price", preset="plain", rounds=3)
    flats = flats.astype({"area": object})
    flats.loc[4, "area"] = "large"
    with pytest.raises(pml.DataError, match='row 5, column "area"') as raised:
        model.predict(flats)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.row, error.column, isinstance(error, ValueError)) == (5, "area", True)
    with pytest.raises(pml.SettingError, match='did you mean "leaves"'):
        pml.train(flats, "price", leafes=3)
    with pytest.raises(OSError, match="absent"):
        pml.load(tmp_path / "absent")
    with pytest.raises(pml.SettingError, match="holds the target"):
        pml.train(flats, flats.price)


def test_warnings_point_at_the_caller(penguins):
    model = pml.train(penguins, "species", preset="plain", rounds=3)
    with pytest.warns(pml.Warning, match="Atlantis") as warned:
        model.predict(penguins.assign(island="Atlantis"))
    assert warned[0].filename == __file__


def test_a_notebook_shows_names_as_text(penguins):
    frame = penguins.rename(columns={"island": "<script>x</script>"})
    model = pml.train(frame, "species", preset="plain", rounds=3)
    assert "&lt;script&gt;" in model._repr_html_()
    assert "<script>" not in model._repr_html_() + model.report(frame)._repr_html_()
    assert "classification of species" in repr(model)


def fingerprint(rounds):
    x = np.random.default_rng(0).random((40_000, 5))
    model = pml.train(x, x.sum(1), preset="plain", rounds=rounds)
    return model.fingerprint, model.predict(x).sum()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forks_give_the_same_models():
    wanted = [fingerprint(rounds) for rounds in (2, 3, 4)]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fingerprint, (2, 3, 4))) == wanted
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(fingerprint, (2, 3, 4)).get(120) == wanted


def test_the_stubs_match_the_native_module(tmp_path):
    (tmp_path / "mypy.ini").write_text("[mypy]\nignore_missing_imports = True\n")
    check = ["mypy.stubtest", "--mypy-config-file", "mypy.ini", "pml_learn._native"]
    subprocess.run([sys.executable, "-m", *check], check=True, cwd=tmp_path)
