"""Keeps what a VRM avatar says of its meshes and materials true."""

from __future__ import annotations

from ..document import Document
from ..vrm.avatar import AVATAR, OLD_AVATAR, PLAIN_SHADER, named_expressions


def patch_avatar(document: Document, emptied: set[int]) -> None:
    """`emptied` has the nodes that have lost their mesh."""
    avatar, old = document.extension(AVATAR) or {}, document.extension(OLD_AVATAR) or {}
    drawn = {spec.get("mesh") for spec in document.json.get("nodes", [])}
    by_node = [(each, "morphTargetBinds") for each in named_expressions(avatar).values()]
    for holder, key in (*by_node, (avatar.get("firstPerson", {}), "meshAnnotations")):
        if emptied and key in holder:
            holder[key] = [entry for entry in holder[key] if entry.get("node") not in emptied]
            if not holder[key]:
                del holder[key]
    by_mesh = [(group, "binds") for group in old.get("blendShapeMaster", {}).get("blendShapeGroups", [])]
    for holder, key in (*by_mesh, (old.get("firstPerson", {}), "meshAnnotations")):
        if emptied and key in holder:
            holder[key] = [entry for entry in holder[key] if entry.get("mesh") in drawn]
    if stated := old.get("materialProperties"):  # VRM 0.x has an entry for each material, in their order
        for material in document.json.get("materials", [])[len(stated) :]:
            stated.append({"name": material.get("name", ""), "shader": PLAIN_SHADER})
