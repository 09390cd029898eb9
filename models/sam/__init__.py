"""Segment Anything: fetching a model, exporting it once, and running the export."""
