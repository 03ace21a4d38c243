"""What to export of a Rigify rig: its deform bones, joined into one skeleton."""

from __future__ import annotations

from typing import Any

from .owners import parent_bone

_PREFIXES = ("ORG-", "MCH-", "DEF-")


def is_generated_rig(obj: Any) -> bool:
    return bool(obj.type == "ARMATURE" and "rig_id" in obj.data and any(bone.use_deform for bone in obj.data.bones))


def scaffolding(scene: Any) -> set[Any]:
    """The metarigs and bone shapes of a scene's rigs."""
    armatures = [obj for obj in scene.objects if obj.type == "ARMATURE"]
    shapes = {bone.custom_shape for obj in armatures for bone in obj.pose.bones if bone.custom_shape}
    if not any(map(is_generated_rig, armatures)):
        return {shape for shape in shapes if not shape.visible_get()}
    metarigs = {obj for obj in armatures if getattr(obj.data, "rigify_target_rig", None) and not obj.children}
    return shapes | metarigs | {obj for obj in scene.objects if obj.name.startswith("WGT-")}


def deform_parents(armature: Any) -> dict[str, str | None]:
    """The bones that are exported, each with its parent there. One that holds an object is kept too."""
    bones = armature.data.bones
    kept = {bone.name for bone in bones if bone.use_deform}
    kept |= {bone.name for child in armature.children if (bone := parent_bone(child))}
    parents: dict[str, str | None] = {}

    def lineage(name: str | None) -> list[str]:
        return [name, *lineage(parents.get(name))] if name else []

    for bone in bones:
        if bone.name in kept:
            # Rigify hangs each limb from an original bone, whose twin is the deform bone that is meant.
            options = (name for above in bone.parent_recursive for name in (above.name, _twin(above.name)))
            parents[bone.name] = next((n for n in options if n in kept and bone.name not in lineage(n)), None)
    tops = [lineage(name)[-1] for name in parents]
    root = max(tops, key=tops.count)
    return {name: parent or (root if name != root else None) for name, parent in parents.items()}


def _twin(name: str) -> str:
    return "DEF-" + (name[4:] if name.startswith(_PREFIXES) else name)
