"""Running a saved model over a raster, without torch."""
