"""Undo and redo of what was written to the notebook."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable

from qgis.core import QgsFeature

from .store import Store


@dataclass
class Change:
    """Rows that one action adds, by table. `applied` hears True when done, False when undone."""

    rows: dict[str, list[QgsFeature]] = field(default_factory=dict)
    applied: Callable[[bool], None] = lambda is_done: None


class History:
    """A change that cannot be written raises, and stays where it was."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._done: list[Change] = []
        self._undone: list[Change] = []

    def do(self, change: Change) -> None:
        """Write a new change."""
        self._write(change)
        self._undone.clear()

    def undo(self) -> None:
        """Take back the latest change."""
        if self._done:
            change = self._done[-1]
            for name, rows in change.rows.items():
                change.rows[name] = self._store.remove(name, [row.id() for row in rows]) or rows
            self._undone.append(self._done.pop())
            change.applied(False)

    def redo(self) -> None:
        """Write again what was last taken back."""
        if self._undone:
            self._write(self._undone[-1])
            self._undone.pop()

    def _write(self, change: Change) -> None:
        for name in change.rows:
            self._store.writer(name)  # Refuses now, not halfway.
        for name, rows in change.rows.items():
            change.rows[name] = self._store.add(name, rows)
        self._done.append(change)
        change.applied(True)
