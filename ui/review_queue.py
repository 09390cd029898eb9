"""The user's place in what `reviewtiers` wrote."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsExpression, QgsFeature, QgsFeatureRequest, QgsVectorLayer

from ..translation import tr

# Each choice in the dock, with the field and value that pick its patches.
SUBSETS: dict[str, tuple[str, object] | None] = {
    tr("All patches"): None,
    tr("Low confidence"): ("tier", "low"),
    tr("Moderate confidence"): ("tier", "moderate"),
    tr("High confidence"): ("tier", "high"),
    tr("New finds outside the labels"): ("candidate", True),
}


class ReviewQueue:
    """Reads one patch at a time, so that a long queue costs nothing."""

    def __init__(self, results: dict[str, Any]) -> None:
        options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
        options.skipCrsValidation = True
        self.layer = QgsVectorLayer(results["OUTPUT"], tr("Review queue"), "ogr", options)
        self.figures = results
        self.subset: tuple[str, object] | None = None
        self.decided: dict[int, QgsFeature] = {}

    def progress(self) -> tuple[int, int]:
        """Return how many patches of the subset are decided, and how many it has."""
        if self.subset is None:
            return len(self.decided), self.layer.featureCount()
        field, value = self.subset
        figure = f"{value if field == 'tier' else field}_COUNT".upper()
        return sum(patch[field] == value for patch in self.decided.values()), self.figures[figure]

    def after(self, rank: int) -> QgsFeature | None:
        """Return the next undecided patch, going round to those that were skipped."""
        for least in (rank, 0):
            condition = f'"rank" > {least}'
            if self.subset is not None:
                condition += f" AND {QgsExpression.createFieldEqualityExpression(*self.subset)}"
            # The file is in rank order.
            for patch in self.layer.getFeatures(QgsFeatureRequest().setFilterExpression(condition)):
                if patch["rank"] not in self.decided:
                    return patch
        return None
