"""The humanoid mapping as an armature stores it: bone names by role."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...core.humanoid.mapping.search import Match
from ...core.model.roles import ROLES
from ...core.model.scene import Node, Scene
from ...core.report import Report
from . import store
from .owners import Owner


def stored_mapping(data: Any) -> dict[str, str] | None:
    """Empty for a creature, and None if nobody has looked yet."""
    mapping: dict[str, str] | None = store.get(data, "mapping")
    if mapping and not all(name in data.bones for name in mapping.values()):
        renamed = {store.get(bone, "mapped_as"): bone.name for bone in data.bones}
        return {role: name if name in data.bones else renamed.get(name, name) for role, name in mapping.items()}
    return mapping


def doubtful_roles(data: Any) -> set[str]:
    return set(store.get(data, "doubtful", "").split())


def store_mapping(data: Any, bones: Mapping[str, str], doubtful: Iterable[str]) -> None:
    store.put(data, mapping=dict(bones), doubtful=" ".join(sorted(doubtful)) or None)
    for name in (name for name in bones.values() if name in data.bones):
        store.put(data.bones[name], mapped_as=name)  # to know it again if it is renamed


def store_match(match: Match, owners: Mapping[Node, Owner]) -> None:
    """Every other armature among the owners is marked as no humanoid."""
    for armature in {owner.obj for owner in owners.values() if owner.bone}:
        bones = {
            role.value: owners[node].bone.name for role, node in match.roles.items() if owners[node].obj == armature
        }
        store_mapping(armature.data, bones, match.doubtful & bones.keys())


def read_character(scene: Scene, owners: Mapping[Node, Owner], report: Report) -> None:
    """Gives a scene its armatures' mapping."""
    joints: dict[Any, dict[str, Node]] = {}
    for node, owner in owners.items():
        if owner.bone:
            joints.setdefault(owner.obj, {}).setdefault(owner.bone.name, node)
    stored = {armature: stored_mapping(armature.data) for armature in joints}
    for armature, mapping in stored.items():
        if mapping and joints[armature].keys() >= set(mapping.values()):
            scene.mapping = {role: joints[armature][mapping[role]] for role in ROLES if role in mapping}
            scene.has_bind = not store.get(armature.data, "rest_is_saved_pose")
            return
        if mapping:
            message = "The mapping names bones that are gone, so they were found afresh for"
            report.warn(message, [armature.name], code="mapping-outdated")
    scene.mapping = {} if all(mapping == {} for mapping in stored.values()) else None
    scene.has_bind = not any(store.get(armature.data, "rest_is_saved_pose") for armature in joints)
