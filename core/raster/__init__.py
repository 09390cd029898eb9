"""Reading and writing rasters by window."""
