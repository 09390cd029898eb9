"""A picture of discs and squares on sand, whose outlines are known exactly."""

import numpy as np
from osgeo import gdal, gdal_array, osr
from qgis.core import QgsGeometry, QgsPointXY

WEST, NORTH, PIXEL_M = 318_000, 7_665_000, 0.02
RADIUS_PX = 24
DISCS = [(90 + 125 * (n % 5), 80 + 190 * (n // 5) + 9 * (n % 3)) for n in range(15)]
SQUARES = [(150 + 125 * (n % 4), 180 + 190 * (n // 4)) for n in range(8)]


def picture():
    rows, cols = np.indices((560, 700)) + 0.5
    pixels = np.empty((3, *rows.shape))
    pixels[:] = np.reshape((205, 196, 160), (3, 1, 1))
    for col, row in DISCS:
        pixels[:, np.hypot(cols - col, rows - row) < RADIUS_PX] = np.c_[[120, 50, 40]]
    for col, row in SQUARES:
        pixels[:, row - 20 : row + 20, col - 20 : col + 20] = np.reshape((30, 90, 150), (3, 1, 1))
    return (pixels + np.random.default_rng(0).normal(0, 4, pixels.shape)).astype(np.uint8)


def write(path, pixels, transform=(WEST, PIXEL_M, 0, NORTH, 0, -PIXEL_M), epsg=32740):
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(pixels.dtype)
    file = gdal.GetDriverByName("GTiff").Create(str(path), *pixels.shape[:0:-1], len(pixels), kind)
    if epsg:
        reference = osr.SpatialReference()
        reference.ImportFromEPSG(epsg)
        file.SetSpatialRef(reference)
        file.SetGeoTransform(transform)
    file.WriteArray(pixels)
    return path


def at(col, row):
    return QgsPointXY(WEST + col * PIXEL_M, NORTH - row * PIXEL_M)


def disc(number):
    return QgsGeometry.fromPointXY(at(*DISCS[number])).buffer(RADIUS_PX * PIXEL_M, 16)
