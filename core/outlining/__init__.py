"""Outlining objects from clicks and boxes, and finding more like them."""
