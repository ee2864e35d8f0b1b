"""Reading manifests as people save them, and refusing the ones that cannot be used."""

import csv
import io
import random

import numpy as np
import pytest
from PIL import Image

import facsfast
from facsfast.corpus import checks, manifest, table
from facsfast.corpus.landmark_files import read_landmarks
from facsfast.corpus.manifest import read_manifest
from facsfast.footage import pictures_in

CLEAN = [
    ["file", "subject", "neutral", "onset", "apex", "offset", "AU01", "AU12"],
    ["in/a.png", "Zoë", "in/b.png", "", "", "", "2.5", "0"],
    ["in/b.png", "Zoë", "", "", "", "", "0", ""],
    ["in/c, d.mp4", "s2", "", "3", "7", "1200", "5", "1"],
]


@pytest.fixture
def read(tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.png", "b.png"):
        Image.new("L", (8, 8)).save(tmp_path / "in" / name)
    (tmp_path / "in/c, d.mp4").write_text("not a video")

    def read(text):
        (tmp_path / "m.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_manifest(tmp_path / "m.csv")

    return read


def saved_somehow(rng):
    separator = rng.choice(",;\t")
    rows = [list(row) for row in CLEAN]
    rows[0][:2] = rng.choice(
        [("File", "SUBJECT"), ("file name", "Subject ID"), ("file", "subject")]
    )
    rows[0][6] = rng.choice(
        [
            "au1",
            "AU 1",
            "AU_01",
            "Action Unit 1",
            "AU1 - Inner brow raiser",
            "Inner brow raiser (AU1)",
            "intensity_AU1",
            "AU01_r",
        ]
    )
    prefix = rng.choice(["", "./", "C:/Users/lab/study/", "//server/share/study/"])
    windows = len(prefix) > 2 or rng.random() < 0.5
    for row in rows[1:]:
        for index in (0, 2):
            if row[index]:
                row[index] = (prefix + row[index]).replace("/", "\\" if windows else "/")
    rows[1][6] = rng.choice(["2.5", "2,5", "2,50"])
    rows[1][7] = rng.choice(["0", "0,0", "no", "FALSE"])
    rows[2][1] = rng.choice(["Zoë", "ZOË", "Zoe\u0308"])
    rows[2][7] = rng.choice(["", "NA", "?", "#N/A"])
    rows[3][4:] = rng.choice([("7", "1200", "E", "a"), ("7,0", "1200.0", "5.0", "1")])
    order = rng.sample(range(8), 8)
    pad, extra = rng.choice(["", " ", "\xa0"]), rng.choice([[], [""], ["notes"], ["AU12 comments"]])
    rows = [[row[i] + pad for i in order] + extra for row in rows]
    rows.insert(rng.randint(1, 4), rng.choice([[], [""] * 8, rows[0]]))
    rows = rng.choice([[], [["FACS codes; study 2, final"], []], [[f"sep={separator}"]]]) + rows
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = rng.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(rows)
    return rng.choice(["", "\ufeff"]) + text.getvalue()


def test_every_way_of_saving_gives_the_clean_result(read):
    for seed in range(300):
        found = read(saved_somehow(random.Random(seed)))
        assert [found.name_of(i) for i in found.source] == [row[0] for row in CLEAN[1:]], seed
        assert (found.subjects, found.units) == (("Zoë", "s2"), ("AU01", "AU12"))
        assert (found.subject.tolist(), found.neutral.tolist()) == ([0, 0, 1], [1, 1, -1])
        assert found.spans[2].tolist() == [2, 6, 1199]
        np.testing.assert_array_equal(found.intensity, [[2.5, 0], [0, np.nan], [5, 1]])
        np.testing.assert_array_equal(found.present, [[1, 0], [0, np.nan], [1, 1]])


def test_damaged_text_is_read_or_refused_with_its_name(read):
    rng, refused = random.Random(0), 0
    for _ in range(400):
        text = list(saved_somehow(rng))
        for _ in range(3):
            text[rng.randrange(len(text))] = rng.choice('",;\n\0é9-\\ ')
        try:
            assert len(read("".join(text))) <= 8
        except ValueError as error:
            refused += "m.csv" in str(error) or pytest.fail(str(error))
    assert refused > 100


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "none of its first 50 rows is a header"),
        ("file,AU01\na.png,1", "columns 'file' and 'subject'"),
        ("file,subject,smile\na.png,s,1", "row 1: the header needs action units"),
        ("file,subject,AU01\n", "no rows under the header"),
        ("title\nfile,subject,au1,AU01", "row 2: the columns 'au1' and 'AU01' are both AU01"),
        ("file,subject,AU1+2", "'AU1+2' is not one action unit"),
        ("file,subject,AU12L", "'AU12L' codes one side"),
        ("file,subject,R_AU12", "'R_AU12' codes one side"),
        ("file,subject,AU01\n\na.png,s,9", "row 3: column AU01: '9' is not a code"),
        ("file,subject,AU01\na.png,s,0.4", "'0.4' is not a code"),
        ("file,subject,AU01\na.png,s,-", "'-' is not a code"),
        ("file,subject,AU01\na.png,s,2,5", "row 2: it has more cells"),
        ("file,subject,AU01,AU02\na.png,s,2", "row 2: it has 3 cells"),
        ("file,subject,AU01\na.png,,2", "row 2: its subject is empty"),
        ("file,subject,f,AU01\na.mp4,s,1,2\na.mp4,s,2,0", "row 3: a video's row needs a frame"),
        ('file,subject,AU01\na.png,"s,2\nb.png,s,1', "row 2: check its quotes"),
        ("file,subject,frame,AU01\na.mp4,s,0,2", "row 2: column frame: '0' is not a frame"),
        ("file;subject;frame;AU01\na.mp4;s;1.000;2", "'1.000' is ambiguous"),
        ("file,subject,onset,offset,AU01\na.mp4,s,1.5,4,2", "column onset: '1.5' is not a frame"),
        ("file,subject,onset,offset,AU01\na.mp4,s,5,4,2", "out of order"),
        ("file,subject,onset_s,offset_s,AU01\na.mp4,s,5,7,2", "row 2: a video's row needs a frame"),
        ("file,subject,frame,apex,AU01\na.mp4,s,5,4,2", "either a frame, or"),
        ("file,subject,neutral,AU01\na.png,s,b.mp4,2", "column neutral: 'b.mp4' is not a picture"),
        (
            "file,subject,fps,AU01\nf,s,25,2\nf,s,30,1",
            "row 3: an earlier row gives this file other",
        ),
        ("file,subject,AU01\né.png,s,1".encode("cp1252"), "save it as 'CSV UTF-8'"),
    ],
)
def test_a_fault_names_its_row_and_cause(read, text, message):
    with pytest.raises(ValueError, match=r"m\.csv") as error:
        read(text)
    assert message in str(error.value)


def test_limits(read, monkeypatch):
    text = "file,subject,AU01\n" + "a.png,s,1\n" * 5
    monkeypatch.setattr(manifest, "MOST_ROWS", 4)
    with pytest.raises(ValueError, match="row 6: a manifest may have at most 4 rows"):
        read(text)
    monkeypatch.setattr(table, "MOST_BYTES", 20)
    with pytest.raises(ValueError, match="over the limit"):
        read(text)


def test_labels_and_spans(read):
    found = read(
        "file,subject,label,frame,onset,apex,offset\n"
        "a.mp4,1,Smile,4,,,\nb.mp4,1,none,,,,\nc.mp4,2,smile,,,9,\nd.mp4,2,,,2,,5"
    )
    assert (found.units, found.exclusive, found.background) == (("Smile", "none"), True, 1)
    np.testing.assert_array_equal(found.present, [[1, 0], [0, 1], [1, 0], [np.nan] * 2])
    assert found.spans.tolist() == [[3, 3, 3], [-1, -1, -1], [8, 8, 8], [1, -1, 4]]


@pytest.mark.parametrize("run", [facsfast.train, facsfast.evaluate, facsfast.study])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("in/a.png,1,1\nin/x.png,2,0\nin/y.png,2,0", r"row 3: .*x.png is missing\n.*row 4"),
        ('in/a.png,1,1\n"in/c, d.mp4",2,0', "row 3: .* not a video file"),
        ("in/a.png,1,1\nin/b.png,1,0", r"only one subject \(1\)"),
        ("in/a.png,1,0\nin/b.png,2,0", "AU04 has no positives"),
        ("in/a.png,1,1\nin/b.png,2,3", "AU04 has no negatives"),
    ],
)
@pytest.mark.filterwarnings("ignore::facsfast.ManifestWarning")
def test_faults_are_found_before_any_face_is_measured(read, tmp_path, run, rows, message):
    path = read(f"file,subject,AU04\n{rows}").path
    with pytest.raises(ValueError, match=message):
        run(path, tmp_path / "out", cache=tmp_path / "cache")
    assert not (tmp_path / "cache").exists()


def test_a_unit_without_positives_is_named_and_left_out(read):
    rows = read("file,subject,AU01,AU02\na.png,1,1,0\nb.png,2,1,0\nc.png,2,0,\nd.png,2,,0")
    with pytest.warns(facsfast.ManifestWarning, match="AU02 has no positives"):
        kept = checks.learnable(rows, [])
    assert (kept.units, kept.lines.tolist()) == (("AU01",), [2, 3, 4])


@pytest.mark.parametrize(
    ("labels", "background"),
    [
        ("Duchenne,Non-Duchenne,neutral", "neutral"),
        ("Duchenne,Non-Duchenne", "Non-Duchenne"),
        ("happy,Other,None", "None"),
        ("smile,nosmile", "nosmile"),
        ("0,1", "0"),
        ("0,1,2", None),
        ("smile,not sure,frown", None),
        ("nose,lips", None),
    ],
)
def test_the_background_class(read, labels, background):
    found = read("file,subject,label\n" + "".join(f"a.png,1,{x}\n" for x in labels.split(",")))
    assert (None if found.background is None else found.units[found.background]) == background


def test_a_subject_keeps_their_name_and_neutral_in_every_row(read):
    found = read(
        "file,subject,Neutral image,AU1,age\n"
        "a.png,001,,1,\nb.png,1,n.png,0,\nm.png,1,,0,\nc.png,1,m.png,1,\nd.png,10,,1,"
    )
    assert (found.subjects, found.subject.tolist()) == (("001", "10"), [0, 0, 0, 0, 1])
    assert [found.name_of(i) for i in found.neutral[:4]] == ["n.png", "n.png", "m.png", "m.png"]
    assert found.neutral[4] == -1
    with pytest.warns(facsfast.ManifestWarning, match="not used: age"):
        checks.note_readings(found, [])


def test_one_file_under_two_subjects_is_refused_for_testing(read):
    rows = read("file,subject,AU01\nin/a.png,1,1\nin/b.png,1,0\nin/../in/a.png,2,1")
    with pytest.raises(ValueError, match=r"row 4: .* shows subject 2, but 1 in row 2"):
        facsfast.evaluate(rows.path)


def test_a_folder_is_read_in_the_order_of_its_numbers(tmp_path):
    for name in ("f10.png", "F9.PNG", "._f1.png", "f1.txt", "f002.jpg"):
        (tmp_path / name).touch()
    assert [path.name for path in pictures_in(tmp_path)] == ["f002.jpg", "F9.PNG", "f10.png"]


def test_landmark_files(tmp_path):
    points = np.random.default_rng(0).uniform(0, 300, (68, 2)).round(2)
    lines = "\n".join(f"  {x:e}  {y:e}" for x, y in points)
    np.save(tmp_path / "a.npy", points)
    (tmp_path / "a.txt").write_text(lines)
    (tmp_path / "a.pts").write_text(f"version: 1\nn_points: 68\n{{\n{lines}\n}}\n")
    for name in ("a.npy", "a.txt", "a.pts"):
        np.testing.assert_allclose(read_landmarks(tmp_path / name), [points])
    names = ", ".join(f"{axis}_{i}" for axis in "xy" for i in range(68))
    values = ", ".join(map(str, points.T.ravel()))
    (tmp_path / "a.csv").write_text(f"frame, success, {names}\n3, 1, {values}\n1, 0, {values}\n")
    np.testing.assert_array_equal(
        read_landmarks(tmp_path / "a.csv"), [points * np.nan] * 2 + [points]
    )

    for bad, message in (
        (points[:60], "8, 68 or 468 points"),
        (points / 300, "in pixels"),
        (np.array([{}]), "not a .npy"),
    ):
        np.save(tmp_path / "b.npy", bad)
        with pytest.raises(ValueError, match=message):
            read_landmarks(tmp_path / "b.npy")
