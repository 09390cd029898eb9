"""What each algorithm takes and gives. Standard library only: QGIS imports this."""
