"""A window with a map canvas and the dock, worked with real mouse and key events."""

import time

from qgis.core import QgsGeometry, QgsPointXY, QgsProject, QgsRasterLayer, QgsRectangle
from qgis.gui import QgsLayerTreeMapCanvasBridge, QgsMapCanvas
from qgis.PyQt.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from qgis.PyQt.QtGui import QKeySequence, QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAbstractButton, QApplication, QMainWindow

from habitrace.ui.dock import Dock

LEFT, RIGHT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.NoButton
PLAIN = Qt.KeyboardModifier.NoModifier


def wait_for(condition, seconds=60):
    """Run Qt's event loop until a condition holds."""
    deadline, loop, timer = time.monotonic() + seconds, QEventLoop(), QTimer()
    timer.timeout.connect(lambda: (condition() or time.monotonic() > deadline) and loop.quit())
    timer.start(1)
    loop.exec()
    timer.stop()
    assert condition()


def iou(first, second):
    return first.intersection(second).area() / first.combine(second).area()


class Desk:
    """Positions are in the image's CRS."""

    def __init__(self):
        self.project = QgsProject.instance()
        self.window, self.canvas = QMainWindow(), QgsMapCanvas()
        self.window.setCentralWidget(self.canvas)
        self.bridge = QgsLayerTreeMapCanvasBridge(self.project.layerTreeRoot(), self.canvas)
        self.bridge.setAutoSetupOnFirstLayer(False)
        self.dock = Dock(self.canvas, self.window)
        self.window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.window.resize(1240, 640)
        self.window.show()
        self.window.activateWindow()
        self.workspace, self.sam = self.dock.workspace, self.dock.sam
        self.draft, self.similar = self.dock.annotate.draft, self.dock.annotate.similar
        self.review, self.notice = self.dock.review, self.workspace.notice

    def close(self):
        self.canvas.stopRendering()
        self.dock.shut_down()
        self.window.close()
        self.window.deleteLater()
        self.bridge.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.project.clear()

    def add(self, source, provider="gdal"):
        layer = QgsRasterLayer(str(source), "image", provider)
        assert layer.isValid()
        return self.project.addMapLayer(layer)

    def open(self, source, provider="gdal", crs=None, look=True):
        layer = self.add(source, provider)
        self.project.setCrs(crs or layer.crs())
        self.canvas.setDestinationCrs(self.project.crs())
        wait_for(lambda: self.workspace.image is layer)
        if look:
            self.look_at(layer.extent())
        return layer

    def look_at(self, box):
        shown = self.workspace.to_canvas(QgsGeometry.fromRect(QgsRectangle(box)))
        self.canvas.setExtent(shown.boundingBox())
        self.canvas.refresh()

    def ready(self):
        wait_for(lambda: self.sam.is_view_ready or self.notice.isVisible())
        assert not self.notice.isVisible(), self.notice.text.text()

    def pixel(self, point):
        shown = self.workspace.to_canvas(QgsGeometry.fromPointXY(QgsPointXY(point))).asPoint()
        at = self.canvas.getCoordinateTransform().transform(shown)
        return QPoint(round(at.x()), round(at.y()))

    def move(self, point, held=NONE):
        event = QMouseEvent(QEvent.Type.MouseMove, QPointF(self.pixel(point)), NONE, held, PLAIN)
        QApplication.sendEvent(self.canvas.viewport(), event)

    def click(self, point, button=LEFT):
        QTest.mouseClick(self.canvas.viewport(), button, PLAIN, self.pixel(point))

    def drag(self, box):
        start, end = (
            QgsPointXY(box.xMinimum(), box.yMinimum()),
            QgsPointXY(box.xMaximum(), box.yMaximum()),
        )
        QTest.mousePress(self.canvas.viewport(), LEFT, PLAIN, self.pixel(start))
        self.move(end, LEFT)
        QTest.mouseRelease(self.canvas.viewport(), LEFT, PLAIN, self.pixel(end))

    def press(self, *keys):
        """Send keys to whatever has the focus, through the application's shortcuts."""
        for key in keys:
            QTest.keySequence(self.window.focusWidget(), QKeySequence(key))

    def push(self, text):
        buttons = self.dock.findChildren(QAbstractButton)
        (button,) = (b for b in buttons if b.text() == text and b.isVisible() and b.isEnabled())
        QTest.mouseClick(button, LEFT)

    def add_class(self, name):
        QTest.keyClicks(self.dock.classes.new_name, name)
        QTest.keyClick(self.dock.classes.new_name, Qt.Key.Key_Return)

    def outlined(self):
        wait_for(lambda: self.draft.is_final or self.notice.isVisible())
        assert not self.notice.isVisible(), self.notice.text.text()
        return QgsGeometry(self.draft.outline.geometry)

    def annotate(self, point):
        self.click(point)
        outline = self.outlined()
        self.press("Return")
        return outline

    def rows(self, table="annotations"):
        return self.workspace.work.store.rows(table)
