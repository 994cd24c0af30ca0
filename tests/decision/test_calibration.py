import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from catrag_chain import CatRAGChain
from catrag_chain.decision import calibrating
from catrag_chain.decision.calibration import Calibration, Signals, least_contrast
from catrag_chain.models import HuggingFaceModel
from tests.tiny import tiny_model

RELEASED = Path(__file__).parents[1] / "stored" / "e50afe3" / "chain" / "calibration.json"


def draw(random, answerable, width):
    """Contrast tells a little, the first few states tell more, and lead misleads."""
    shift = np.zeros(width)
    shift[:20] = 0.8
    return [
        Signals(
            {"contrast": random.normal() + label, "lead": random.normal() - label},
            tuple((random.normal(size=(2, width)) + label * shift).astype(np.float32)) if width else (),
        )
        for label in answerable.tolist()
    ]


def fitted(width, size=1200):
    random, answerable = np.random.default_rng(0), np.arange(size) % 2 == 0
    return Calibration.fit(draw(random, answerable, width), answerable, list(map(str, np.arange(size) // 4)))


def passing(calibration, label, width, rate=0.05):
    new = draw(np.random.default_rng(1), np.full(3000, label), width)
    strengths = list(map(calibration.strength, new))
    passed = [strength > calibration.threshold(rate) for strength in strengths]
    assert passed == [calibration.support(strength) >= 1 - rate for strength in strengths]
    return np.mean(passed)


# Wide states can be fitted perfectly, so a threshold from the fit itself would fail.
@pytest.mark.parametrize("width", [0, 1500])
@pytest.mark.parametrize("rate", [0.05, 0.2])
def test_new_unanswerable_questions_pass_at_the_guess_rate(rate, width):
    assert passing(fitted(width), False, width, rate) == pytest.approx(rate, rel=0.35)


def test_hidden_states_answer_more_at_the_same_rate():
    assert passing(fitted(200), True, 200) > 0.9 > 0.4 > passing(fitted(0), True, 0)


def test_the_place_that_doubts_most_decides():
    calibration, random = fitted(200), np.random.default_rng(2)
    told, untold = (draw(random, np.full(500, label), 200) for label in (True, False))
    for place in (0, 1):
        mixed = [
            replace(each, states=tuple((other if at == place else each).states[at] for at in (0, 1)))
            for each, other in zip(told, untold, strict=True)
        ]
        assert np.median(list(map(calibration.strength, mixed))) < 0


def test_a_signal_that_speaks_against_an_answer_gets_no_weight():
    weights = fitted(0).weights
    assert weights["contrast"] > weights["lead"] == 0


def test_a_scenario_cannot_vouch_for_itself():
    """Each scenario's probes are alike and share a label, which nothing else predicts."""
    random, answerable = np.random.default_rng(0), np.arange(600) // 4 % 2 == 0
    states = random.normal(size=(150, 800)).astype(np.float32).repeat(4, axis=0)
    signals = [Signals({"contrast": random.normal()}, (each,)) for each in states]
    calibration = Calibration.fit(signals, answerable, list(map(str, np.arange(600) // 4)))
    assert np.median(calibration.unanswerable) > -0.5


def test_a_model_names_someone_only_from_a_contrast_at_which_it_beats_chance():
    contrasts, heads = np.linspace(0, 10, 500).tolist(), np.arange(500) % 2 == 0
    assert least_contrast(contrasts, heads | (np.arange(500) > 250)) == 0
    # Right on its surest tenth, and at chance below: three in five are right over the surest half.
    assert least_contrast(contrasts, heads | (np.arange(500) >= 449)) == pytest.approx(5, abs=0.3)
    assert least_contrast(contrasts, heads) == 10


@pytest.mark.parametrize("width", [0, 30])
def test_a_calibration_survives_saving(tmp_path, width):
    calibration = replace(fitted(width, size=200), wording=3)
    calibration.save(tmp_path / "calibration.json")
    assert Calibration.load(tmp_path / "calibration.json") == calibration


def test_version_1_keeps_its_threshold_without_the_check_of_entailment(tmp_path):
    saved = json.loads(RELEASED.read_text())
    # `close` lies evenly about the threshold of the weights that have no check.
    assert Calibration.load(RELEASED).threshold(0.05) == pytest.approx(np.mean(saved["close"]), rel=0.1)
    (tmp_path / "hosted.json").write_text(json.dumps(saved | {"check": [0, 0], "close": [0, 0]}))
    hosted = Calibration.load(tmp_path / "hosted.json")
    assert list(hosted.unanswerable) == saved["unanswerable"]
    signals = Signals({"contrast": 3, "lead": 5, "echo": 0.5})
    assert hosted.strength(signals) == pytest.approx(np.dot(saved["weights"], [3, 5, 1]))


def test_a_calibration_of_an_earlier_wording_is_measured_again_with_a_progress_bar(monkeypatch, capsys):
    probes, bar = calibrating.calibration_probes, calibrating.tqdm
    monkeypatch.setattr(calibrating, "calibration_probes", lambda _: probes(20))
    monkeypatch.setattr(calibrating, "tqdm", lambda **how: bar(**how | {"delay": 0}))
    monkeypatch.setattr(calibrating, "_METHOD_VERSION", object())
    chooser = CatRAGChain(HuggingFaceModel(*tiny_model("llama")), projection=False).chooser
    chooser.calibration = Calibration.load(RELEASED)
    assert len(chooser.calibrate().state_probes) == 3
    assert f"0/{len(probes(20))}" in capsys.readouterr().err
