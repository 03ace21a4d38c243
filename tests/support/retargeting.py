"""A walk on one rig, and ways to put it on other characters."""

from functools import cache

from support import rigs
from support.characters import WALK_FRAMES, Character, walk
from support.converting import converted
from support.gltf import skinned

FRAMES = range(0, WALK_FRAMES + 1, 7)
SEGMENTS = [(side + a, side + b) for side in ("left", "right") for a, b in rigs.SEGMENTS]
WALKER = Character(rigs.mixamo(), seed=7)


@cache
def walk_content(turning=0, skinned=True):
    return WALKER.fbx({"Take 001": walk(turning)}, skinned, saved=walk()[22]).content(True)


def clip_file(folder, name="walk", **settings):
    (folder / f"{name}.fbx").write_bytes(walk_content(**settings))
    return folder / f"{name}.fbx"


def onto(character, folder, *clips, report=None, **options):
    source = skinned(character).write(folder / "hero.gltf")
    return converted(source, report, clip_files=clips or (clip_file(folder),), **options)


def places(result, character, frame, clip="walk"):
    found = result.places(clip, frame / 30)
    return {role: found[name] for role, name in character.roles.items()}
