"""QGIS Processing algorithms, built from the declarations in `steps`."""
