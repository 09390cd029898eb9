"""A survey as people really save it reads the same as a clean one."""

import csv

import numpy as np
import openpyxl
import pytest
import shapely

import habitrace
from habitrace import UserError
from habitrace.core.labels.layers import feature_classes
from habitrace.core.survey.frames import PositionSettings, read_placed, read_survey
from habitrace.core.survey.scores import score_columns
from habitrace.core.tables.numbers import numbers
from habitrace.core.tables.reading import read_table
from habitrace.notebook import name_key
from habitrace.progress import Progress
from support import (
    class_names,
    positions,
    read_layer,
    read_raster,
    transects,
    write_raster,
    write_table,
)

CLEAN = """FileName,Sand,Récif,GPSLatitude,GPSLongitude
a.jpg,0.25,0.5,-21.125,55.25
b.jpg,0.75,0.02,-21.5,55.375
"""
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)
FRENCH = CLEAN.replace(",", ";").replace(".", ",")


def load(tmp_path, content):
    path = tmp_path / "survey.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    survey = read_survey(str(path), PositionSettings(None, None, None))
    return survey, score_columns(survey.table, None, (), Progress())


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        FRENCH,
        "sep=;\n" + FRENCH,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "Lagoon survey, May\n\n" + CLEAN,
        "Lagoon survey,,,,\n,,,,\n" + CLEAN + ",,,,\nExported today\n",
        CLEAN + "Total,1,0.52,-42.625,110.625\n",
        HEADER + FIRST + "\n" + HEADER + SECOND,
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("GPSLatitude", " gps latitude ").replace("GPSLongitude", "LONGITUDE"),
        HEADER + "a.jpg,25%,50 %,21°07'30\"S,55°15'E\nb.jpg,75%,2%,S 21°30',55.375 E\n",
        CLEAN.replace("-21", "−21"),
        CLEAN.replace("0.25", "０．２５"),
        HEADER + ",-,[%],(deg),°\n" + FIRST + SECOND,
        HEADER + "a.jpg,2.5e-1,.5,-21.125,55.25\n" + SECOND,
    ],
)
def test_spellings_of_one_table(tmp_path, content):
    survey, scores = load(tmp_path, content)
    assert survey.lonlat == pytest.approx(np.array([[55.25, -21.125], [55.375, -21.5]]))
    assert list(scores) == ["Sand", "Récif"]
    assert np.array(list(scores.values())) == pytest.approx(np.array([[0.25, 0.75], [0.5, 0.02]]))


@pytest.mark.parametrize(
    ("content", "last_column"),
    [
        ("file,labels\na.jpg,Sand; Rock\nb.jpg,Rock; Algae\n", ["Sand; Rock", "Rock; Algae"]),
        ("file\na.jpg\nb\n", ["a.jpg", "b"]),
        ("file;notes\na.jpg;blurred\nb.JPG;\nExported today;\n", ["blurred", ""]),
    ],
)
def test_lists_of_photos(tmp_path, content, last_column):
    (tmp_path / "t.csv").write_text(content)
    assert list(list(read_table(str(tmp_path / "t.csv")).fields.values())[-1]) == last_column


def test_scores_out_of_100(tmp_path):
    _, scores = load(tmp_path, "Sand,Coral,Absent,lat,lon\n95,2,0.4,1,1\n4,80,0.1,1,2\n")
    assert scores["Sand"] == pytest.approx([0.95, 0.04])
    assert scores["Absent"] == pytest.approx([0.004, 0.001])


def test_ids_times_and_gps_quality_are_not_classes(tmp_path):
    metadata = "id,frame_id,Time,time_s,GPSfix,GPSsdn,sde,HDOP,fix_quality,speed,depth,GPSTrack"
    classes = ["Path", "Track", "Salt marsh", "Deep water", "Image_coral"]
    row = ",".join(["0.5"] * (12 + len(classes) + 2))
    _, scores = load(tmp_path, f"{metadata},{','.join(classes)},lat,lon\n{row}\n")
    assert list(scores) == classes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        (CLEAN + FIRST * 20 + "c.jpg,O.5,0,1,1\n", r"row 23: 'O\.5' in column Sand"),
        (CLEAN + FIRST * 20 + "c.jpg,7.5,0,1,1\n", r"row 23: Sand is 7\.5"),
        (CLEAN + "c.jpg,0,5,0,1,1\n", "row 3: 6 values under 5"),
        (CLEAN.replace("Récif", "sand"), "two columns called"),
        ("name,lat,lon\na,1,2\n", "no class scores"),
        ("Sand,x,y\n0.5,318000,7665000\n", "SURVEY_CRS"),
    ],
)
def test_table_error(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, content)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return str(path)


def test_a_workbook_reads_like_its_csv(tmp_path):
    header, first, second = csv.reader(CLEAN.splitlines())
    rows = [["Lagoon survey"], [], header, [first[0], *map(float, first[1:])], []]
    rows += [[second[0], "75%", "0,02", "21°30'S", 55.375], ["Total", 1, 0.52]]
    path = workbook(tmp_path / "Survey.XLSX", Notes=[["By boat"], ["In May"]], Frames=rows)
    survey = read_survey(path, PositionSettings(None, None, None))
    assert survey.lonlat == pytest.approx(np.array([[55.25, -21.125], [55.375, -21.5]]))
    scores = score_columns(survey.table, None, (), Progress())
    assert list(scores) == ["Sand", "Récif"]
    assert np.array(list(scores.values())) == pytest.approx(np.array([[0.25, 0.75], [0.5, 0.02]]))


def test_a_workbook_of_two_tables_needs_one_named(tmp_path):
    tables = {"May": [["a", "b"], [1, 2]], "June": [["a", "b"], [3, 4]]}
    path = workbook(tmp_path / "two.xlsx", **tables)
    with pytest.raises(UserError, match=r"several tables \(May, June\)"):
        read_table(path)
    assert read_table(f"{path}|layername=June").fields["b"].tolist() == [4]


def test_a_spreadsheets_error_is_a_blank_and_a_typo_is_named(tmp_path):
    assert np.isnan(load(tmp_path, CLEAN.replace("0.25", "#DIV/0!"))[1]["Sand"][0])
    with pytest.raises(UserError, match=r"row 1: 'about 0\.25' in column Sand"):
        load(tmp_path, CLEAN.replace("0.25", "about 0.25"))


def test_spellings_of_one_name():
    spellings = ["Récif sp", "re\u0301cif_sp.", "ＲéＣＩＦ sp\0"]
    assert len(set(map(name_key, spellings))) == 1 and name_key("1.5") != name_key("15")


def write_text(tmp_path, text):
    (tmp_path / "table.csv").write_text(text, encoding="utf-8")
    return str(tmp_path / "table.csv")


@pytest.mark.parametrize("field", ["class", "EUNIS"])
@pytest.mark.parametrize(
    "codes",
    [
        ["N11", "N12", "N13"],
        ["S1", "S2", "W3"],
        ["1.1", "1.10", "1.2"],
        ["1.10", "1.11", "1.20"],
        ["1E2", "2E1", "3E1"],
        ["10m", "20m", "5m"],
        ["1,1", "1,2", "2,1"],
    ],
)
def test_class_codes_stay_text(tmp_path, field, codes):
    path = write_table(tmp_path / "points.csv", {"x": [1, 2, 3], "y": 1, field: codes})
    points = read_placed(str(path), PositionSettings(None, None, None), None)
    legend, ids = feature_classes(points, field)
    assert legend.names_of(ids).tolist() == codes


def test_class_ids_written_as_floats_are_ids(tmp_path):
    path = write_text(tmp_path, "x,y,class\n1,1,2.0\n2,1,\n3,1,7.0\n")
    points = read_placed(path, PositionSettings(None, None, None), None)
    assert feature_classes(points, None)[1].tolist() == [2, 0, 7]


def test_codes_in_a_survey_stay_text_and_are_not_classes(tmp_path):
    text = "Leg,Block,Sand,lat,lon\nN1,1.1,0.50,1,1\nE1,1.10,0.25,1,2\n"
    survey, scores = load(tmp_path, text)
    assert list(scores) == ["Sand"]
    assert survey.table.fields["Leg"].tolist() == ["N1", "E1"]
    assert survey.table.fields["Block"].tolist() == ["1.1", "1.10"]
    assert survey.table.fields["Sand"].tolist() == [0.5, 0.25]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('value,lat\n"1,200",-21.1\n900,-21.1', [1200, 900]),
        ('value,lat\n"1,200","-21,1"\n900,"-21,1"', [1.2, 900]),
        ('value,name\n"1,200",a\n"0,5",b', [1.2, 0.5]),
        ('value,name\n"1,200",a\n"2,500,000",b', [1200, 2_500_000]),
        ('value,name\n"1,200",a\n"1,200.5",b', [1200, 1200.5]),
        ("value;lat\n1.200;-21,1\n1.200,5;-21,1", [1200, 1200.5]),
        ("value;name\n1,200;a\n900;b", [1.2, 900]),
        ("value,name\n1.200,a\n900,b", [1.2, 900]),
    ],
)
def test_thousands_separators_and_decimal_marks(tmp_path, text, expected):
    assert numbers(read_table(write_text(tmp_path, text)), "value").tolist() == expected


def test_ambiguous_comma_is_an_error_only_where_a_number_is_needed(tmp_path):
    table = read_table(write_text(tmp_path, 'value,name\n900,a\n"1,200",b'))
    assert table.fields["value"].tolist() == ["900", "1,200"]
    with pytest.raises(UserError, match=r"row 2: '1,200' in column value .* 1200 or as 1\.200"):
        numbers(table, "value")


@pytest.mark.parametrize(
    "name", ["Date palm", "High exposure rock", "Good quality seagrass", "Slope", "Velocity reef"]
)
def test_class_names_with_metadata_words(tmp_path, name):
    metadata = "Water quality,exposure_time,boat_speed_kn,date_utc"
    _, scores = load(tmp_path, f"{name},Sand,{metadata},lat,lon\n0.9,0.1,0.5,0.5,0.5,0.5,1,1\n")
    assert list(scores) == [name, "Sand"]


def test_percent_class_that_never_falls_below_10(tmp_path):
    _, scores = load(tmp_path, "Sand,Coral,Visibility,lat,lon\n95,2,12,1,1\n14,80,15,1,2\n")
    assert list(scores) == ["Sand", "Coral"]
    assert scores["Sand"] == pytest.approx([0.95, 0.14])


def test_numeric_columns_do_not_outvote_the_scores(tmp_path):
    text = "Sand,Coral,Wind,u,v,w,lat,lon\n0.9,0.1,30,2,3,4,1,1\n0.1,0.9,5,9,8,7,1,2\n"
    _, scores = load(tmp_path, text)
    assert list(scores) == ["Sand", "Coral"]
    assert scores["Sand"] == pytest.approx([0.9, 0.1])


def test_scores_on_two_scales_need_classes(tmp_path):
    table = read_table(write_text(tmp_path, "A,B,C,D,E\n0.9,0.1,90,5,3\n0.1,0.9,5,80,70\n"))
    with pytest.raises(UserError, match=r"0 to 1 \(A, B\) and from 0 to 100 \(C, D, E\).*CLASSES"):
        score_columns(table, None, (), Progress())
    assert score_columns(table, "A, B", (), Progress())["A"] == pytest.approx([0.9, 0.1])
    assert score_columns(table, "C, D", (), Progress())["C"] == pytest.approx([0.9, 0.05])


@pytest.mark.parametrize("source", ["survey", "probabilities"])
@pytest.mark.parametrize("last_stripe", ["Sand", "Living_coral"])
def test_living_coral_yields_to_its_subclasses(tmp_path, source, last_stripe):
    east, south = transects(40, 10)
    stripe_names = ["Sand", "Acropore_branched", "No_acropore_massive", last_stripe]
    truth = np.array(stripe_names)[(east // 10).astype(int).clip(0, 3)]
    presence = {name: truth == name for name in stripe_names[:3]} | {
        "Living_coral": truth != "Sand"
    }
    rng = np.random.default_rng(0)
    scores = {name: 0.9 * mask + 0.05 * rng.random(len(east)) for name, mask in presence.items()}
    path = write_table(tmp_path / "survey.csv", scores | positions(east, south))
    if source == "probabilities":
        habitrace.interpolate(input=path, output=tmp_path / "scores.tif")
        path = tmp_path / "scores.tif"
    ortho = write_raster(tmp_path / "ortho.tif", rng.integers(30, 200, (3, 10, 40), np.uint8))
    output = tmp_path / "labels.tif"
    habitrace.coarselabels(ortho=ortho, output=output, **{source: [path]})
    names, labels = class_names(output), read_raster(output)
    assert set(names.values()) == set(stripe_names)
    for index, name in enumerate(stripe_names):
        assert {names[i] for i in labels[1:9, 10 * index + 1 : 10 * index + 9].flat} == {name}


def draw_footprints(tmp_path, text, **parameters):
    output = tmp_path / "footprints.gpkg"
    source = write_text(tmp_path, text)
    habitrace.footprints(input=source, fov_along=90, fov_across=90, output=output, **parameters)
    return read_layer(output)


@pytest.mark.parametrize(
    ("columns", "parameters"),
    [
        ("depth\n(deg),(deg),(deg),(ft)\n{}10", {}),
        ("depth\ndeg,deg,deg,feet\n{}10", {}),
        ("sounder\n,,,[ft]\n{}10", {"range_field": "sounder"}),
        ("Depth (ft)\n{}10", {}),
        ("depth in feet\n{}10", {}),
        ("range_cm\n{}304.8", {}),
        ("sounder_mm\n{}3048", {"range_field": "sounder_mm"}),
        ("GPSAltitude,GPSAltitudeRef\n{}3.048,1", {}),
        ("GPSAltitude,GPSAltitudeRef\n{}3.048,Below Sea Level", {}),
    ],
)
def test_range_units(tmp_path, columns, parameters):
    text = "lat,lon,heading," + columns.format("-21.1,55.2,0,")
    layer = draw_footprints(tmp_path, text, **parameters)
    assert shapely.area(layer.geometries) == pytest.approx([(2 * 3.048) ** 2], rel=0.002)


def test_angles_in_radians(tmp_path):
    in_degrees, in_radians = (
        draw_footprints(tmp_path, f"lat,lon,depth,{names}\n-21.1,55.2,2,{values}").geometries[0]
        for names, values in (("yaw,pitch", "30,9"), ("yaw_rad,pitch (rad)", "0.523599,0.15708"))
    )
    assert in_degrees.equals_exact(in_radians, 1e-3)


@pytest.mark.parametrize(
    "row",
    [
        "-21.1,55.2,0,-9999",
        "-21.1,55.2,0,9999",
        "-21.1,55.2,0,-99",
        "-21.1,55.2,0,-3.4028235e+38",
        "-21.1,55.2,999,2",
        "-21.1,-999,0,2",
    ],
)
def test_nodata_values_are_blanks(tmp_path, row):
    layer = draw_footprints(tmp_path, "lat,lon,heading,depth\n" + "-21.1,55.2,99,2\n" * 3 + row)
    assert shapely.area(layer.geometries) == pytest.approx([16] * 3, rel=0.002)


@pytest.mark.parametrize(
    "text",
    [
        "GPSLatitude,GPSLatitudeRef,GPSLongitude,GPSLongitudeRef\n21.1,S,55.2,W",
        "GPSLatitude,GPSLatitudeRef,GPSLongitude,GPSLongitudeRef\n-21.1,South,55.2,West",
        "lat,N/S,lon,E/W\n21.1,S,55.2,W",
        "Latitude,lat_hemisphere,Longitude,lon_dir\n21.1,s,55.2,w",
    ],
)
def test_hemisphere_columns(tmp_path, text):
    survey = read_survey(write_text(tmp_path, text), PositionSettings(None, None, None))
    assert survey.lonlat.tolist() == [[-55.2, -21.1]]
