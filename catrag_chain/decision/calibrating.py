"""Measuring a model's calibration once, for the choosers that abstain by one."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from huggingface_hub.utils import tqdm

from catrag_chain.core.errors import CatRAGError, InputError
from catrag_chain.core.protocols import Model, is_local
from catrag_chain.core.sending import StoredReplies, keeping
from catrag_chain.core.storage import cache_dir, digest
from catrag_chain.core.values import Query
from catrag_chain.decision.calibration import DEFAULT_GUESS_RATE, Calibration, Signals
from catrag_chain.decision.probes import Probe, calibration_probes
from catrag_chain.prompts.wording import wording_for

# Part of the cache key. It goes up whenever the same prompts would give another calibration.
_METHOD_VERSION = 4
# The prompts of one probe in so many stand for all in the key, which every process works out.
_KEYED = 40
# Without hidden states only three weights are fitted, which one scenario in three is enough for.
_PAID_SCENARIOS = 3
_CHUNK = 64


class CalibratedChooser(ABC):
    """A chooser that calibrates on first use. Safe under threads.

    Args:
        guess_rate: None is the default rate.
        calibrates: False if it is to make do without, unless it is handed a calibration.
    """

    def __init__(self, model: Model, guess_rate: float | None, *, calibrates: bool = True) -> None:
        self._model, self._wording, self._calibrates = model, wording_for(model), calibrates
        self._guess_rate = guess_rate or DEFAULT_GUESS_RATE
        self._lock = threading.Lock()
        self._replies: StoredReplies | None = None
        self.calibration: Calibration | None = None

    @abstractmethod
    def _identity(self, queries: Sequence[Query]) -> object:
        """What, besides the model, decides the signals for these queries."""

    @abstractmethod
    def _signals(self, queries: Sequence[Query]) -> list[Signals | None]:
        """Each query's signals, or None if the model named no option."""

    @abstractmethod
    def _fit(self, probes: Sequence[Probe], signals: Sequence[Signals]) -> Calibration:
        """The calibration from each probe's signals."""

    def _probes(self) -> list[Probe]:
        return calibration_probes(1 if is_local(self._model) else _PAID_SCENARIOS)

    def calibrate(self) -> Calibration | None:
        """The calibration for the model and its prompts: a saved chain's, the cache's, or else measured."""
        with self._lock:
            is_current = self.calibration and self.calibration.wording == self._wording.revision
            if self._calibrates and not is_current:
                self.calibration = self._cached_calibration()
            return self.calibration

    def _judge(self, calibration: Calibration, signals: Signals) -> tuple[float, float]:
        """How far the signals are above the threshold, and their support."""
        strength = calibration.strength(signals)
        return strength - calibration.threshold(self._guess_rate), calibration.support(strength)

    def _cached_calibration(self) -> Calibration:
        probes = self._probes()
        identity = self._identity([probe.query for probe in probes[::_KEYED]])
        key = digest(_METHOD_VERSION, self._model.fingerprint, probes, identity)
        path = cache_dir() / "calibrations" / f"{key}.json"
        with suppress(InputError):
            return Calibration.load(path)
        replies = self._replies = self._replies or StoredReplies(cache_dir() / "replies" / key)
        with keeping(replies):
            calibration = replace(self._measure(probes), wording=self._wording.revision)
        calibration.save(path)
        replies.discard()
        return calibration

    def _measure(self, probes: Sequence[Probe]) -> Calibration:
        measured: dict[Probe, Signals] = {}
        # Prompts of one length batch best, and a route that is checked on the longest need not be again.
        probes = sorted(probes, key=lambda probe: (-len(probe.query.context), probe.query.context))
        title = f"Calibrating {self._model.name}, once"
        with tqdm(total=len(probes), desc=title, unit="probe", delay=1, leave=False) as progress:
            for start in range(0, len(probes), _CHUNK):
                chunk = probes[start : start + _CHUNK]
                found = zip(chunk, self._signals([probe.query for probe in chunk]), strict=True)
                measured |= {probe: signals for probe, signals in found if signals}
                progress.update(len(chunk))
        if len(measured) < len(probes) / 2:
            raise CatRAGError(
                f"{self._model.name} named no option on most probes, so it cannot be calibrated."
            )
        return self._fit(list(measured), list(measured.values()))
