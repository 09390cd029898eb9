"""Fitting the student and saving it, on torch."""
