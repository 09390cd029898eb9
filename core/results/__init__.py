"""Measuring a finished map."""
