"""The `rasterfeatures` step."""

from contextlib import closing

from ...core.parallel import THREADS, in_order
from ...core.raster.discs import reach_px
from ...core.raster.writing import measurement_writer
from ...core.sensors.features import listed_radii
from ...core.sensors.stack import FeatureStack
from ...errors import UserError
from ...progress import Progress
from ...steps.sensors import RasterFeatures

# With wider margins a tile takes hundreds of megabytes, so only one is worked on at a time.
_WIDEST_THREADED_PX = 256


def run(step: RasterFeatures, progress: Progress) -> None:
    """Write the stack of features."""
    with FeatureStack(step.input, step.bands) as stack:
        stack.radii_m, grid = listed_radii(step.radii_m), stack.grid
        if grid.crs is None:
            progress.warn(f"{stack.name} has no CRS, so the radii and the gradient are in pixels.")
        if small := [f"{own:g}" for own in stack.radii_m if not reach_px(grid, own)]:
            progress.warn(
                f"A radius of {' or '.join(small)} m holds only one pixel of {stack.name}, so its "
                "features repeat the value. Larger RADII_M would tell more."
            )
        is_narrow = stack.texture(grid).margin_px <= _WIDEST_THREADED_PX
        tiles, threads = stack.tiles(grid), THREADS if is_narrow else 1
        values, has_data = (stack.values(grid, tile) for tile in tiles), False
        with (
            measurement_writer(step.output, grid, stack.feature_names) as writer,
            closing(in_order(lambda own: stack.features_of(grid, own), values, threads)) as found,
        ):
            for tile, (features, valid) in zip(progress.track(tiles), found, strict=True):
                if valid.any():
                    writer.write(tile, features)
                    has_data = True
        if not has_data:
            raise UserError(f"Every pixel of {stack.name} is nodata.")
