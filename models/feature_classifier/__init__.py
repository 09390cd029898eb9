"""Frozen features, a kernel head and edge-aware smoothing. Fitting needs no torch."""
