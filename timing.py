"""How long the stage that is running has left."""

from __future__ import annotations

import time
from collections import deque
from typing import Callable

_FIRST_AFTER_S, _RARER_BY = 15.0, 0.2
# The pace is that of the last stretch, since a resumed run leaps through its finished part.
_PACE_OVER_S, _SAMPLE_EVERY_S = 120.0, 1.0


class Clock:
    """Says the time left now and then: more rarely, the more there is."""

    def __init__(
        self, say: Callable[[str], None], now: Callable[[], float] = time.monotonic
    ) -> None:
        self._say, self._now = say, now
        self.begin("", 1)

    def begin(self, title: str, end: float) -> None:
        """Follow a stage that ends at this share of the whole run."""
        self._title, self._end, self._began = title, end, self._now()
        self._due = self._began + _FIRST_AFTER_S
        self._samples: deque[tuple[float, float]] = deque()

    def reach(self, done: float) -> None:
        """Note that this share of the whole run is done."""
        if done > self._end:
            self.begin("", 1)
        now, samples = self._now(), self._samples
        if not samples or now - samples[-1][0] >= _SAMPLE_EVERY_S:
            samples.append((now, done))
        while len(samples) > 2 and now - samples[0][0] > min((now - self._began) / 2, _PACE_OVER_S):
            samples.popleft()
        then, before = samples[0]
        if now >= self._due and before < done < self._end:
            left_s = (self._end - done) * (now - then) / (done - before)
            self._due = now + max(_FIRST_AFTER_S, _RARER_BY * left_s)
            self._say(f"{self._title or 'Working'}: about {_spoken(left_s)} left")


def _spoken(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds / 10), 1) * 10} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
