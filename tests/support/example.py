"""Makes the files in examples/. Run it from tests/: python -m support.example"""

import struct
import zlib

import numpy as np

from .bvh import bvh_file
from .characters import A_POSE, Character, walk
from .fbx import Fbx
from .maths import turn
from .places import EXAMPLE
from .rigs import plain, smpl


def png(pixels):
    pixels = np.asarray(pixels, np.uint8)
    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2 if pixels.shape[2] == 3 else 6, 0, 0, 0)
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )


def robot():
    """Z up, in centimetres, with pre-rotations, resting in an A-pose."""
    limbs = "{}Shoulder {}Arm {}ForeArm {}Hand {}UpLeg {}Leg {}Foot {}Toes"
    rig = plain("Hips Spine Chest - Neck Head", limbs, "{}{name}{i}", legs=0.8)
    rig.ends("head", "leftToes", "rightToes")
    return Character(rig, seed=1, rest=A_POSE, place=turn((90, 0, 0)), scale=100)


def wave():
    raised = np.minimum(np.arange(31) / 8, 1)
    arms = [
        {"rightUpperArm": (-90 * up, 0, 45 - 60 * up), "rightLowerArm": (0, 20 + up * (50 + 25 * np.sin(i * 0.6)), 0)}
        for i, up in enumerate(raised)
    ]
    return [A_POSE | arm for arm in arms]


def main():
    character, plate = robot(), np.full((32, 32, 3), (235, 130, 40))
    plate[:3] = plate[-3:] = plate[:, :3] = plate[:, -3:] = (50, 55, 65)
    fbx = character.fbx({"Wave": wave()}, fbx=Fbx("Z", 1))
    fbx.texture(fbx.add("Material", "Plate", to=character.body), "DiffuseColor", "robot.png")
    fbx.write(EXAMPLE)
    EXAMPLE.with_suffix(".png").write_bytes(png(plate))
    Character(smpl()).fbx({"Take 001": walk()}, skinned=False, saved=walk()[7]).write(
        EXAMPLE.parent / "clips" / "walk.fbx"
    )
    bvh_file(EXAMPLE.parent / "mocap" / "stroll.bvh", Character(smpl()), walk(45)[::2], fps=15)
    (EXAMPLE.parent / "crate.usda").write_text(
        '#usda 1.0\n(\n    defaultPrim = "Crate"\n    upAxis = "Z"\n    metersPerUnit = 0.01\n)\n\n'
        'def Xform "Crate"\n{\n    def Cube "Box"\n    {\n        double size = 50\n'
        "        double3 xformOp:translate = (0, 0, 25)\n"
        '        uniform token[] xformOpOrder = ["xformOp:translate"]\n    }\n}\n'
    )


if __name__ == "__main__":
    main()
