"""The table of targets. A row has the options that it implies, its steps in their order, and its writer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import TruePoseError
from ..loading.table import GLTF, either, output_format
from ..options import OPTIONS, ExportOptions
from ..recipes.recipe import Recipe


@dataclass(frozen=True)
class Target:
    """The steps, the writer and the implied options of one kind of output.

    Steps and the writer are named as "module:function" from the core, so that a row costs nothing until it is used. A
    step takes a `Conversion`. A writer takes a `Scene`, a path, `ExportOptions` and a `Report`, and gives the content
    of each file, the main one last.
    """

    steps: tuple[str, ...]
    writer: str
    defaults: Mapping[str, Any] = field(default_factory=dict)  # for options that the user has not stated
    fixed: Mapping[str, Any] = field(default_factory=dict)  # whatever the user has stated

    def settled(self, options: ExportOptions) -> ExportOptions:
        unstated = {name: value for name, value in self.defaults.items() if getattr(options, name) is None}
        return replace(options, **unstated, **self.fixed)


def _steps(module: str, names: str) -> tuple[str, ...]:
    return tuple(f"pipeline.{module}:{name}" for name in names.split())


_CHARACTER = (
    *_steps("assembly_steps", "read_pieces take_godot_materials decide_materials join_pieces drop_unseen_meshes"),
    *_steps("steps", "normalize map_bones"),
    *_steps("face_steps", "map_face"),
    *_steps("placing_steps", "put_on_floor"),
    *_steps("clip_steps", "make_clips"),
    *_steps("placing_steps", "turn_forward set_height"),
    *_steps("clip_steps", "examine_made_clips"),
    *_steps("shipping_steps", "add_footsteps"),
)
_ROOT_MOTION = _steps("clip_steps", "move_root_motion")
_POSES = _steps("steps", "rebind_skin add_poses stand drop_unwanted_poses")
_FINISH = (
    *_steps("face_steps", "name_shapes"),
    *_steps("deform_steps", "bake_deformation"),
    *_steps("steps", "name_bones examine_character draw_preview"),
    *_steps("clip_steps", "drop_unplayable_tracks"),
    *_steps("steps", "limit_skin_weights"),
    *_steps("shipping_steps", "merge_meshes"),
    *_steps("clip_steps", "reduce_keys list_clips split_off_libraries"),
    *_steps("expression_steps", "add_expressions"),
)
_POSED = (*_steps("placing_steps", "free_old_avatar"), *_CHARACTER, *_ROOT_MOTION, *_POSES)
_GLTF = Target((*_POSED, *_FINISH), "formats.gltf.writer:write_gltf")

# By the name that `--target` takes.
TARGETS = {
    "gltf": _GLTF,
    "web": replace(
        _GLTF,
        steps=(*_POSED, *_steps("shipping_steps", "choose_web_tolerance"), *_FINISH),
        defaults={
            "max_texture_size": 2048,  # every WebGL 2 device takes this, and one such texture fills 21 MB
            "image_format": "webp",
            "mesh_compression": "meshopt",
            "drop_unused": True,
            "max_influences": 4,  # three.js reads no more
        },
    ),
    "godot": Target(
        (
            *_steps("godot_steps", "treat_avatar_as_character"),
            *_CHARACTER,
            *_steps("godot_steps", "add_root_bone fit_profile rename warn_of_what_godot_ignores"),
            *_steps("steps", "rebind_skin"),
            *_steps("godot_steps", "add_poses_if_named stand_unless_humanoid drop_poses_unless_named"),
            *_FINISH,
        ),
        "godot.writer:write_for_godot",
        fixed={"mesh_compression": "none", "drop_unused": False},
    ),
}

# By the suffix of an output that has steps of its own. It takes only the defaults of the target that was named.
OUTPUTS = {
    ".vrm": Target(
        (
            *_steps("vrm_steps", "turn_avatar_back"),
            *_CHARACTER,
            *_ROOT_MOTION,
            *_steps("vrm_steps", "make_avatar"),
            *_steps("steps", "rebind_skin add_poses"),
            *_steps("vrm_steps", "keep_rest_pose"),
            *_steps("steps", "drop_unwanted_poses"),
            *_FINISH,
        ),
        "formats.gltf.vrm.write_avatar:write_vrm",
    ),
    ".vrma": Target(
        (
            *_CHARACTER,
            *_ROOT_MOTION,
            *_POSES,
            *_steps("steps", "draw_preview"),
            *_steps("vrm_steps", "normalize_skeleton"),
            *_steps("clip_steps", "reduce_keys list_clips"),
            *_steps("vrm_steps", "split_off_clips"),
        ),
        "formats.gltf.vrm.animation:write_vrma",
        # A player leaves a bone that a VRM animation does not key as the last one put it.
        fixed={"keep_tracks": True, "short_rotations": False},
    ),
}


def target_of(recipe: Recipe) -> Target:
    output_format(recipe.output)
    named, own = TARGETS[recipe.options.target], OUTPUTS.get(recipe.output.suffix.lower())
    if own and named.writer != _GLTF.writer:
        name = OPTIONS["target"].choices[recipe.options.target][0]
        raise TruePoseError(f"{recipe.output}: the output for {name} must be a {either(GLTF.suffixes)} file")
    return replace(own, defaults={**own.defaults, **named.defaults}) if own else named
