"""Coordinate systems, pixel grids and vector files."""
