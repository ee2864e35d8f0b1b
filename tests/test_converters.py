"""Each data set's layout, in miniature."""

import csv

import numpy as np
import pympi
import pytest
from videos import write_video

import facsfast
from facsfast.corpus.manifest import read_manifest


def converted(kind, top, files, **options):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    count = facsfast.convert(kind, top, top / "m.csv", **options)
    lines = (top / "m.csv").read_text().splitlines()
    assert count == len(lines) - 1 == len(read_manifest(top / "m.csv"))
    return lines


def test_ck_plus(tmp_path):
    files = {f"CK+/cohn-kanade-images/S005/001/S005_001_0000000{i}.png": "" for i in (1, 2, 3)}
    files |= {f"CK+/cohn-kanade-images/S010/002/S010_002_0000000{i}.png": "" for i in (1, 2)}
    files["CK+/FACS/S005/001/S005_001_00000003_facs.txt"] = (
        "   9.0e+00   4.0e+00\n  1.7e+01  0.0e+00\n\n"
    )
    files["CK+/FACS/S010/002/S010_002_00000002_facs.txt"] = "   1.0e+00   2.0e+00\n"
    files["CK+/FACS/S011/001/S011_001_00000009_facs.txt"] = "1 1"
    with pytest.warns(facsfast.ManifestWarning, match="S011_001.* its picture is not in"):
        lines = converted("CK+", tmp_path, files)
    first, second = "CK+/cohn-kanade-images/S005/001", "CK+/cohn-kanade-images/S010/002"
    assert lines == [
        "file,subject,neutral,fps,onset,apex,offset,AU01,AU09,AU17",
        f"{first},S005,{first}/S005_001_00000001.png,30,1,3,3,0,4,P",
        f"{second},S010,{second}/S010_002_00000001.png,30,1,2,2,2,0,0",
    ]


def test_disfa(tmp_path):
    files = {
        "Videos_LeftCamera/LeftVideoSN001_comp.avi": "",
        "ActionUnit_Labels/SN001/SN001_au12.txt": "1,0\r\n2,1\r\n3,4\r\n",
        "ActionUnit_Labels/SN001/SN001_au1.txt": "1,2\n2,0\n",
    }
    video = "Videos_LeftCamera/LeftVideoSN001_comp.avi,SN001"
    assert converted("disfa", tmp_path, files, least_intensity=2) == [
        "file,subject,frame,AU01,AU12",
        f"{video},1,2,0",
        f"{video},2,0,0",
        f"{video},3,,4",
    ]


@pytest.mark.parametrize("codes", ["AUCoding", "AUCoding/AU_OCC"])
def test_bp4d(tmp_path, codes):
    files = {f"F001/T1/{number:04}.jpg": "" for number in (7, 8, 9, 10)}
    files[f"{codes}/F001_T1.csv"] = "0,1,2,3\n9,1,0,9\n10,0,9,9\n11,0,0,9\n"
    with pytest.warns(facsfast.ManifestWarning, match="1 of its frames have no picture"):
        lines = converted("bp4d", tmp_path, files)
    assert lines == ["file,subject,frame,AU01,AU02", "F001/T1,F001,3,P,0", "F001/T1,F001,4,0,"]


def test_unbc(tmp_path):
    clip = "042-ll042/ll042t1aaaff"
    files = {f"Images/{clip}/ll042t1aaaff00{i}.png": "" for i in (1, 2)}
    files[f"Frame_Labels/FACS/{clip}/ll042t1aaaff001_facs.txt"] = ""
    files[f"Frame_Labels/FACS/{clip}/ll042t1aaaff002_facs.txt"] = "6.0e+00 3.0e+00 0 0\n43 0 0 0\n"
    assert converted("unbc", tmp_path, files) == [
        "file,subject,frame,AU06,AU43",
        f"Images/{clip},042-ll042,1,0,0",
        f"Images/{clip},042-ll042,2,3,P",
    ]


def test_refusals(tmp_path):
    with pytest.raises(ValueError, match="no disfa codes"):
        converted("disfa", tmp_path, {})
    files = {
        "Videos_LeftCamera/LeftVideoSN1_comp.avi": "",
        "ActionUnit_Labels/SN1/SN1_au1.txt": "1",
    }
    with pytest.raises(ValueError, match=r"SN1_au1\.txt: not laid out"):
        converted("disfa", tmp_path, files)
    with pytest.raises(ValueError, match="it exists"):
        converted("disfa", tmp_path, {"m.csv": "my edits"})
    assert (tmp_path / "m.csv").read_text() == "my edits"


def elan(folder, tiers, participant="=P1", origin=None):
    """Frames at uneven times, and a file from a writer that is not ours."""
    frames = [np.zeros((16, 16, 3), np.uint8)] * 6
    write_video(folder / "my clip.mp4", frames, milliseconds=[0, 40, 80, 200, 240, 280])
    document = pympi.Eaf()
    document.add_linked_file("file:///C:/lab/sound.wav", mimetype="audio/x-wav")
    document.add_linked_file("file:///C:/lab/my%20clip.mp4", None, "video/mp4", origin)
    for name, annotations in tiers.items():
        document.add_tier(name, part=participant)
        for annotation in annotations:
            document.add_annotation(name, *annotation)
    document.to_file(str(folder / "a.eaf"))
    facsfast.convert("elan", folder, folder / "m.csv")
    with (folder / "m.csv").open() as file:
        rows = list(csv.DictReader(file))
    return {name: " ".join(row[name] for row in rows) for name in rows[0]}


def test_elan_with_a_tier_for_each_unit(tmp_path):
    tiers = {
        "AU 12": [(30, 210, "C")],
        "au4": [(240, 900, "")],
        "AU1": [],
        "speech": [(0, 90, "12")],
    }
    columns = elan(tmp_path, tiers)
    assert (columns["AU12"], columns["AU04"]) == ("0 3 3 3 0 0", "0 0 0 0 P P")
    assert columns["AU01"] == "0 0 0 0 0 0"
    assert columns["subject"].startswith("'=P1")


def test_elan_with_scores_and_a_later_start(tmp_path):
    columns = elan(tmp_path, {"FACS_upper": [(0, 50, "1+2B"), (200, 220, "AU4e")]}, origin=40)
    assert columns["frame"] == "2 3 4 5 6"
    assert [columns[f"AU0{n}"] for n in (1, 2, 4)] == ["P P 0 0 0", "2 2 0 0 0", "0 0 0 5 0"]


def test_elan_merges_sides_and_keeps_the_briefest_annotation(tmp_path):
    tiers = {
        "L_AU12": [(0, 90, "12E")],
        "AU12 right": [(40, 210, "A")],
        "Blink AU45": [(90, 110, "")],
        "FACS": [(0, 40, "L4D+R4A"), (40, 80, "")],
        "FACS notes": [(0, 40, "hard to see")],
    }
    columns = elan(tmp_path, tiers)
    assert (columns["AU12"], columns["AU45"]) == ("5 5 5 1 0 0", "0 0 P 0 0 0")
    assert columns["AU04"] == "4 0 0 0 0 0"


def test_elan_guesses_neither_codes_nor_people(tmp_path):
    with pytest.raises(ValueError, match=r"a\.eaf: tier FACS, at 0\.08 s: 'smile' is not a FACS"):
        elan(tmp_path, {"FACS": [(80, 200, "smile")]})
    with pytest.warns(facsfast.ManifestWarning, match="fill in its subject"):
        assert elan(tmp_path, {"AU12": [(0, 40, "")]}, participant=None)["subject"].isspace()
