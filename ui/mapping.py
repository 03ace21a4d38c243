"""The Humanoid panel: which bone plays each role."""

from typing import Any

import bpy

from ..bridge.data.mapping import doubtful_roles, stored_mapping
from ..core.model.roles import REQUIRED, BodyPart, Role
from ..operators.base import active_armature, form
from .properties import role_title
from .sidebar import ForArmature, paragraph


def _role_groups() -> dict[str, list[Role]]:
    """The roles under each heading of the humanoid panel. The eyes are listed with the head."""
    groups: dict[str, list[Role]] = {}
    for role in Role:
        side = f"{role.side.title()} " if role.side and role.body_part is not BodyPart.HEAD else ""
        groups.setdefault(side + role.body_part, []).append(role)
    return groups


class TRUEPOSE_PT_humanoid(ForArmature, bpy.types.Panel):
    bl_label = "Humanoid"

    def draw(self, context: Any) -> None:
        data = active_armature(context).data
        row = self.layout.row(align=True)
        row.operator("truepose.find_bones", icon="VIEWZOOM")
        row.operator("truepose.load_mapping", text="", icon="FILE_FOLDER")
        row.operator("truepose.save_mapping", text="", icon="FILE_TICK")
        mapping, doubtful = stored_mapping(data), doubtful_roles(data)
        missing = {role for role, bone in (mapping or {}).items() if bone not in data.bones}
        if mapping:
            missing |= set(REQUIRED) - mapping.keys()
        else:
            paragraph(context, self.layout, "Not mapped yet" if mapping is None else "Not a humanoid", "INFO")
        for part, roles in _role_groups().items():
            header, body = self.layout.panel(f"TRUEPOSE_{part.replace(' ', '_')}", default_closed=True)
            mapped = sum(role in (mapping or {}) for role in roles)
            header.label(text=f"{part}  {mapped}/{len(roles)}")
            if flagged := [
                icon for icon, group in (("ERROR", missing), ("QUESTION", doubtful)) if group.intersection(roles)
            ]:
                header.label(text="Missing" if flagged[0] == "ERROR" else "Doubtful", icon=flagged[0])
            for role in roles if body else []:
                row = form(body.row())
                row.alert = role in missing
                title = role_title(role if role.body_part is BodyPart.HEAD else role.removeprefix(role.side or ""))
                icon = "ERROR" if role in missing else "QUESTION" if role in doubtful else "BONE_DATA"
                row.prop_search(data.truepose_bones, role, data, "bones", text=title, icon=icon)


CLASSES = (TRUEPOSE_PT_humanoid,)
