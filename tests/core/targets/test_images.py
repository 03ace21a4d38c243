import base64
import io
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image
from support.converting import converted
from support.example import png
from support.gltf import Gltf
from support.places import validate
from support.targets import noisy
from truepose.core.report import Report

CUT_OUT = np.dstack([noisy(64, 0), np.tile(np.repeat([0, 255], 32), (64, 1))]).astype(np.uint8)
PICTURES = {"solid": CUT_OUT, "leaf": CUT_OUT, "bumps": noisy(64, 25), "banner": noisy(64, 0)[:16]}


def painted(folder, **contents):
    """The images lie beside the file, in its buffer and in its text."""
    gltf, contents = Gltf(), {name: png(pixels) for name, pixels in PICTURES.items()} | contents
    attributes = {"POSITION": gltf.accessor(np.eye(3)), "TEXCOORD_0": gltf.accessor(np.eye(3)[:, :2])}
    (folder / "solid.png").write_bytes(contents["solid"])
    gltf.json["images"] = [{"name": name} for name in PICTURES]
    solid, leaf, bumps, banner = gltf.json["images"]
    solid["uri"], leaf["uri"] = "solid.png", "data:image/png;base64," + base64.b64encode(contents["leaf"]).decode()
    for image in (bumps, banner):
        content, views = contents[image["name"]], gltf.json["bufferViews"]
        views.append({"buffer": 0, "byteOffset": len(gltf.data), "byteLength": len(content)})
        gltf.data += content
        image.update(bufferView=len(views) - 1, mimeType="image/png")
    gltf.json["textures"] = [{"source": index} for index in range(4)]
    gltf.json["materials"] = [
        {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "normalTexture": {"index": 2}},
        {"pbrMetallicRoughness": {"baseColorTexture": {"index": 1}}, "alphaMode": "MASK"},
        {"emissiveTexture": {"index": 3}},
    ]
    gltf.json["meshes"] = [{"primitives": [{"attributes": attributes, "material": index} for index in range(3)]}]
    gltf.json["nodes"].append({"name": "Sign", "mesh": 0})
    return gltf.write(folder / "sign.gltf")


def images_of(viewer, folder):
    def content(image):
        if "bufferView" in image:
            return viewer.view(image["bufferView"])
        uri = image["uri"]
        return base64.b64decode(uri.split(",")[1]) if uri.startswith("data:") else (folder / unquote(uri)).read_bytes()

    return {image["name"]: Image.open(io.BytesIO(content(image))) for image in viewer.json["images"]}


def error(image, pixels):
    return np.sqrt(np.mean((np.asarray(image, float)[..., :3] - pixels[..., :3]) ** 2))


@pytest.mark.parametrize("name", ["out.glb", "out.gltf"])
def test_webp_keeps_used_alpha_and_the_detail_of_normals(tmp_path, name):
    viewer = converted(painted(tmp_path), name=name, image_format="webp")
    images = images_of(viewer, tmp_path)
    assert {image.format for image in images.values()} == {"WEBP"}
    assert images["solid"].mode == "RGB" and np.array_equal(np.asarray(images["leaf"])[..., 3], CUT_OUT[..., 3])
    assert all(error(images[name], pixels) < 3 for name, pixels in PICTURES.items())
    assert viewer.json["textures"] == [{"extensions": {"EXT_texture_webp": {"source": index}}} for index in range(4)]
    assert all(b"\x89PNG" not in buffer for buffer in viewer.buffers)
    assert np.array_equal(viewer.points()[:3], np.eye(3))
    validate(tmp_path / name)


def test_jpeg_leaves_an_image_whose_alpha_is_used(tmp_path):
    images = images_of(converted(painted(tmp_path), report := Report(), image_format="jpeg"), tmp_path)
    assert [image.format for image in images.values()] == ["JPEG", "PNG", "JPEG", "JPEG"]
    assert error(images["bumps"], PICTURES["bumps"]) < 3
    assert [(each["code"], each["subjects"]) for each in report.warning_details] == [("image-format-kept", ["leaf"])]


def test_webp_becomes_jpeg_with_no_extension_left(tmp_path):
    converted(painted(tmp_path, leaf=png(noisy(8, 0))), name="webp.glb", image_format="webp")
    viewer = converted(tmp_path / "webp.glb", image_format="jpeg")
    assert viewer.json["textures"] == [{"source": index} for index in range(4)] and "extensionsUsed" not in viewer.json
    validate(tmp_path / "out.glb")


def test_a_largest_size_keeps_format_and_proportions(tmp_path):
    images = images_of(converted(painted(tmp_path), max_texture_size=16), tmp_path)
    assert [(image.format, image.size) for image in images.values()] == [("PNG", (16, 16))] * 3 + [("PNG", (16, 4))]
    assert error(images["leaf"], noisy(16, 0)) < 2  # the colour under the clear half too


def test_what_the_web_implies_can_be_overridden(tmp_path):
    options = {"image_format": "keep", "mesh_compression": "none", "max_texture_size": 4096}
    wide = np.zeros((1, 3000, 3))
    viewer = converted(painted(tmp_path, banner=png(wide)), target="web", **options)
    assert "extensionsUsed" not in viewer.json and images_of(viewer, tmp_path)["banner"].size == (3000, 1)
    viewer = converted(tmp_path / "sign.gltf", target="web", mesh_compression="none")
    assert images_of(viewer, tmp_path)["banner"].size == (2048, 1)


def test_a_damaged_image_is_named_and_stays(tmp_path):
    damaged = png(noisy(8, 0))[:50]
    viewer = converted(painted(tmp_path, bumps=damaged), report := Report(), image_format="webp")
    assert viewer.view(viewer.json["images"][2]["bufferView"]) == damaged
    assert [(each["code"], each["subjects"]) for each in report.warning_details] == [("image-not-recoded", ["bumps"])]
