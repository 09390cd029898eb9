"""A class keeps its identity, whichever way a file numbers, names or colours it."""

import numpy as np
import pytest
import shapely

import habitrace
from habitrace.core.classes import Legend
from habitrace.core.classification.examples import named_targets
from habitrace.core.labels.evidence import Evidence
from habitrace.core.labels.sites import LabelSources, place_labels
from habitrace.core.raster.categories import get_auxiliary_path, read_categories
from habitrace.core.raster.classmap import ClassRaster, is_class_raster
from habitrace.core.raster.dataset import open_dataset
from habitrace.errors import UserError
from support import (
    NORTH,
    WEST,
    box,
    class_names,
    read_columns,
    read_layer,
    read_raster,
    write_layer,
    write_raster,
)

NAMES = {1: "Sand", 2: "Coral", 3: "Seagrass"}
STRIPES = np.repeat(np.arange(3), 20)[None].repeat(60, axis=0)
DIAGONAL = np.arange(0, 60, 2)
POINTS = shapely.points(WEST + DIAGONAL + 0.5, NORTH - DIAGONAL - 0.5)
COLOURS = np.array([[200, 90, 70], [60, 170, 80], [40, 80, 190]], "uint8")


def write_stripes(path, values=(1, 2, 3), dtype="uint8", tags=None, **profile):
    write_raster(path, np.array(values, dtype)[STRIPES], **profile)
    if tags:
        with open_dataset(path, "r+") as dataset:
            dataset.update_tags(**{str(value): name for value, name in tags.items()})
    return path


def write_colours(path, colours=COLOURS):
    return write_raster(path, np.moveaxis(np.array(colours, "uint8")[STRIPES], -1, 0))


def write_points(path, values):
    return write_layer(path, POINTS, label=np.array(values)[DIAGONAL // 20].tolist())


def read_stripe_names(path):
    with ClassRaster(path) as raster:
        return raster.legend.names_of(raster.read(raster.grid.whole)[30, 10::20]).tolist()


def get_accuracy(mapped, truth):
    return habitrace.evaluate(input=mapped, truth=truth, output=truth.parent / "r.html")["ACCURACY"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, None),
        ({"nodata": 0, "tags": {0: "Sand"}}, None),
        ({"tags": {0: "Unclassified"}}, None),
        ({"tags": {0: "Sand"}}, "Sand"),
        ({"nodata": 255}, "Class 0"),
        ({"nodata": np.nan, "dtype": "float32"}, "Class 0"),
    ],
)
def test_when_zero_is_a_class(tmp_path, options, expected):
    path = write_stripes(tmp_path / "map.tif", (0, 1, 2), **options)
    assert read_stripe_names(path) == [expected, "Class 1", "Class 2"]


def test_an_all_present_map_misses_the_absences(tmp_path):
    mapped = write_stripes(tmp_path / "map.tif", (1, 1, 1))
    assert get_accuracy(mapped, write_points(tmp_path / "p.gpkg", (1, 0, 0))) == pytest.approx(
        1 / 3
    )


@pytest.mark.parametrize("values", [(0, 1, 2), (331, 2, 521), (0, 255, 111000)])
@pytest.mark.parametrize("is_named", [False, True])
def test_numbers_survive_a_byte_raster(tmp_path, values, is_named):
    tags = dict(zip(values, NAMES.values(), strict=True)) if is_named else None
    source = write_stripes(tmp_path / "map.tif", values, "int32", tags, nodata=-9999)
    notes = write_layer(tmp_path / "notes.gpkg", [box(0, 50, 5, 55)], label=[values[0]])
    merged = tmp_path / "merged.tif"
    habitrace.mergelabels(
        ortho=write_colours(tmp_path / "ortho.tif"), labels=source, annotations=notes, output=merged
    )
    assert read_stripe_names(merged) == read_stripe_names(source)
    assert get_accuracy(merged, write_points(tmp_path / "p.gpkg", values)) == 1
    change = habitrace.change(before=merged, after=source, output_folder=tmp_path / "change")
    assert (change["COMPARED_M2"], change["CHANGED_SHARE"]) == (pytest.approx(3600), 0)


def test_patches_keep_ids_over_255(tmp_path):
    source = write_stripes(tmp_path / "map.tif", (331, 423, 521), "uint16")
    patches = read_layer(habitrace.polygonize(input=source, output=tmp_path / "p.gpkg")["OUTPUT"])
    assert sorted(patches.fields["class_id"]) == [331, 423, 521]


@pytest.mark.parametrize("values", [(0, 1, 0), (331, 0, 521)])
def test_points_are_mapped_and_scored_by_their_numbers(tmp_path, values):
    pixels = np.moveaxis(COLOURS[[values.index(value) for value in values]][STRIPES], -1, 0)
    ortho = write_raster(tmp_path / "ortho.tif", pixels)
    labels = write_points(tmp_path / "p.gpkg", values)
    results = habitrace.mapfromlabels(ortho=ortho, labels=labels, output_folder=tmp_path / "out")
    assert read_stripe_names(results["MAP"]) == [f"Class {value}" for value in values]
    truth = write_stripes(tmp_path / "truth.tif", values, "int16", nodata=-1)
    assert get_accuracy(results["MAP"], truth) > 0.85


@pytest.mark.parametrize("blank", [-9999, -3.4e38, "NA", "-9999"])
def test_a_fill_value_renumbers_nothing(tmp_path, blank):
    values = (1, 2, 10)
    labels = [blank, *(type(blank)(values[index]) for index in DIAGONAL[1:] // 20)]
    truth = write_layer(tmp_path / "p.gpkg", POINTS, label=labels)
    assert get_accuracy(write_stripes(tmp_path / "map.tif", values), truth) == 1


def test_classifier_examples_keep_their_numbers():
    legend, targets = named_targets([["331"], ["2"]])
    assert max(legend.ids) <= 255
    assert np.array(legend.numbers)[targets.argmax(axis=1)].tolist() == [331, 2]
    assert named_targets([["0"], ["1"]])[0].numbers == [0, 1]


def test_counting_from_0_against_counting_from_1_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"from 0 to 2, .* from 1 to 3"):
        get_accuracy(
            write_stripes(tmp_path / "map.tif"), write_points(tmp_path / "p.gpkg", (0, 1, 2))
        )


def test_names_in_another_order_than_an_unnamed_map_are_refused(tmp_path):
    mapped, names = write_stripes(tmp_path / "map.tif"), list(NAMES.values())
    assert get_accuracy(mapped, write_points(tmp_path / "sorted.gpkg", sorted(names))) == 1
    truth = write_points(tmp_path / "p.gpkg", names)
    with pytest.raises(UserError, match="Coral lies on 2, Sand lies on 1"):
        get_accuracy(mapped, truth)
    with pytest.raises(UserError, match="Coral lies on 2"):
        habitrace.cover(input=mapped, reference=truth, output_folder=tmp_path / "out")


def format_table(fields, rows):
    definitions = (
        f'<FieldDefn index="{index}"><Name>{name}</Name><Type>{kind}</Type><Usage>{usage}</Usage>'
        "</FieldDefn>"
        for index, (name, kind, usage) in enumerate(fields)
    )
    cells = ("".join(f"<F>{cell}</F>" for cell in row) for row in rows)
    lines = (f'<Row index="{index}">{row}</Row>' for index, row in enumerate(cells))
    return f"<GDALRasterAttributeTable>{''.join([*definitions, *lines])}</GDALRasterAttributeTable>"


@pytest.mark.parametrize(
    "content",
    [
        "<CategoryNames><Category/><Category>Coral</Category><Category>Seagrass</Category>"
        "<Category>Sand</Category></CategoryNames>",
        format_table([("v", 0, 5), ("n", 2, 2)], [(3, "Sand"), (1, "Coral"), (2, "Seagrass")]),
        format_table(
            [("Value", 0, 0), ("Note", 2, 0), ("Class_Name", 2, 0)],
            [(3, "", "Sand"), (1, "", "Coral"), (2, "", "Seagrass")],
        ),
        format_table([("Class_Names", 2, 2)], [("",), ("Coral",), ("Seagrass",), ("Sand",)]),
    ],
    ids=["categories", "usages", "field_names", "row_indices"],
)
def test_gdal_names_are_matched(tmp_path, content):
    truth = write_stripes(tmp_path / "truth.tif", (3, 1, 2))
    band = f'<PAMDataset><PAMRasterBand band="1">{content}</PAMRasterBand></PAMDataset>'
    get_auxiliary_path(truth).write_text(band)
    assert is_class_raster(str(truth))
    assert get_accuracy(write_stripes(tmp_path / "map.tif", names=NAMES), truth) == 1


def test_an_arcgis_attribute_table_is_read(tmp_path):
    path = write_stripes(tmp_path / "map.tif")
    write_layer(tmp_path / "t.shp", POINTS[:3], Value=[1, 2, 3], Habitat=list(NAMES.values()))
    (tmp_path / "t.dbf").rename(tmp_path / "map.tif.vat.dbf")
    assert read_stripe_names(path) == list(NAMES.values())


def test_values_that_share_a_name_are_one_class(tmp_path):
    path = write_stripes(tmp_path / "map.tif", tags={1: "Sand", 2: "Coral", 3: "sand"})
    assert read_stripe_names(path) == ["Sand", "Coral", "Sand"]


def test_outputs_have_gdal_names_that_a_second_run_replaces(tmp_path):
    for names in (NAMES, {1: "Vase", 2: "Récif & <roche>", 3: "Herbier"}):
        source = write_stripes(tmp_path / "map.tif", names=names)
        habitrace.change(before=source, after=source, output_folder=tmp_path / "out")
        with open_dataset(tmp_path / "out/gains.tif") as dataset:
            categories = read_categories(dataset)
        assert categories.names == names
        assert list(categories.colours.values()) == [c.colour for c in Legend.of(names)]


def test_rgb_labels_are_matched_by_colour(tmp_path):
    truth = write_colours(tmp_path / "truth.tif")
    assert read_stripe_names(truth) == ["#c85a46", "#3caa50", "#2850be"]
    assert get_accuracy(write_colours(tmp_path / "a.tif", COLOURS[[0, 1, 1]]), truth) == 2 / 3
    named = write_stripes(tmp_path / "named.tif", names=NAMES)
    rendered = write_colours(tmp_path / "b.tif", [c.rgb for c in Legend.of(NAMES)])
    assert get_accuracy(named, rendered) == 1
    with pytest.raises(UserError, match="has the colour of one"):
        get_accuracy(write_stripes(tmp_path / "unnamed.tif"), truth)


def test_three_equal_bands_hold_numbers(tmp_path):
    path = write_colours(tmp_path / "mask.tif", [[0] * 3, [7] * 3, [255] * 3])
    assert read_stripe_names(path) == [None, "Class 7", "Class 255"]


@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [("uint8", 255), ("int16", -9999), ("float32", np.nan), ("uint32", 2**32 - 1)],
)
def test_nodata_of_any_type_is_unmapped(tmp_path, dtype, nodata):
    path = write_stripes(tmp_path / "map.tif", (1, nodata, 3), dtype, nodata=nodata)
    cover = habitrace.cover(input=path, output_folder=tmp_path / "cover")
    change = habitrace.change(before=path, after=path, output_folder=tmp_path / "change")
    assert cover["MAPPED_M2"] == change["COMPARED_M2"] == pytest.approx(2400)
    assert read_columns(cover["TABLE"])["class_name"].tolist() == ["Class 1", "Class 3"]


@pytest.mark.parametrize("tags", [None, {0: "Sand", 331: "Rock"}])
def test_any_class_raster_teaches_another_sensor(tmp_path, tags):
    rng = np.random.default_rng(0)
    is_rock = np.kron(rng.integers(0, 2, (8, 8)), np.ones((12, 12), int))
    sonar = write_raster(tmp_path / "s.tif", rng.normal(60 * is_rock, 5).astype("float32"))
    teacher = write_raster(tmp_path / "t.tif", 331 * is_rock.astype("float32"), nodata=-9999)
    with open_dataset(teacher, "r+") as dataset:
        dataset.update_tags(**{str(value): name for value, name in (tags or {}).items()})
    results = habitrace.sensortransfer(
        teacher_raster=teacher, student_raster=sonar, radii_m="2", output_folder=tmp_path / "out"
    )
    expected = set(tags.values()) if tags else {"Class 0", "Class 331"}
    assert set(class_names(results["STUDENT"]).values()) == expected
    assert get_accuracy(results["STUDENT"], teacher) > 0.9


def test_a_grey_palette_is_not_a_legend(tmp_path):
    path = write_stripes(tmp_path / "sidescan.tif")
    with open_dataset(path, "r+") as dataset:
        dataset.write_colormap(1, {value: (value, value, value, 255) for value in range(256)})
    assert not is_class_raster(str(path))


def test_every_rejection_holds_through_a_second_merge(tmp_path):
    ortho = write_colours(tmp_path / "ortho.tif")
    labels = write_stripes(tmp_path / "labels.tif", names=NAMES)
    decisions = write_layer(
        tmp_path / "d.gpkg",
        [box(0, 0, 10, 10)] * 2 + [box(0, 20, 10, 30)] * 2,
        class_name=["Sand", "Coral", "Sand", "Sand"],
        verdict=["rejected", "rejected", "confirmed", "rejected"],
    )
    first, second = tmp_path / "first.tif", tmp_path / "second.tif"
    habitrace.mergelabels(ortho=ortho, labels=labels, decisions=decisions, output=first)
    notes = write_layer(tmp_path / "a.gpkg", [box(50, 50, 55, 55)], label=["Coral"])
    habitrace.mergelabels(ortho=ortho, labels=[labels, first], annotations=notes, output=second)
    for path in (first, second):
        class_ids, latest, _, earlier = read_raster(path, None)[:, 5::10, 5]
        assert class_ids[:3].tolist() == [0, 1, 0]
        assert {latest[0], earlier[0]} == {1, 2}


def test_training_sees_each_overlapping_negative_polygon(tmp_path):
    polygons = write_layer(
        tmp_path / "p.gpkg",
        [box(0, 0, 60, 60), box(0, 0, 10, 10), box(0, 0, 10, 10)],
        label=["Seagrass", "Sand", "Coral"],
        trust=[1, -1, -1],
    )
    with ClassRaster(write_stripes(tmp_path / "labels.tif", names=NAMES)) as raster:
        sources = LabelSources([raster, read_layer(polygons)], weight_field="trust")
        (layers,), _ = place_labels([raster], Legend(), sources)
        evidence = Evidence(layers).pixels(raster.grid)
    assert (evidence.ids == 3).all()
    assert np.bincount(evidence.rejected_ids[:10, :10].ravel()).tolist() == [0, 50, 50]
