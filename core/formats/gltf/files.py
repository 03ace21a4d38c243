"""Loads and saves .glb and .gltf files."""

from __future__ import annotations

import base64
import json
import math
import operator
import os
import struct
import unicodedata
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ... import limits
from ...errors import TruePoseError, naming, parsing
from ...files import BUFFER_SUFFIXES, Content, read_bytes, safe_stem
from ...materials.folders import OUTPUT_FOLDER_ENDING
from ...materials.search import ImageFinder, image_suffix
from ...names import NamePool
from ...options import ReadOptions
from ...report import Advice, Report
from .document import MESHOPT, Document, Json

MIME_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".webp": "image/webp", ".ktx2": "image/ktx2",
              ".avif": "image/avif", ".dds": "image/vnd-ms.dds"}  # fmt: skip
_LARGEST_GLB = 2**32 - 64  # its length has 32 bits, and counts the headers
_WHOLE_NUMBERS = frozenset(
    [
        "animation",
        "attributes",
        "buffer",
        "bufferView",
        "byteLength",
        "byteOffset",
        "byteStride",
        "camera",
        "children",
        "componentType",
        "count",
        "index",
        "indices",
        "input",
        "inverseBindMatrices",
        "joint",
        "joints",
        "light",
        "material",
        "mesh",
        "mode",
        "node",
        "nodes",
        "output",
        "rootNode",
        "sampler",
        "scene",
        "skeletalRigMappings",
        "skeleton",
        "skin",
        "source",
        "target",
        "targets",
        "texCoord",
    ]
)


def load(path: Path, report: Report, options: ReadOptions | None = None) -> Document:
    with parsing(path):
        text, binary = _chunks(read_bytes(path))
        try:
            root = json.loads(text, parse_float=_finite, parse_constant=_finite, object_hook=_with_whole_indices)
        except ValueError as error:
            place = f": its JSON breaks off at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise TruePoseError(f"this is not a glTF file, or it is cut short{place}") from error
        if not isinstance(root, dict) or not isinstance(root.get("asset"), dict):
            raise TruePoseError("this is not a glTF file: it has no 'asset'")
        if not str(root["asset"].get("version")).startswith("2."):
            raise TruePoseError(f"glTF version {root['asset'].get('version')} is not supported, only 2.0")
        limits.require(len(root.get("nodes", [])), limits.NODES, "the number of nodes")
        document = Document(root, [_buffer(path, i, spec, binary) for i, spec in enumerate(root.get("buffers", []))])
        uris = [spec.get("uri", "data:") for spec in root.get("buffers", [])]
        document.files = [path.parent / unquote(uri) for uri in uris if not uri.startswith("data:")]
        for i, view in enumerate(root.get("bufferViews", [])):
            size = document.item("buffers", view["buffer"])["byteLength"]
            if not 0 <= operator.index(view.get("byteOffset", 0)) <= size - operator.index(view["byteLength"]):
                raise TruePoseError(f"bufferViews[{i}] needs more bytes than its buffer has: the buffer is too short")
        _load_images(document, ImageFinder(path, options or ReadOptions(), report), report)
        return document


def json_of(content: Content) -> Json:
    """Of a .glb or a .gltf that was written here."""
    root: Json = json.loads(_chunks(content if isinstance(content, bytes) else b"".join(content))[0])
    return root


def _with_whole_indices(item: Json) -> Json:
    """JSON does not tell 1.0 from 1, so an index may be written either way."""
    for key in _WHOLE_NUMBERS.intersection(item):
        item[key] = _whole(item[key])
    return item


def _whole(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, list):
        return [part if isinstance(part, dict) and "POSITION" not in part else _whole(part) for part in value]
    return {key: _whole(part) for key, part in value.items()} if isinstance(value, dict) else value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise TruePoseError(f"the file is damaged: {text} is not a finite number")
    return number


def _chunks(data: bytes) -> tuple[bytes, bytes]:
    if data[:4] != b"glTF":
        return data, b""
    if len(data) < 20 or struct.unpack_from("<I", data, 8)[0] > len(data):
        raise TruePoseError("the file is cut short")
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    return data[20:end].rstrip(b"\0"), data[end + 8 :] if data[end + 4 : end + 8] == b"BIN\0" else b""


def _buffer(path: Path, index: int, spec: Json, binary: bytes) -> bytearray | None:
    uri = spec.get("uri")
    if uri is None and any(name in spec.get("extensions", {}) for name in MESHOPT):
        return None
    if uri is None:
        content = binary if index == 0 else b""
    elif uri.startswith("data:"):
        content = base64.b64decode(uri.partition(",")[2])
    else:
        # A buffer is copied into the output unseen, so a file may not name just any file as one.
        beside = Path(os.path.abspath(path.parent / unquote(uri).replace("\\", "/")))
        is_buffer = beside.suffix.lower() in BUFFER_SUFFIXES
        if not is_buffer or not beside.resolve().is_relative_to(path.parent.resolve()):
            raise TruePoseError(f"the buffer '{uri}' is not a .bin file in this file's folder, and is not read")
        if not beside.is_file():
            raise TruePoseError(f"the buffer '{uri}' is missing")
        with naming(path.parent / unquote(uri)):
            content = read_bytes(beside)
    if not 0 <= spec["byteLength"] <= len(content):
        raise TruePoseError(f"buffers[{index}] is too short: it has {len(content)} of {spec['byteLength']} bytes")
    return bytearray(content[: spec["byteLength"]])


def _load_images(document: Document, finder: ImageFinder, report: Report) -> None:
    for index, image in enumerate(document.json.get("images", [])):
        uri = image.get("uri", "data:")
        if uri.startswith("data:"):
            continue
        found = finder.locate([unquote(uri)])
        content = read_bytes(found) if found else b""
        if image_suffix(content) in MIME_TYPES:
            document.images[index] = content
            document.files += [found] if found else []
        else:
            advice = Advice("Point at their folder with {}", "texture_folders")
            message = "These textures were not found, or are not images that glTF can hold"
            report.warn(message, [unquote(uri)], code="texture-missing", advice=advice)


def encode(document: Document, path: Path) -> dict[Path, Content]:
    """The content of `path` and of what lies beside it, with `path` last. The document is used up."""
    root, files = document.json, dict[Path, Content]()
    is_binary, names = path.suffix.lower() != ".gltf", NamePool()
    for index, content in document.images.items():
        image, suffix = root["images"][index], image_suffix(content) or ""
        written = safe_stem(Path(unquote(image.pop("uri"))).stem)
        if is_binary:
            image.update(bufferView=document.add_view(content), mimeType=MIME_TYPES[suffix])
        else:
            name = f"{path.stem}{OUTPUT_FOLDER_ENDING}/{_distinct(written, names)}{suffix}"
            image["uri"], files[path.parent / name] = quote(name), content
    _merge_buffers(document)
    binary = bytearray()
    for index, (spec, buffer) in enumerate(zip(root.get("buffers", []), document.buffers, strict=True)):
        if buffer is None:
            continue
        spec["byteLength"] = len(buffer)
        spec.pop("uri", None)
        if not is_binary:
            name = f"{path.stem}{f'_{index}' if index else ''}.bin"
            spec["uri"], files[path.with_name(name)] = quote(name), [buffer]
        elif index == 0:
            binary = buffer
        else:
            spec["uri"] = "data:application/octet-stream;base64," + base64.b64encode(buffer).decode()
    layout: Json = {"separators": (",", ":")} if is_binary else {"indent": 1}
    text = json.dumps(root, allow_nan=False, check_circular=False, **layout).encode()
    return files | {path: _glb(text, binary) if is_binary else text}


def _distinct(stem: str, names: NamePool) -> str:
    """Also on a file system that ignores case, or how an accent is spelled."""
    folded = unicodedata.normalize("NFD", stem.upper().casefold())
    return stem + names.take(folded).removeprefix(folded)


def _merge_buffers(document: Document) -> None:
    """All that hold data go into the first. Those that a decompressor fills stay as they are."""
    filled = [index for index, buffer in enumerate(document.buffers) if buffer is not None]
    if len(filled) < 2:
        return
    merged, offsets = bytearray(), {}
    for index in filled:
        merged += bytes(-len(merged) % 4)
        offsets[index] = len(merged)
        merged += document.buffers[index] or b""
    kept = [filled[0], *(index for index in range(len(document.buffers)) if index not in offsets)]
    for view in document.json.get("bufferViews", []):
        for user in (view, *(view["extensions"][name] for name in MESHOPT if name in view.get("extensions", {}))):
            user["byteOffset"] = user.get("byteOffset", 0) + offsets.get(user["buffer"], 0)
            user["buffer"] = 0 if user["buffer"] in offsets else kept.index(user["buffer"])
    document.json["buffers"] = [document.json["buffers"][index] for index in kept]
    document.buffers = [merged, *[None] * (len(kept) - 1)]


def _glb(text: bytes, binary: bytearray) -> Content:
    limits.require(len(text) + len(binary), _LARGEST_GLB, "the size of the .glb in bytes")
    pieces: list[bytes | bytearray] = []
    for content, kind, filler in ((text, b"JSON", b" "), (binary, b"BIN\0", b"\0")):
        if content:
            padding = filler * (-len(content) % 4)
            pieces += [struct.pack("<I", len(content) + len(padding)) + kind, content, padding]
    return [b"glTF" + struct.pack("<II", 2, 12 + sum(map(len, pieces))), *pieces]
