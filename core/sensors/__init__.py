"""Teaching one sensor with the map of another."""
