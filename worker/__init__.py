"""The boundary between QGIS and the heavy libraries, with a side on each."""
