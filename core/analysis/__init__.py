"""Accuracy assessment and the area of applicability."""
