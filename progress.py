"""How long work tells its caller where it is, whichever front end that is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Callable, TypeVar

from .timing import Clock

T = TypeVar("T")

# Called with ("progress", fraction), or ("stage" | "info" | "warning", text).
Listener = Callable[[str, Any], None]


@dataclass(frozen=True)
class Progress:
    """One stretch of a run. It keeps what was said, so that reports can repeat it."""

    listener: Listener = lambda kind, value: None
    start: float = 0.0
    end: float = 1.0
    messages: list[tuple[str, str]] = field(default_factory=list)
    clock: Clock | None = None

    def update(self, fraction: float) -> None:
        """Report that this share of the stretch is done."""
        self.listener("progress", self._overall(fraction))
        if self.clock:
            self.clock.reach(self._overall(fraction))

    def stage(self, start: float, end: float, title: str = "") -> Progress:
        """Begin the part of this stretch that lies between two fractions."""
        if title:
            self.listener("stage", title)
            if self.clock:
                self.clock.begin(title, self._overall(end))
        self.update(start)
        return replace(self, start=self._overall(start), end=self._overall(end))

    def quietly(self) -> Progress:
        """Return this stretch for work whose notes have been said, or would only confuse."""

        def listen(kind: str, value: Any) -> None:
            if kind == "progress":
                self.listener(kind, value)

        return replace(self, listener=listen, messages=[])

    def shares(self, count: int) -> Iterator[Progress]:
        """Begin each of some equal parts of this stretch in turn."""
        return (self.stage(number / count, (number + 1) / count) for number in range(count))

    def track(self, items: Sequence[T]) -> Iterator[T]:
        """Yield the items, spreading the stretch evenly over them."""
        for done, item in enumerate(items, 1):
            yield item
            self.update(done / len(items))

    def info(self, text: str) -> None:
        """Tell the user what was found or chosen."""
        self._say("info", text)

    def warn(self, text: str) -> None:
        """Tell the user about something that may affect the result."""
        self._say("warning", text)

    def _say(self, kind: str, text: str) -> None:
        if (kind, text) not in self.messages:
            self.messages.append((kind, text))
            self.listener(kind, text)

    def _overall(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)
