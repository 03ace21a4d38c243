"""The command line's grammar, and the options that it spells."""

from __future__ import annotations

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..core.formats.gltf.drafts import DRAFTS
from ..core.options import OPTIONS, POSE_LETTERS, UNITS, UP_AXES, ExportOptions, ReadOptions
from ..core.recording.recorder import Thresholds


def _number(kind: Callable[[str], float], allows_zero: bool) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = kind(text)
        except ValueError:
            raise ArgumentTypeError(f"'{text}' is not a {'whole ' if kind is int else ''}number") from None
        if not math.isfinite(value) or value < 0 or (value == 0 and not allows_zero):
            raise ArgumentTypeError(f"must {'not be negative' if allows_zero else 'be positive'}, but is {text}")
        return value

    return parse


_POSITIVE, _NOT_NEGATIVE, _COUNT = _number(float, False), _number(float, True), _number(int, False)


def _unit(text: str) -> float:
    return UNITS.get(text.strip().lower()) or _POSITIVE(text)


def parse(argv: Sequence[str]) -> Namespace:
    """Exits with status 2 on wrong usage."""
    parser = ArgumentParser(prog="truepose", description="Characters to glTF, exactly as authored.", allow_abbrev=False)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *adders: Callable[[ArgumentParser], None]) -> ArgumentParser:
        own = commands.add_parser(name, help=summary, description=summary.capitalize() + ".", allow_abbrev=False)
        own.set_defaults(usage_error=own.error)
        for add in adders:
            add(own)
        return own

    convert = command(
        "convert", "convert FBX, USD, .blend and glTF files to glTF", _source, _character, _clips, _keys, _batch
    )
    convert.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="files or folders")
    convert.add_argument(
        "-o", "--output", required=True, type=Path, metavar="OUT", help="a folder, or one .glb or .gltf"
    )

    inspect = command("inspect", "describe an FBX, USD or glTF file", _source)
    inspect.add_argument("file", type=Path)
    inspect.add_argument("--json", action="store_true", help="print JSON")

    check = command("check", "check the character extensions and pose labels of glTF files")
    check.add_argument("files", nargs="+", type=Path, metavar="FILE", help="files or folders")

    normalize = command("normalize", "write a USD stage that states its axis and unit and stands upright", _source)
    normalize.add_argument("stage", type=Path)
    normalize.add_argument("-o", "--output", required=True, type=Path, metavar="OUT", help="a USD file")
    normalize.add_argument("--up", required=True, type=str.upper, choices=UP_AXES, help="the new up axis")
    normalize.add_argument("--meters-per-unit", type=_unit, metavar="N", help="the new unit (default: the stage's)")

    command("record", "record what a .blend does over its frames, and export that", _record, _keys)
    arguments = parser.parse_args(argv)
    if arguments.command == "convert" and "NONE" in (arguments.pose or []) and len(arguments.pose) > 1:
        convert.error("--pose none cannot be combined with other poses")
    return arguments


def _source(parser: ArgumentParser) -> None:
    add: Any = parser.add_argument_group("source").add_argument
    add("--source-up", type=str.upper, choices=UP_AXES, help="the true up axis, where the file lies about it")
    add("--source-unit", type=_unit, metavar="UNIT", help=f"the true unit: metres, or one of {', '.join(UNITS)}")
    add("--keep-references", action="store_true", help="do not correct USD references in other axes or units")
    add("--textures", type=Path, action="append", default=[], metavar="FOLDER", help="also look for textures in here")


def _character(parser: ArgumentParser) -> None:
    add: Any = parser.add_argument_group("character").add_argument
    add("--pose", nargs="+", type=str.upper, choices=(*POSE_LETTERS, "NONE"), metavar="T|A|I|none",
        help="reference poses to add to the rest pose (default: T, if there is none)")  # fmt: skip
    add("--stand", choices=OPTIONS["stand"].choices, default="saved", help="the pose that the nodes stand in")
    add("--bone-names", choices=OPTIONS["bone_names"].choices, default="source", help="humanoid: as in Godot's profile")
    add("--map", type=Path, metavar="FILE.json", help="bones for humanoid roles, over those that are found")
    add("--draft", choices=DRAFTS, help="of the character extensions (default: a glTF input's own, or the first)")
    add("--max-influences", type=_COUNT, metavar="N", help="limit the joints that move one vertex")
    add("--no-morph-normals", action="store_true", help="leave the normals of blend shapes out")
    add("--preview", type=Path, metavar="FILE.png", help="draw the reference poses from the front and the side")


def _clips(parser: ArgumentParser) -> None:
    add: Any = parser.add_argument_group("clips").add_argument
    add(
        "--clips",
        nargs="+",
        action="extend",
        type=Path,
        default=[],
        metavar="FILE",
        help="files or folders whose motion to add",
    )
    add("--clip-pose", type=Path, metavar="FILE", help="borrow the clips' reference pose from this file")
    add("--root-motion", choices=OPTIONS["root_motion"].choices, default="keep", help="what to do with ground travel")
    add("--plant-feet", action="store_true", help="keep a retargeted foot still while the source's is")
    add("--animations-only", action="store_true", help="write nodes and clips, but no meshes")
    add("--split-clips", action="store_true", help="as --animations-only, in a NAME@CLIP file for each clip")


def _keys(parser: ArgumentParser) -> None:
    add: Any = parser.add_argument_group("keys").add_argument
    add("--tolerance", type=_NOT_NEGATIVE, metavar="METRES",
        help="how far reduction may move any point; 0 keeps every key (default: 0.1 mm for each 1.8 m)")  # fmt: skip
    add("--keep-tracks", action="store_true", help="keep tracks that never move")
    add("--short-rotations", action="store_true", help="store rotations in 16 bits, within the same tolerance")
    parser.add_argument("--run-scripts", action="store_true", help="run the scripts and Python drivers inside a .blend")


def _batch(parser: ArgumentParser) -> None:
    add: Any = parser.add_argument_group("batch").add_argument
    add("--jobs", type=_COUNT, default=1, metavar="N", help="worker processes (default: 1)")
    add("--timeout", type=_POSITIVE, metavar="SECONDS", help="fail a file that takes longer")
    add("--max-memory", type=_POSITIVE, metavar="GB", help="fail a file whose worker needs more (Linux)")
    add("--skip-existing", action="store_true", help="skip files whose output is there already")
    add("--report", type=Path, metavar="FILE.json", help="write each file's result, warnings, corrections and time")


def _record(parser: ArgumentParser) -> None:
    parser.add_argument("scene", type=Path, help="a .blend file")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT", help="a folder, or a .glb or .gltf")
    parser.add_argument("--frames", nargs=2, type=int, metavar=("FIRST", "LAST"), help="default: the scene's range")
    parser.add_argument("--save", type=Path, metavar="FILE.tprec", help="also keep the recording, in a new file")
    for name, unit in (("position", "METRES"), ("rotation", "RADIANS"), ("scale", "FACTOR")):
        default = getattr(Thresholds, name)
        explanation = f"the smallest change of {name} that is recorded (default: {default})"
        parser.add_argument(f"--{name}-threshold", type=_NOT_NEGATIVE, default=default, metavar=unit, help=explanation)


def read_options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(
        source_up=arguments.source_up,
        source_unit=arguments.source_unit,
        keep_references=arguments.keep_references,
        texture_folders=tuple(arguments.textures),
    )


def key_options(arguments: Namespace, **others: Any) -> ExportOptions:
    return ExportOptions(
        tolerance=arguments.tolerance,
        keep_tracks=arguments.keep_tracks,
        short_rotations=arguments.short_rotations,
        **others,
    )


def export_options(arguments: Namespace, preview: Path | None) -> ExportOptions:
    return key_options(
        arguments,
        poses=None if arguments.pose in (None, ["NONE"]) else tuple(arguments.pose),
        write_poses=arguments.pose != ["NONE"],
        stand=arguments.stand,
        bone_names=arguments.bone_names,
        draft=arguments.draft,
        mapping_file=arguments.map,
        clip_files=tuple(arguments.clips),
        clip_pose=arguments.clip_pose,
        root_motion=arguments.root_motion,
        plant_feet=arguments.plant_feet,
        animations_only=arguments.animations_only or arguments.split_clips,
        split_clips=arguments.split_clips,
        max_influences=arguments.max_influences,
        morph_normals=not arguments.no_morph_normals,
        preview=preview,
    )
