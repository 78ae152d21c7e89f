"""Spoils a file at random, with some knowledge of what readers trip over."""

import hashlib
import io
import json
import re
import struct
import zipfile
import zlib

_NUMBERS = (
    "0", "-0", "-1", "1", "2", "1e-320", "1e-30", "1e30", "1e99", "1e308", "-1e308", "1e999", "nan",
    "inf", "-inf", "NaN", "Infinity", "65536", "2147483648", "99999999999", "9" * 30, "9" * 400,
    "9" * 5000, "0." + "0" * 400 + "1", "1,5", "1.234", "1,234", "1 000", "²", "٣", "1_0", "0x10",
    "", "-", ".", "1e", "00",
)  # fmt: skip
_WORDS = (
    "", " ", "NA", "#N/A", "total", "null", "true", '"', "'", "=1", "\0", "\r", "\n", "\ufeff", "é",
    "İ", "ß", "\u2028", "*", "..", "/", "\\", "%s", "{0}", "[", "(", "a" * 5000, " " * 2000 + "x",
    "29/02/2023", "31.12.", "Feb 30", "0000-00-00", "9999-12-31", "1 Jan 99999999999", "13/13/13",
    "date", "plot", "id", "kg", "g/0 m2", "t/ha", "0x0 m", "dry", "fresh", "EPSG:4978", "EPSG:5703",
    "EPSG:4326", "EPSG:2263", "+proj=merc +a=0", "&a", "*a", "!!binary", "list", "double",
)  # fmt: skip
_VALUES = (
    None, True, 0, -1, 1, 3, 10**9, 10**400, 1e-300, 1e300, -1e300, float("nan"), float("inf"), "",
    "x", "nan", "\ud800", [], [[]], [0], [None, None], ["a", "b", "c"], {}, {"a": {}},
)  # fmt: skip
_FIELDS = {
    "B": (0, 1, 127, 128, 255),
    "H": (0, 1, 255, 2**15, 2**16 - 1),
    "I": (0, 1, 2**16, 2**24, 2**31 - 1, 2**32 - 1),
    "Q": (0, 2**32, 2**63 - 1, 2**64 - 1),
    "f": (0, 1e-38, 3e38, float("nan"), float("inf")),
    "d": (0, -1, 1e-300, 1e300, float("nan"), float("inf")),
}
_NUMBER, _WORD = rb"-?\d+(\.\d+)?(e-?\d+)?", rb"[^\s,;<>\"=:]+"


def mutated(name, data, rng):
    if data.startswith(b"PK") and rng.random() < 0.7:
        return _inside_zip(data, rng)
    if name.endswith(".safetensors") and rng.random() < 0.7:
        return with_card(data, lambda card: _json_value(card, rng))
    if name.endswith("json") and rng.random() < 0.6:
        return json.dumps(_json_value(json.loads(data), rng)).encode()
    as_text = b"\0" not in data or (name.endswith((".ply", ".pcd")) and rng.random() < 0.6)
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        data = data and rng.choice(_OF_TEXT if as_text else _OF_BYTES)(data, rng)
    return with_true_checksums(data) if data.startswith(b"\x89PNG") else data


def with_card(model, change):
    """The model with another card, and the digest that makes that card look untouched."""
    end = 8 + int.from_bytes(model[:8], "little")
    header, weights = json.loads(model[8:end]), model[end:]

    def packed(header):
        text = json.dumps(header, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 8)
        return struct.pack("<Q", len(text)) + text + weights

    card = change(json.loads(header.pop("__metadata__")["card"]))
    if isinstance(card, dict):
        settings = json.dumps(card.get("settings"), sort_keys=True).encode()
        card["digest"] = hashlib.sha256(packed(header) + settings).hexdigest()
    return packed({"__metadata__": {"card": json.dumps(card)}} | header)


def with_true_checksums(png):
    png, place = bytearray(png), 8
    while (end := place + 8 + int.from_bytes(png[place : place + 4])) + 4 <= len(png):
        png[end : end + 4] = zlib.crc32(png[place + 4 : end]).to_bytes(4)
        place = end + 4
    return bytes(png)


def rezipped(data, change):
    """`change` is given each member's name and content."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), change(name, old.read(name)), zipfile.ZIP_DEFLATED)
    return out.getvalue()


def _inside_zip(data, rng):
    names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    chosen = rng.choice([name for name in names if re.search("heet|content|Str", name)] or names)
    return rezipped(data, lambda name, old: mutated(name, old, rng) if name == chosen else old)


def _json_value(value, rng):
    keys = [*value] if isinstance(value, dict) else range(len(value) if type(value) is list else 0)
    if not keys or rng.random() < 0.08:
        return rng.choice(_VALUES)
    key = "settings" if "settings" in keys and rng.random() < 0.8 else rng.choice(keys)
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = _json_value(value[key], rng)
    return value


def _place(data, rng):
    """Headers, at either end, get most of the blows."""
    near = rng.randrange(min(len(data), rng.choice((64, 400, 2000, len(data)))))
    return near if rng.random() < 0.8 else len(data) - 1 - near


def _replacing(pattern, choices=None, everywhere=False):
    def mutate(data, rng):
        if not (found := list(re.finditer(pattern, data))):
            return data
        old = rng.choice(found[: rng.choice((12, len(found)))])
        new = rng.choice(choices).encode() if choices else rng.choice(found)[0]
        if everywhere:
            return re.sub(pattern, lambda one: new if one[0] == old[0] else one[0], data)
        return data[: old.start()] + new + data[old.end() :]

    return mutate


def _lines(data, rng):
    lines = data.splitlines(keepends=True)
    one, other = rng.randrange(len(lines)), rng.randrange(len(lines))
    lines[one : one + 1] = rng.choice(([], [lines[one]] * 2, [lines[other]], [b"\n", lines[one]]))
    return b"".join(lines)


def _column(data, rng):
    """Gives one cell of every line but the first the same value."""
    new, before = rng.choice(_NUMBERS + _WORDS).encode(), rng.randrange(6)
    return re.sub(rb"(\n(?:[^,; \n]*[,; ]){%d})[^,; \n]*" % before, lambda m: m[1] + new, data)


def _cut(data, rng):
    return data[: _place(data, rng)]


def _byte(data, rng):
    at = _place(data, rng)
    return data[:at] + bytes([rng.choice((data[at] ^ 1 << rng.randrange(8), 0))]) + data[at + 1 :]


def _field(data, rng):
    at, kind = _place(data, rng), rng.choice([*_FIELDS])
    new = struct.pack(rng.choice("<<<>") + kind, rng.choice(_FIELDS[kind]))
    return data[:at] + new + data[at + len(new) :]


def _stretch(data, rng):
    at, length = _place(data, rng), rng.choice((1, 2, 8, 60))
    return data[:at] + data[at : at + length] * rng.choice((0, 0, 2, 50)) + data[at + length :]


def _insertion(data, rng):
    at = _place(data, rng)
    return data[:at] + rng.choice(_WORDS + tuple(",;\t|")).encode() + data[at:]


_OF_BYTES = _cut, _byte, _byte, _byte, _field, _field, _field, _field, _stretch
_OF_TEXT = (
    *[_replacing(_NUMBER, _NUMBERS)] * 4,
    _replacing(_NUMBER, _NUMBERS, everywhere=True),
    _replacing(_WORD, _WORDS),
    _replacing(_WORD, _WORDS, everywhere=True),
    _replacing(_WORD),
    *(_lines, _column, _cut, _byte, _stretch, _insertion),
)
