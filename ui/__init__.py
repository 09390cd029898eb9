"""The dock. It runs inside QGIS, on the standard library and `qgis` alone."""
