"""Every layout of a quadrat survey gives the same stations and cover."""

import csv
import time
from collections import Counter

import numpy as np
import openpyxl
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from habitrace import UserError
from habitrace.core.ingest import sources
from habitrace.core.ingest.quadrats import QuadratConfig, is_cover_table, read_quadrats
from habitrace.core.tables.reading import read_table
from habitrace.progress import Progress
from support import NORTH, UTM, WEST, box, read_columns, write_layer, write_table

POSITIONS = "Name,x,y\na.jpg,10,20\nb.jpg,30,40\nc.jpg,50,60\n"
EXPECTED = {"Coral": [0.2, 0.5, 0], "Sand": [0.8, 0.5, 1]}


@pytest.fixture
def write_file(tmp_path):
    def write(text, name="cover.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return str(path)

    return write


def read_stations(*paths, raster_crs=None, log=None, **parameters):
    config = QuadratConfig(**dict.fromkeys(QuadratConfig.__dataclass_fields__) | parameters)
    progress = Progress() if log is None else Progress(log)
    return read_quadrats([str(path) for path in paths], config, raster_crs, progress)


def add_positions(text):
    """Add x and y columns that give each row of a wide table its own position."""
    header, *rows = text.splitlines()
    return "\n".join([f"x,y,{header}", *(f"{i},7,{row}" for i, row in enumerate(rows, 1))])


def assert_cover(quadrats, expected, tolerance=1e-9):
    assert sorted(quadrats.legend.names) == sorted(expected)
    assert quadrats.legend.ids == list(range(1, len(expected) + 1))
    for name, cover in zip(quadrats.legend.names, quadrats.cover.T, strict=True):
        assert cover == pytest.approx(expected[name], abs=tolerance), name
    assert quadrats.cover.sum(axis=1) == pytest.approx(1)


def get_coordinates(quadrats):
    return shapely.get_coordinates(quadrats.features.geometries).tolist()


def format_cpc(image, codes):
    lines = [f'"C:\\CPCe\\codes.txt","E:\\Survey\\{image}",900,600,900,600', *["0,0"] * 4]
    lines += [str(len(codes)), *["5,5"] * len(codes)]
    lines += [f'"{number}","{code}","Notes",""' for number, code in enumerate(codes, 1)]
    return "\n".join([*lines, *['""'] * 28])


@pytest.mark.parametrize(
    "text",
    [
        "Coral,Sand\n20,80\n50,50\n0,100",
        "Coral,Sand\n0.2,0.8\n0.5,0.5\n,1",
        "Coral,Sand\n20%,80%\n50,50 %\nNA,100%",
        "Coral,Sand\n10,40\n25,25\n0,50",
        "Coral,Sand\n40,160\n100,100\n0,200",
        "Coral,Sand,n_points\n2,8,10\n15,15,30\n0,7,7",
        "n_Coral,n_Sand\n2,8\n15,15\n0,7",
        "Coral count,Sand count,Total\n2,8,10\n15,15,30\n0,7,7",
        "Coral (%),% Sand\n20,80\n50,50\n0,100",
        "Coral_pct,Sand_pct\n0.2,0.8\n0.5,0.5\n0,1",
        "CoralCover,Percent cover of Sand\n20,80\n50,50\n0,100",
        "Coral,Sand,Total,Kelp\n20,80,100,0\n50,50,100,0\n0,100,100,0",
        "Coral,Sand,combined_hard\n20,80,20\n50,50,50\n0,100,0",
        "Depth,Slope,Temp_C,Area_m2,Coral,Sand\n3,5,26,1,20,80\n4,9,27,1,50,50\n2,1,26,1,0,100",
        "Habitat,Coral,Sand\nreef,20,80\nreef,50,50\nflat,0,100",
        "Coral,Sand,Shadow,TAPE\n18,72,5,5\n25,25,50,0\n0,100,0,0",
        "Coral,Sand,Frame\n18,72,10\n25,25,50\n0,100,0",
        "Coral,Sand,Frame\n20,80,1\n50,50,2\n0,100,3",
        "Coral,Sand,Fetch\n20,80,1500\n50,50,900\n0,100,4000",
    ],
)
def test_wide_layouts(write_file, text):
    assert_cover(read_stations(write_file(add_positions(text))), EXPECTED)


LONG_ROWS = "a,Coral,{}\na,Sand,{}\nb,Sand,{}\nb,Coral,{}\nc,Sand,{}"


@pytest.mark.parametrize(
    ("text", "class_field"),
    [
        ("photo,label,cover\n" + LONG_ROWS.format(20, 80, 50, 50, 100), None),
        ("quadrat,species,Percent Cover\n" + LONG_ROWS.format(20, 80, 50, 50, 100), None),
        ("photo,class,value\n" + LONG_ROWS.format(0.2, 0.8, 0.5, 0.5, 1), None),
        ("photo,label,count\n" + LONG_ROWS.format(1, 4, 90, 90, 3), None),
        ("photo,label,n\n" + LONG_ROWS.format(1, 4, 90, 90, 3), None),
        ("photo,label,n_points\n" + LONG_ROWS.format(1, 4, 90, 90, 3), None),
        ("photo,fond,recouvrement\n" + LONG_ROWS.format(20, 80, 50, 50, 100), "fond"),
        ("photo,label\na,Coral\n" + "a,Sand\n" * 4 + "b,sand\nb,Coral\nb,Shadow\nb,\nc,Sand", None),
        (
            "photo,point,code\na,1,Coral\n" + "a,2,Sand\n" * 4 + "b,1,Sand\nb,2,Coral\nc,1,Sand",
            None,
        ),
    ],
)
def test_long_layouts(write_file, text, class_field):
    positions = write_file(POSITIONS, "positions.csv")
    quadrats = read_stations(write_file(text), positions=positions, class_field=class_field)
    assert_cover(quadrats, EXPECTED)
    assert get_coordinates(quadrats) == [[10, 20], [30, 40], [50, 60]]
    assert quadrats.features.fields["photo_count"].tolist() == [1, 1, 1]


def test_long_table_with_position_in_one_row_per_quadrat(write_file):
    text = "quadrat,x,y,class,cover\n1,5,5,Coral,20\n1,,,Sand,80\n2,,,Coral,50\n2,6,5,Sand,50\n"
    quadrats = read_stations(write_file(text + "1,9,9,Sand,100\n1,,,Coral,0"))
    assert_cover(quadrats, EXPECTED)
    assert quadrats.features.fields["data_row"].tolist() == [1, 3, 5]


@pytest.mark.parametrize(
    "text",
    [
        "coral_cover\n20\n50\n0",
        "coral\n20\n50\n0",
        "coral\n0.2\n0.5\n0",
        "n_coral,n_points\n5,25\n25,50\n0,50",
        "coral,Total\n5,25\n25,50\n0,50",
        "coral_cover,n_points\n20,25\n50,50\n0,50",
        "total_coral\n20\n50\n0",
    ],
)
def test_single_class(write_file, text):
    name = "total_coral" if "total_coral" in text else "coral"
    expected = {name: EXPECTED["Coral"], "Other": EXPECTED["Sand"]}
    assert_cover(read_stations(write_file(add_positions(text))), expected)


@pytest.mark.parametrize(
    ("text", "classes", "expected"),
    [
        ("A,B\n10,30\n50,50", None, {"A": [0.1, 0.5], "B": [0.3, 0.5], "Other": [0.6, 0]}),
        ("A,other\n10,30\n50,50", None, {"A": [0.1, 0.5], "other": [0.9, 0.5]}),
        ("A,B,C\n33,33,33\n0,50,50", "A,D=B+C", {"A": [1 / 3, 0], "D": [2 / 3, 1]}),
        ("A,B\n50.1,50\n49.9,50", "D=A+B", {"D": [1, 1]}),
        ("A,B,C\n10,30,60\n50,50,0", "D=a+B", {"D": [0.4, 1], "Other": [0.6, 0]}),
        ("A,Shadow\n90,10\n50,50", "A,Shadow", {"A": [0.9, 0.5], "Shadow": [0.1, 0.5]}),
        ("A,B,Shadow\n40,40,20\n0,50,50", "A", {"A": [0.5, 0], "Other": [0.5, 1]}),
        ("A,Unknown coral\n90,10\n0,100", None, {"A": [0.9, 0], "Unknown coral": [0.1, 1]}),
        ("A,Path,fold\n90,10,1\n0,100,2", None, {"A": [0.9, 0], "Path": [0.1, 1]}),
        ("A,Slope\n90,10\n0,100", None, {"A": [0.9, 0], "Slope": [0.1, 1]}),
        ("Kelp,A,B\n90,40,60\n20,100,0", "A,B", {"A": [0.4, 1], "B": [0.6, 0]}),
        ("A,B\n1,99\n0.5,20", "A", {"A": [0.01, 0.005], "Other": [0.99, 0.995]}),
        ("A_pct\n0.5\n0.2", None, {"A": [0.005, 0.002], "Other": [0.995, 0.998]}),
        (
            "A,B,C,total_x\n10,20,1,30\n5,0,2,5",
            None,
            {"A": [0.1, 0.05], "B": [0.2, 0], "C": [0.01, 0.02], "Other": [0.69, 0.93]},
        ),
        (
            "A,B,Hard\n10,20,30\n5,0,5\n1,7,8",
            None,
            {"A": [0.1, 0.05, 0.01], "B": [0.2, 0, 0.07], "Other": [0.7, 0.95, 0.92]},
        ),
    ],
)
def test_classes_and_unassigned_cover(write_file, text, classes, expected):
    assert_cover(read_stations(write_file(add_positions(text)), classes=classes), expected)


def test_log_names_unscorable_and_absent_labels(write_file, log):
    read_stations(write_file(add_positions("A,Kelp,WAND\n90,0,10\n0,0,100")), log=log)
    assert "left out of each photo's total: WAND" in log
    assert "no cover in any quadrat: Kelp" in log
    assert "1 of 2 photos have no scorable cover, and are left out: cover.csv, data row 2" in log


def test_label_codes_stay_text(write_file):
    text = "quadrat,x,y,taxon,cover\n1.1,1,1,1.1,40\n1.1,1,1,1.10,60\n1.10,1,1,1.10,100"
    quadrats = read_stations(write_file(text), class_field="taxon")
    assert_cover(quadrats, {"1.1": [0.2], "1.10": [0.8]})


def test_photos_at_one_position_are_averaged(write_file):
    text = "x,y,n_A,n_B\n1,1,1,9\n2,2,5,5\n1,1,50,50"
    quadrats = read_stations(write_file(text))
    assert_cover(quadrats, {"A": [0.3, 0.5], "B": [0.7, 0.5]})
    assert {name: values.tolist() for name, values in quadrats.features.fields.items()} == {
        "data_row": [1, 2],
        "source": ["cover.csv", "cover.csv"],
        "photo_count": [2, 1],
    }


def test_habitat_column_does_not_make_a_table_long(write_file):
    quadrats = read_stations(write_file("x,y,habitat,coral_cover\n1,1,reef,40\n1,1,flat,20"))
    assert_cover(quadrats, {"coral": [0.3], "Other": [0.7]})


def test_sources_are_pooled_by_class_name(write_file, tmp_path):
    first = write_file(f"x,y,Coral,Sand\n{WEST},{NORTH},20,80", "first.csv")
    polygon = box(1, 1, 2, 2)
    second = write_layer(tmp_path / "second.gpkg", [polygon], sand=[0.5], Kelp=[0.5])
    quadrats = read_stations(first, second, raster_crs=UTM)
    assert_cover(quadrats, {"Coral": [0.2, 0], "Sand": [0.8, 0.5], "Kelp": [0, 0.5]})
    point, outline = quadrats.features.geometries_in(UTM)
    assert (point.x, point.y) == pytest.approx((WEST, NORTH), abs=1e-3)
    assert outline == polygon
    assert quadrats.features.fields["source"].tolist() == ["first.csv", "second.gpkg"]


def test_workbook_and_named_coordinate_columns(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Survey"],
        ["u", "v", "Coral", "Sand"],
        [1, 2, 20, 80],
        [3, 4, 50, 50],
        [5, 6, 0, 100],
    ):
        book.active.append(row)
    book.save(tmp_path / "cover.xlsx")
    quadrats = read_stations(tmp_path / "cover.xlsx", x_field="u", y_field="v")
    assert_cover(quadrats, EXPECTED)
    assert get_coordinates(quadrats) == [[1, 2], [3, 4], [5, 6]]


def test_join_ignores_directory_case_and_suffix(write_file, log):
    text = "Image,Coral,Sand\nD:\\dive\\A.JPG,20,80\nlost.jpg,1,99\nb.png,50,50\nC,0,100"
    quadrats = read_stations(write_file(text), write_file(POSITIONS, "gps.csv"), log=log)
    assert_cover(quadrats, EXPECTED)
    assert get_coordinates(quadrats) == [[10, 20], [30, 40], [50, 60]]
    assert "1 of 4 photos have no position, and are left out: cover.csv, data row 2 ('lost" in log


def test_join_to_imported_photos_uses_directory_for_equal_names(write_file, tmp_path):
    points = [shapely.Point(55.2, -21.1), shapely.Point(55.3, -21.1), None]
    paths = ["/dive1/a.jpg", "/dive2/a.jpg", "/dive2/b.jpg"]
    names = ["a.jpg", "a.jpg", "b.jpg"]
    layer = write_layer(tmp_path / "p.gpkg", points, "EPSG:4326", FileName=names, photo_path=paths)
    path = write_file("Name,Coral\ndive2/a.jpg,20\ndive1/a.jpg,50\nb.jpg,0")
    quadrats = read_stations(path, positions=str(layer), raster_crs=UTM)
    assert get_coordinates(quadrats) == [[55.3, -21.1], [55.2, -21.1]]
    with pytest.raises(UserError, match=r"'a\.jpg' has different positions in data rows 1 and 2"):
        read_stations(write_file("Name,Coral\na.jpg,20"), positions=str(layer), raster_crs=UTM)


@pytest.mark.parametrize(
    ("positions", "expected"),
    [
        ("transect,quadrat,x,y\nT2,1,5,5\nT1,1,1,1\nT1,2,2,2", [[1, 1], [2, 2], [5, 5]]),
        ("transect,x,y\nT2,5,5\nT1,1,1", [[1, 1], [5, 5]]),
    ],
)
def test_join_on_transect_and_quadrat(write_file, positions, expected):
    path = write_file("transect,quadrat,Coral\nT1,1,20\nT1,2,50\nT2,1,0")
    quadrats = read_stations(path, positions=write_file(positions, "positions.csv"))
    assert get_coordinates(quadrats) == expected


def test_pixel_coordinates_of_annotated_points_are_not_positions(write_file):
    path = write_file("image,x,y,label\na.jpg,1,1,Coral\na.jpg,2,2,Sand\nz.jpg,3,3,Sand")
    for quadrats in (
        read_stations(path, positions=write_file(POSITIONS, "positions.csv")),
        read_stations(path, write_file(POSITIONS, "positions.csv")),
    ):
        assert_cover(quadrats, {"Coral": [0.5], "Sand": [0.5]})
        assert quadrats.features.fields["photo_count"].tolist() == [1]


def test_coralnet_percent_covers_with_point_column(write_file):
    text = "Image ID,Image name,Annotation status,Points,SD,T\n7,a.jpg,Confirmed,200,20,80\n"
    path = write_file(text + "8,b.jpg,Confirmed,200,50,50\nALL IMAGES,,,,35,65")
    quadrats = read_stations(path, positions=write_file(POSITIONS, "positions.csv"))
    assert_cover(quadrats, {"SD": [0.2, 0.5], "T": [0.8, 0.5]})


def test_directory_of_cpce_files(write_file, tmp_path):
    write_file(format_cpc("a.jpg", ["Coral", *["Sand"] * 4, "TAPE", ""]), "cpce/1.cpc")
    write_file(format_cpc("renamed.jpg", ["Coral", "Sand", "SHAD"]), "cpce/b.CPC")
    write_file(format_cpc("c.jpg", ["Sand", "WAND"]), "cpce/c.cpc")
    quadrats = read_stations(tmp_path / "cpce", positions=write_file(POSITIONS, "positions.csv"))
    assert_cover(quadrats, EXPECTED)
    assert quadrats.features.fields["source"].tolist() == ["1.cpc", "b.CPC", "c.cpc"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("notes", "is not a CPCe file"), (format_cpc("a.jpg", "AB").split('\n"2"')[0], "declares 2")],
)
def test_damaged_cpce_file(write_file, text, message):
    with pytest.raises(UserError, match=message):
        read_stations(write_file(text, "a.cpc"))


BIIGLE = """\
label_name,label_hierarchy,filename,image_longitude,image_latitude,shape_name,annotation_id
Massive,Biota > Corals > Massive,a.jpg,55.2,-21.1,Point,1
Massive,Biota > Sponges > Massive,a.jpg,55.2,-21.1,Point,2
Sand,Substrate > Sand,a.jpg,55.2,-21.1,Point,3
Sand,Substrate > Sand,a.jpg,55.2,-21.1,Point,4
Table,Biota > Corals > Table,a.jpg,55.2,-21.1,Point,4
Fish,Biota > Fish,a.jpg,55.2,-21.1,Rectangle,5
"""


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (None, {"Corals > Massive": 2, "Sponges > Massive": 2, "Sand": 3, "Table": 1}),
        ("Corals", {"Corals": 3, "Other": 5}),
        ("Live=Biota, Sponge=Sponges > Massive", {"Live": 3, "Sponge": 2, "Other": 3}),
    ],
)
def test_label_hierarchy(write_file, classes, expected):
    quadrats = read_stations(write_file(BIIGLE), classes=classes, raster_crs=UTM)
    assert_cover(quadrats, {name: [eighths / 8] for name, eighths in expected.items()})
    assert get_coordinates(quadrats) == [[55.2, -21.1]]


@pytest.mark.parametrize(
    ("text", "parameters", "message"),
    [
        ("x,y,A\n1,1,20\n2,2,120", {}, r"cover\.csv, data row 2: A is 120.*cannot exceed 100%"),
        ("x,y,A,B\n1,1,.2,.8\n2,2,.5,.5\n3,3,35,.6", {}, "data row 3: A is 35"),
        ("x,y,A,B\n1,1,20,80\n2,2,70,60", {}, r"data row 2: cover sums to 130%.*CLASSES"),
        ("x,y,A,B\n1,1,20,80\n2,2,-5,60", {}, "data row 2: A is -5, but cover cannot be negative"),
        ("x,y,A,B\n1,1,20,80\n2,2,<5,60", {}, "data row 2: '<5' in column A is not a number"),
        ("x,y,n_A,n_points\n1,1,5,50\n2,2,60,50", {}, "data row 2: n_A is 60"),
        ("x,y,n_A,n_points\n1,1,5,50\n2,2,6,", {}, "data row 2: .*total number of points"),
        ("x,y,n_A\n1,1,5", {}, "n_A holds point counts of one class.*n_points"),
        ("x,y,n_A,A_pct\n1,1,5,10", {}, "cover: A_pct; point counts: n_A.*CLASSES"),
        ("x,y,n_A,n_B,A_pct,B_pct" + "\n1,1,5,5,.5,.5" * 3, {}, "several kinds of column"),
        ("x,y,n_A,B_pct\n1,1,5,10", {"classes": "n_A,B_pct"}, "several kinds of column"),
        ("x,y,A\n1,1,5", {"classes": "Kelp"}, "CLASSES: .*'Kelp'. There are: A"),
        ("x,y,A\n1,1,5", {"classes": "A,B=A"}, "CLASSES uses 'A' twice"),
        ("x,y,A\n1,1,5", {"class_field": "taxon"}, "CLASS_FIELD: cover.csv has no column 'taxon'"),
        ("x,y,A\n1,1,5", {"x_field": "u"}, "X_FIELD: cover.csv has no column 'u'"),
        ("x,y,notes\n1,1,calm", {}, "no cover columns.*CLASSES.*CLASS_FIELD"),
        ("Name,A\na.jpg,5", {}, "has no positions.*POSITIONS"),
        ("x,y,class,cover\n1,1,A,20\n1,1,B,180", {}, "data row 2: cover is 180"),
        ("x,y,class,cover\n1,1,A,20\n2,2,A,70\n2,2,B,70", {}, "data row 2: cover sums to 140%"),
        ("x,y,class,species,cover\n1,1,A,a,20\n1,1,A,b,20", {}, "class, species.*CLASS_FIELD"),
        ("x,y,class,u,v\n1,1,A,2,3\n1,1,B,4,5", {"class_field": "class"}, "cover of class: u, v"),
        ("x,y,fond,taux\n1,1,A,20\n1,1,B,80\n2,2,A,5", {}, "CLASS_FIELD; the candidates are: fond"),
        ("quadrat,x,y,cover\nQ1,1,1,20\nQ1,1,1,80", {}, "no known label column.*CLASSES=cover"),
        ("x,y,A,B\n1,1,20,<5\n2,2,30,<5", {}, "data row 1: '<5' in column B"),
        ("quadrat,species,u,v\nQ1,A,2,3\nQ1,B,4,5", {}, "cover of species: u, v"),
        ("photo,label,cover\na,A,20\n,B,80", {}, "data row 2: photo is blank"),
    ],
)
def test_invalid_table(write_file, text, parameters, message):
    with pytest.raises(UserError, match=message):
        read_stations(write_file(text), **parameters)


def test_no_name_matches_a_position(write_file):
    with pytest.raises(UserError, match=r"cover\.csv, data row 1 \('q1'\).*gps\.csv.*'a\.jpg'"):
        read_stations(write_file("Name,A\nq1,5\nq2,6"), positions=write_file(POSITIONS, "gps.csv"))


def test_row_limit(write_file, monkeypatch):
    monkeypatch.setattr(sources, "MAX_ROWS", 2)
    with pytest.raises(UserError, match="3 rows; the limit is 2"):
        read_stations(write_file(add_positions("A\n1\n2\n3")))


def test_large_annotation_export(write_file):
    photos, points = range(4000), range(50)
    rows = (f"{i}.jpg,{j},{j},{'AB'[j < 10]}" for i in photos for j in points)
    path = write_file("Name,Row,Column,Label\n" + "\n".join(rows))
    positions = write_file("Name,x,y\n" + "".join(f"{i},{i},1\n" for i in photos), "gps.csv")
    start_s = time.process_time()
    quadrats = read_stations(path, positions=positions)
    assert time.process_time() - start_s < 10
    assert_cover(quadrats, {"A": [0.8] * 4000, "B": [0.2] * 4000})


@given(
    st.lists(
        st.lists(st.integers(0, 60), min_size=3, max_size=3).filter(any), min_size=1, max_size=8
    ).filter(lambda rows: np.any(rows, axis=0).sum() > 1)  # One class's counts need a total.
)
def test_all_forms_of_a_survey_give_the_same_cover(tmp_path, counts):
    counts, names = np.array(counts), np.array(["Coral", "Sand", "Kelp"])
    totals = counts.sum(axis=1)
    fractions = counts / totals[:, None]
    expected = {name: cover for name, cover in zip(names, fractions.T, strict=True) if cover.any()}
    location = {"x": np.arange(len(counts)) + 1, "y": 1}
    rows, labels = np.nonzero(counts)
    pairs = {"x": rows + 1, "y": 1, "label": names[labels]}
    repeats = counts[rows, labels]
    forms = [
        location | dict(zip(names, fractions.T, strict=True)),
        location | dict(zip(names, 100 * fractions.T, strict=True)),
        location | dict(zip(names, counts.T, strict=True)) | {"n_points": totals},
        location | dict(zip("n_" + names, counts.T, strict=True)),
        pairs | {"count": repeats},
        pairs | {"cover": fractions[rows, labels]},
        pairs | {"percent": 100 * fractions[rows, labels]},
        {"x": (rows + 1).repeat(repeats), "y": 1, "label": names[labels].repeat(repeats)},
    ]
    for columns in forms:
        assert_cover(read_stations(write_table(tmp_path / "form.csv", columns)), expected)


def write_positions(tmp_path, names):
    names = list(dict.fromkeys(names))
    return str(write_table(tmp_path / "gps.csv", {"Name": names, "x": range(len(names)), "y": 1}))


@pytest.mark.parametrize(
    ("file_name", "delimiter", "photo_column", "label_column"),
    [
        ("coralnet_annotations.csv", ",", "Name", "Label"),
        ("coralnet_annotations_semicolon.csv", ";", "Name", "Label"),
        ("biigle_annotations.csv", ",", "filename", "label_name"),
        ("squidle_annotations.csv", ",", "point.media.key", "label.name"),
    ],
)
def test_real_annotation_exports(data, tmp_path, file_name, delimiter, photo_column, label_column):
    path = data / "exports" / file_name
    with path.open(encoding="utf-8-sig") as file:
        rows = [
            r for r in csv.DictReader(file, delimiter=delimiter) if r[label_column] != "Exclude"
        ]
    totals = Counter(row[photo_column] for row in rows)
    counts = Counter((row[photo_column], row[label_column]) for row in rows)
    expected = {label: [counts[p, label] / n for p, n in totals.items()] for _, label in counts}
    assert_cover(read_stations(path, positions=write_positions(tmp_path, totals)), expected)


def test_real_squidle_export_has_positions_and_a_hierarchy(data):
    path = data / "exports/squidle_annotations.csv"
    quadrats = read_stations(path, classes="Macroalgae, Substrate", raster_crs="EPSG:32755")
    assert quadrats.legend.names == ["Macroalgae", "Substrate", "Other"]
    assert get_coordinates(quadrats)[0] == pytest.approx([148.00620347, -43.13635625], abs=1e-8)


def test_real_coralnet_covers_form_one_station(data):
    paths = [data / f"exports/coralnet_{name}.csv" for name in ("metadata", "percent_covers")]
    quadrats = read_stations(*paths, classes="Bare=SC", raster_crs="EPSG:32720")
    columns = read_columns(paths[1])
    bare, shadow, unclear = (columns[name].astype(float) for name in ("SC", "SHAD", "Unc"))
    expected = np.mean(bare / (100 - shadow - unclear))
    assert_cover(quadrats, {"Bare": [expected], "Other": [1 - expected]}, 1e-4)
    assert quadrats.features.fields["photo_count"].tolist() == [20]


def test_real_cpce_file(data, tmp_path):
    path = data / "exports/cpce.cpc"
    positions = write_positions(tmp_path, ["h_211_e_u-1.JPG"])
    quadrats = read_stations(path, positions=positions, classes="Sponge=SPO")
    text = path.read_text(encoding="cp1252")
    unscorable = sum(text.count(f'"{code}","Notes"') for code in ("TAPE", "WAND", "SHAD"))
    expected = text.count('"SPO"') / (100 - unscorable)
    assert_cover(quadrats, {"Sponge": [expected], "Other": [1 - expected]})


def test_real_rov_table_has_no_telemetry_or_sum_classes(data):
    path = data / "exports/rov_cover_fractions.csv"
    quadrats = read_stations(path, raster_crs="EPSG:32610")
    columns = read_columns(path)
    names = list(columns)[list(columns).index("pebble") : list(columns).index("combined_red_algae")]
    values = {name: columns[name].astype(float) for name in names}
    scored = 1 - values.pop("unknown_area")
    assert_cover(quadrats, {name: v / scored for name, v in values.items() if v.any()}, 1e-6)


def test_real_dropcam_table_needs_classes(data):
    path = data / "exports/dropcam_seagrass_cover.csv"
    with pytest.raises(UserError, match=r"sg_pct.*n_sg.*sg_pa.*CLASSES"):
        read_stations(path, raster_crs="EPSG:32755")
    seagrass = read_columns(path)["sg_pct"].astype(float)
    for classes in ("Seagrass=n_sg", "Seagrass=sg_pct"):
        quadrats = read_stations(path, classes=classes, raster_crs="EPSG:32755")
        assert_cover(quadrats, {"Seagrass": seagrass, "Other": 1 - seagrass})


def detect_cover(tmp_path, values, names="ABCDEF"):
    columns = dict(zip(names, values.T, strict=False)) | {"lat": -21.1, "lon": 55.2, "depth": 2}
    return is_cover_table(read_table(str(write_table(tmp_path / "s.csv", columns))), None, [])


@pytest.mark.parametrize("class_count", [2, 3, 6])
def test_cover_is_detected(tmp_path, class_count):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([0.4] * class_count, 200)
    counts = {total: rng.multinomial(total, shares) for total in (30, 50, 100)}
    uneven = rng.multinomial(rng.integers(40, 90, 200), shares)
    areas = np.where(shares < 0.1, 0, shares)
    forms = {
        "counts": counts[50],
        "whole percentages": counts[100],
        "hundredths": counts[100] / 100,
        "thirtieths": (counts[30] / 30).round(2),
        "uneven totals": uneven / uneven.sum(axis=1, keepdims=True),
        "areas": (areas / areas.sum(axis=1, keepdims=True)).round(4),
        "partial": counts[50][:, 1:] * 2,
    }
    assert [name for name, values in forms.items() if not detect_cover(tmp_path, values)] == []
    assert detect_cover(tmp_path, shares, ["a_cover", "b_cover"])


@pytest.mark.parametrize("class_count", [3, 6])
@pytest.mark.parametrize("decimals", [2, 3, 6])
@pytest.mark.parametrize("logit_scale", [1, 4, 10])
def test_classifier_scores_are_not_cover(tmp_path, class_count, decimals, logit_scale):
    logits = np.random.default_rng(0).normal(0, logit_scale, (300, class_count))
    assert not detect_cover(tmp_path, softmax(logits, axis=1).round(decimals))
    assert not detect_cover(tmp_path, (1 / (1 + np.exp(-logits))).round(decimals))


@pytest.mark.parametrize("levels", [(0, 1), (0.1, 0.9), (0.02, 0.9), (5, 95)])
def test_two_level_scores_are_not_cover(tmp_path, levels):
    assert not detect_cover(tmp_path, np.array(levels)[np.tile(np.eye(2, dtype=int), (20, 1))])


def test_detection_ignores_excluded_columns_and_invalid_cells(write_file):
    table = read_table(write_file("A,B,tilt\n20,80,31\n0,100,47\n55,45,12"))
    assert is_cover_table(table, None, ["tilt"]) and not is_cover_table(table, None, [])
    assert not is_cover_table(read_table(write_file("A,B\n0.2,x\n-3,0.5")), "Kelp", [])


def test_an_absent_class_is_no_evidence_of_cover(tmp_path):
    assert not detect_cover(tmp_path, np.array([[0.8, 0.2, 0], [0.3, 0.6, 0]]))


def test_demo_survey_is_not_cover(site):
    assert not is_cover_table(read_table(str(site.survey)), None, [])


def test_real_surveys_are_told_apart(data):
    scores = [*data.glob("surveys/*/survey.csv"), data / "reference-tiles/survey.csv"]
    assert len(scores) == 7
    assert not any(is_cover_table(read_table(str(path)), None, []) for path in scores)
    for name in ("rov_cover_fractions", "dropcam_seagrass_cover", "coralnet_percent_covers"):
        assert is_cover_table(read_table(str(data / f"exports/{name}.csv")), None, [])
