"""The science, on numpy, rasterio, shapely and scipy. It knows no front end and no torch."""
