"""The sets of real files, and their truths."""

import json

from .places import shared

SETS = {"transforms": 82, "chains": 18, "characters": 11, "clips": 7, "curves": 76, "fbx6": 36, "usd": 24, "gltf": 5}
HUMANOIDS = ["kaykit_knight", "kenney_medium", "ozz_arnaud", "ozz_skeleton", "quaternius_banana",
             "quaternius_male_casual", "quaternius_zombie", "rocketbox_female05", "rocketbox_male04"]  # fmt: skip


def truths(name, pattern="*"):
    for path in sorted(shared("cases", name).glob(f"{pattern}.truth.json")):
        stem = path.name.removesuffix(".truth.json")
        yield (
            next(file for file in path.parent.glob(f"{stem}.*") if file.suffix != ".json"),
            json.loads(path.read_text()),
        )
