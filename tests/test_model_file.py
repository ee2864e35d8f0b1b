import errno
import os
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from facsfast.model_file import read_arrays, to_bytes, write_arrays

CONTENTS = {
    "weights": np.arange(6, dtype=np.float32).reshape(2, 3),
    "bias": np.array(-0.25),
    "limits": np.array([np.nan, -np.inf, -0.0]),
    "none": np.empty((0, 3), np.int32),
    "indices": np.array([-(2**31), 2**31 - 1], np.int32),
    "größe": "naïve \0 顔 🙂",
    "blank": "",
}


def entry(name, code, shape, data):
    return (
        struct.pack(f"<B{len(name)}sBB{len(shape)}I", len(name), name, code, len(shape), *shape)
        + data
    )


def sealed(body, version=1):
    checked = struct.pack("<Q", 24 + len(body)) + body
    return b"FACSFAST" + struct.pack("<II", version, zlib.crc32(checked)) + checked


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.model"


@pytest.fixture
def parse(path):
    def read(contents):
        path.unlink(missing_ok=True)  # truncating a file makes some file systems flush it
        path.write_bytes(contents)
        return read_arrays(path)

    return read


def test_round_trip(path):
    write_arrays(path, CONTENTS)
    arrays = read_arrays(str(path))
    assert list(arrays) == sorted(CONTENTS)
    for name, value in CONTENTS.items():
        assert type(arrays[name]) is type(value)
        assert_array_equal(arrays[name], value, strict=True)
    assert os.listdir(path.parent) == [path.name]


def test_bytes_follow_the_documented_layout_in_any_order():
    mapping = {"d": "é", "b": 1.5, "c": [[1, -2]], "a": np.float32([3])}
    expected = sealed(
        entry(b"a", 0, [1], struct.pack("<f", 3))
        + entry(b"b", 1, [], struct.pack("<d", 1.5))
        + entry(b"c", 2, [1, 2], struct.pack("<2i", 1, -2))
        + entry(b"d", 3, [2], "é".encode())
    )
    assert to_bytes(mapping) == to_bytes(dict(sorted(mapping.items()))) == expected
    for size in range(20):
        assert to_bytes({"t": "x" * size}) == sealed(entry(b"t", 3, [size], b"x" * size))
    assert to_bytes({}) == sealed(b"")


@pytest.mark.parametrize(
    ("given", "stored"),
    [(">f4", "f4"), ("f2", "f4"), (">f8", "f8"), ("i8", "i4"), ("u1", "i4"), ("?", "i4")],
)
def test_types_and_strides_are_converted(parse, given, stored):
    array = np.arange(12).astype(given).reshape(3, 4).T[::-1]
    assert_array_equal(parse(to_bytes({"a": array}))["a"], array.astype(stored), strict=True)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"a": [2**31]}, "'a' has integers"),
        ({"a": -(2**31) - 1}, "'a' has integers"),
        ({"a": [1j]}, "'a' must be"),
        ({"a": None}, "'a' must be"),
        ({"a": np.zeros([1] * 9)}, "'a' has more than 8 axes"),
        ({"a": np.broadcast_to(0.0, 2**40)}, "'a' is too large"),
        ({"": 1}, "name"),
        ({"n" * 256: 1}, "name"),
        ({3: 1}, "name"),
    ],
)
def test_what_cannot_be_stored_is_refused(mapping, message):
    with pytest.raises((ValueError, TypeError), match=message):
        to_bytes(mapping)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "is empty"),
        (b"\x89PNG" * 20, "not a facsfast model"),
        (sealed(b"", version=2), "version 2, which needs a newer"),
        (sealed(b"", version=0), "corrupt"),
        (sealed(b"") + b"\0", "corrupt: its size"),
        (sealed(entry(b"a", 4, [0], b"")), "corrupt: .*unknown type"),
        (sealed(entry(b"a", 3, [0], b"") * 2), "corrupt: .*out of order"),
        (sealed(entry(b"a", 3, [], b"x")), "corrupt: .*not UTF-8 text"),
        (sealed(entry(b"a", 1, [2**16] * 4, b"")), "corrupt: .*past the end"),
        (sealed(entry(b"a", 1, [2**30, 2**30, 2**30, 0], b"")), "corrupt: .*shape"),
        (sealed(entry(b"\xff", 3, [0], b"")), "corrupt: .*name"),
    ],
)
def test_a_refusal_names_the_file_and_the_fault(parse, contents, message):
    with pytest.raises(ValueError, match=rf"test\.model: .*{message}"):
        parse(contents)


@pytest.mark.parametrize("text", ["80", "c0af", "e080af", "eda080", "f4908080", "e282", "c328"])
def test_malformed_utf8_is_corrupt(parse, text):
    with pytest.raises(ValueError, match="corrupt"):
        parse(sealed(entry(b"a", 3, [len(text) // 2], bytes.fromhex(text))))


def test_every_truncation_is_reported_as_one(parse):
    whole = to_bytes(CONTENTS)
    for size in range(1, len(whole)):
        with pytest.raises(ValueError, match="is truncated"):
            parse(whole[:size])


def test_an_oversized_file_is_refused(path):
    write_arrays(path, CONTENTS)
    os.truncate(path, 2**30 + 1)  # sparse
    with pytest.raises(ValueError, match="too large: the limit is 1 GiB"):
        read_arrays(path)


def test_any_changed_byte_is_noticed(parse):
    rng = np.random.default_rng(0)
    whole = to_bytes(CONTENTS)
    for position in range(len(whole)):
        changed = bytearray(whole)
        changed[position] ^= int(rng.integers(1, 256))
        with pytest.raises(ValueError, match="model file"):
            parse(changed)


def test_mutations_under_a_repaired_checksum_are_refused_or_read_exactly(parse):
    rng = np.random.default_rng(1)
    whole = to_bytes(CONTENTS)
    refusals = []
    for _ in range(2000):
        body = bytearray(whole[24:])
        for _ in range(rng.integers(1, 3)):
            start, removed = rng.integers(len(body)), rng.choice([0, 1, 1, 1, 4])
            body[start : start + removed] = rng.bytes(rng.choice([0, 1, 1, 1, 4]))
        try:
            arrays = parse(sealed(body))
        except ValueError as error:
            refusals.append(str(error))
        else:
            assert to_bytes(arrays) == sealed(body)
    assert 200 < len(refusals) < 1800
    assert all("is corrupt" in message for message in refusals)


def test_unreadable_paths(path):
    with pytest.raises(FileNotFoundError) as caught:
        read_arrays(path)
    assert caught.value.filename == str(path)
    with pytest.raises(IsADirectoryError):
        read_arrays(path.parent)
    with pytest.raises(FileNotFoundError, match="inner"):
        write_arrays(path / "inner", {})


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_arrays(path, CONTENTS)
    with pytest.raises(TypeError):
        write_arrays(path, {"a": None})
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        write_arrays(path, {"a": 1})
    assert path.read_bytes() == to_bytes(CONTENTS)
    assert os.listdir(path.parent) == [path.name]
