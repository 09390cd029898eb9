"""A notebook's classes: their order, colours and counts."""

from __future__ import annotations

from collections import Counter

from qgis.core import Qgis, QgsExpression, QgsFeature, QgsFeatureRequest
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtGui import QColor

from .. import notebook
from ..errors import UserError
from ..translation import tr
from .layer_styles import style_annotations, style_decisions
from .store import Store

FIRST_NAME = tr("Object")
_NAME_FIELDS = (
    (notebook.ANNOTATIONS, "class_name"),
    (notebook.DECISIONS, "new_class"),
    (notebook.CLASSES, "name"),
)


def of_class(name: str, field: str = "class_name") -> QgsFeatureRequest:
    """Return a request for the rows with this name, which is quoted and so stays text."""
    return QgsFeatureRequest().setFilterExpression(
        QgsExpression.createFieldEqualityExpression(field, name)
    )


class Classes(QObject):
    """`colours` is in the order of the number keys."""

    changed = pyqtSignal()

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self.colours: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.current = ""
        store.edited.connect(self.reload)
        store.shown.connect(self._style)
        self.reload()

    def reload(self) -> None:
        """Read the list, add any name that was typed in the attribute table, and count."""
        self.colours = {
            r["name"]: r["colour"] for r in self._store.rows(notebook.CLASSES) if r["name"]
        }
        request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        names = (row["class_name"] for row in self._store.rows(notebook.ANNOTATIONS, request))
        self.counts = Counter(filter(None, names))
        for name in self.counts:
            self.colours.setdefault(name, self._next_colour())
        self.choose(self.current if self.current in self.colours else next(iter(self.colours), ""))

    def choose(self, name: str) -> None:
        """Make this the class of the next outlines."""
        self.current = name
        self.changed.emit()

    def numbered(self, number: int) -> str | None:
        """Return the class of a number key, from 1."""
        return next(iter(list(self.colours)[number - 1 : number]), None)

    def count(self, name: str, more: int) -> None:
        """Note that outlines were added or removed."""
        if name in self.colours:
            self.counts[name] += more
            self.changed.emit()
        else:
            self.reload()

    def add(self, colours: dict[str, str | None]) -> None:
        """Append the classes that are not there yet, in these colours or fresh ones."""
        rows: list[QgsFeature] = []
        for name, colour in colours.items():
            if name and self.find(name) is None:
                colour = colour or self._next_colour(len(rows))
                rows.append(self._store.new_row(notebook.CLASSES, None, name=name, colour=colour))
        if rows:
            self._store.add(notebook.CLASSES, rows)
            self._refresh()

    def current_or_first(self) -> str:
        """Return the current class. The first outline need not wait for one to be named."""
        if not self.current:
            self.add({FIRST_NAME: None})
        return self.current

    def find(self, name: str) -> str | None:
        """Return the list's own spelling of a name."""
        key = notebook.name_key(name)
        return next((known for known in self.colours if notebook.name_key(known) == key), None)

    def rename(self, old: str, new: str) -> None:
        """Rename a class, with its outlines."""
        if self.find(new) not in (None, old):
            raise UserError(tr("There is already a class called '{}'.").format(self.find(new)))
        for table, field in _NAME_FIELDS:
            if ids := self._ids(table, field, old):
                self._store.set_value(table, ids, field, new)
        self.current = new
        self._refresh()

    def recolour(self, name: str, colour: str) -> None:
        """Give a class another colour."""
        if ids := self._ids(notebook.CLASSES, "name", name):
            self._store.set_value(notebook.CLASSES, ids, "colour", colour)
        else:
            row = self._store.new_row(notebook.CLASSES, None, name=name, colour=colour)
            self._store.add(notebook.CLASSES, [row])
        self._refresh()

    def remove(self, name: str) -> None:
        """Take an unused class off the list."""
        if self.counts[name]:
            raise UserError(
                tr("'{}' has outlines. Delete them, or give them another class, first.").format(
                    name
                )
            )
        self._store.remove(notebook.CLASSES, self._ids(notebook.CLASSES, "name", name))
        self._refresh()

    def _ids(self, table: str, field: str, name: str) -> list[int]:
        return [row.id() for row in self._store.rows(table, of_class(name, field))]

    def _refresh(self) -> None:
        self.reload()
        self._style(notebook.ANNOTATIONS)

    def _style(self, table: str) -> None:
        if table == notebook.ANNOTATIONS:
            style_annotations(self._store.layer(table), self.colours)
        else:
            style_decisions(self._store.layer(table))

    def _next_colour(self, skipped: int = 0) -> str:
        # Steps of the golden ratio keep hues apart, from a magenta that imagery seldom has.
        return QColor.fromHsvF(
            (0.84 + 0.618034 * (len(self.colours) + skipped)) % 1, 0.85, 1
        ).name()
