"""The clicks and the box of one outline, in the image's CRS."""

from __future__ import annotations

import json
from typing import NamedTuple

from qgis.core import QgsGeometry, QgsPointXY, QgsRectangle

Points = tuple[tuple[float, float], ...]


class Prompt(NamedTuple):
    """Points on the object, points off it, a box's two corners, and which candidate is shown."""

    included: Points = ()
    excluded: Points = ()
    box: Points = ()
    choice: int = 0

    @classmethod
    def from_json(cls, text: str) -> Prompt:
        """Read what `json.dumps` made of a prompt."""
        *groups, choice = json.loads(text)
        included, excluded, box = (tuple((x, y) for x, y in points) for points in groups)
        return cls(included, excluded, box, choice)

    @property
    def is_empty(self) -> bool:
        """Whether nothing says where the object is."""
        return not (self.included or self.box)

    def clicked(self, point: QgsGeometry, is_on_object: bool) -> Prompt:
        """Add a click."""
        more = ((point.asPoint().x(), point.asPoint().y()),)
        if is_on_object:
            return self._replace(included=self.included + more, choice=0)
        return self._replace(excluded=self.excluded + more, choice=0)

    def boxed(self, around: QgsGeometry) -> Prompt:
        """Set the box."""
        box = around.boundingBox()
        corners = ((box.xMinimum(), box.yMinimum()), (box.xMaximum(), box.yMaximum()))
        return self._replace(box=corners, choice=0)

    def arguments(self) -> dict[str, object]:
        """Return the form that the worker takes."""
        points = {"included": self.included, "excluded": self.excluded, "box": self.box}
        return {"prompt": points, "choice": self.choice}

    def shapes(self) -> list[list[QgsGeometry]]:
        """Return the two kinds of point and the box, for drawing."""
        points = [[QgsGeometry.fromPointXY(QgsPointXY(*xy)) for xy in group] for group in self[:2]]
        box = [QgsGeometry.fromRect(QgsRectangle(*self.box[0], *self.box[1]))] if self.box else []
        return [*points, box]
