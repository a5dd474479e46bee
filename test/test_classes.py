import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from temporal_smoothing import InputError
from temporal_smoothing.classes import Classes, load_classes
from temporal_smoothing.limits import MAX_CLASSES

TABLE = "name,r,g,b\nroad,128,64,128\ntraffic light,250, 170, 30\n"
EXPECTED = Classes(("road", "traffic light"), ((128, 64, 128), (250, 170, 30)))


def read(folder, content, name="classes.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_classes(str(path))


def test_a_count_names_or_nothing():
    assert load_classes(2).names == ("class 0", "class 1")
    assert load_classes(("road", "car")).names == ("road", "car")
    assert [len(load_classes(nothing)) for nothing in (0, "", ())] == [0, 0, 0]


@pytest.mark.parametrize("given", [-1, MAX_CLASSES + 1, ("a",) * (MAX_CLASSES + 1)])
def test_a_count_past_the_limit_is_refused(given):
    with pytest.raises(InputError, match=str(MAX_CLASSES)):
        load_classes(given)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE,
        TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace("\n", "\n\n,,,\n"),
        TABLE.replace("name,r,g,b", " Name ,R,G,B"),
        "Our classes,,,\n" + TABLE,
        "sep=;\n" + TABLE.replace(",", ";"),
        "# " + TABLE,
        TABLE.replace("64", "6.4e+01"),
        'blue,green,red,id,Class Name\n30,170,250,1,"traffic light"\n128.0,64,128,0,road',
        "id,name,r,g,b\n0,road,128,64,128\n1,traffic light,250,170,30\n255,void,0,0,0",
    ],
)
def test_a_table_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "road\ntraffic light"),
        ("a.txt", "\ufeff# ours\r\n road \r\n\r\ntraffic\u00a0light\r\n\r\n"),
        ("a.csv", 'Name\nroad\n"traffic light"\n'),
        ("a.csv", "# exported\nname\nroad\ntraffic light"),
        ("a.csv", "sep=,\nname\nroad\ntraffic light"),
        ("a.txt", "__ignore__\nroad\ntraffic light"),
        ("a.csv", "Idx,Name\n1,road;route\n2,traffic light"),
        ("a.csv", 'Idx;Name\n1;"road;route"\n2;traffic light'),
        ("a.csv", "id,trainId,name\n0,255,ego\n7,0,road\n19,1,traffic light\n-1,-1,plate"),
        ("a.json", '["road", "traffic light"]'),
        ("config", '\ufeff{"id2label": {"1": "traffic light", "0": "road"}}'),
    ],
)
def test_names_without_colours(tmp_path, name, content):
    assert read(tmp_path, content, name) == Classes(("road", "traffic light"))


@pytest.mark.parametrize("first", ["label", "class", "category", "class 0", "2-wheeler", "=1+1"])
def test_a_list_keeps_its_first_name(tmp_path, first):
    assert read(tmp_path, f"{first}\ncar", "a.txt").names == (first, "car")


def test_ids_are_taken_as_written(tmp_path):
    classes = read(tmp_path, "id,name,r,g,b\n1,car,1,2,3\n3,bus,4,5,6")
    assert classes.names == ("class 0", "car", "class 2", "bus")
    assert classes.colours[1::2] == ((1, 2, 3), (4, 5, 6))
    assert classes.palette(9)[1].tolist() == [3, 2, 1]


def test_255_is_a_class_in_a_long_list(tmp_path):
    assert read(tmp_path, "\n".join(f"n{at}" for at in range(300))).names[255] == "n255"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "\n \n", "names no classes"),
        ("a.csv", "name,r,g,b\n", "names no classes"),
        ("a.csv", "road,128,64,128", "line 1 .* header"),
        ("a.csv", "ident,nom\n0,road", "line 2 .* header"),
        ("a.csv", "Klasse;Farbe\nroad;#a04080", "line 2 .* header"),
        ("a.csv", "Our classes\nname\nroad", "line 2 could be a header"),
        ("a.txt", "0 road\n1 car", "line 1 .* header"),
        ("a.txt", "road 128 64 128", "line 1 .* header"),
        ("a.csv", "name,r,g\nroad,1,2", "colour column"),
        ("a.csv", "name,r,g,b\nroad,1,2", "line 2 .* whole number"),
        ("a.csv", "name,r,g,b\nroad,1,2,0.5", "line 2 .* whole number"),
        ("a.csv", "name,r,g,b\nroad,1,2,256", "line 2 .* 0..255"),
        ("a.csv", "id,name\n0,road\n0,car", "line 3 repeats the id of line 2"),
        ("a.csv", "id,name\n999999999,road", "limit"),
        ("a.csv", "id,name\n0,", "line 2 has no printable name"),
        ("a.csv", TABLE.encode("utf-16"), "UTF-8"),
        ("a.txt", "road".encode("utf-16-le"), "UTF-8"),
        ("a.json", '{"id2label": {"0": "road"', "syntax"),
        ("a.json", '{"depths": [2]}', "id2label"),
        ("a.json", '{"id2label": {"0": "road", "0": "car"}}', "repeats"),
        ("a.yaml", "- road\n- car", ".txt, .csv"),
        pytest.param("a.json", "[" * 100_000, "syntax", id="deep"),
        pytest.param("a.txt", "a\n" * 2**22, "4 MB", id="huge"),
    ],
)
def test_a_doubtful_file_is_refused(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(tmp_path, content, name)


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "absent.txt"):
        with pytest.raises(InputError, match="no such file"):
            load_classes(str(path))


PIECES = [
    "name",
    "id",
    "idx",
    "r,g,b",
    "car",
    "0",
    "1",
    "255",
    "-",
    '{"id2label":',
    *',;\t\n"{}[]:\0é',
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.binary())
def test_any_file_gives_classes_or_one_line(tmp_path_factory, content):
    try:
        classes = read(tmp_path_factory.getbasetemp(), content)
    except InputError as error:
        lines = str(error).splitlines()
    else:
        lines = ["".join(classes.names)]
        assert len(classes.colours) == len(classes) > 0
    assert len(lines) == 1


def test_known_names_get_the_colours_of_cityscapes():
    names = "Sky", "Tree", "traffic_light", "Pedestrians", "bus", "Sign-Symbol"
    expected = (70, 130, 180), (107, 142, 35), (250, 170, 30), (220, 20, 60), (0, 60, 100)
    assert load_classes(names).colours == (*expected, (220, 220, 0))


def test_synonyms_and_unknown_names_stay_distinct_from_known_ones():
    classes = load_classes(("tree", "vegetation", "cone", "sign", *"abcdef", "person"))
    assert classes.colours[1] == (107, 142, 35)
    palette = classes.palette(len(classes)).astype(int)
    gaps = np.linalg.norm(palette[:, None] - palette, axis=2)
    assert gaps[~np.eye(len(classes), dtype=bool)].min() > 45
    np.testing.assert_array_equal(classes.palette(256)[: len(classes)], palette)


def test_colours_are_stable_and_distinct():
    palette = Classes().palette(MAX_CLASSES)
    assert len(np.unique(palette, axis=0)) == MAX_CLASSES
    assert load_classes(150).colours[:30] == load_classes(("any",) * 30).colours
    gaps = np.linalg.norm(palette[:40, None].astype(int) - palette[:40], axis=2)
    assert gaps[~np.eye(40, dtype=bool)].min() > 45


def test_the_files_of_other_projects(shared_data):
    def load(name):
        return load_classes(str(shared_data / "class_files" / name))

    camvid = load("camvid_class_dict.csv")
    assert (len(camvid), camvid.names[2], camvid.colours[2]) == (32, "Bicyclist", (0, 128, 192))
    segformer = load("segformer_config.json")
    assert (len(segformer), segformer.names[10]) == (22, "caution_zone__repair_zone")
    ade = load("semantic_inference_ade20k_categories.csv")
    assert (len(ade), ade.names[:2], ade.names[12]) == (150, ("wall", "building"), "person")
