"""What the panels of the 3D Viewport's True Pose tab share."""

import textwrap
from typing import Any

from ..operators.base import active_armature

_LETTER_WIDTH, _MARGINS = 6.2, 75  # pixels


def paragraph(context: Any, layout: Any, text: str, icon: str) -> None:
    letters = (context.region.width / context.preferences.system.ui_scale - _MARGINS) / _LETTER_WIDTH
    column = layout.column(align=True)
    column.scale_y = 0.8
    for i, line in enumerate(textwrap.wrap(text, max(int(letters), 12))):
        column.label(text=line, icon="BLANK1" if i else icon, translate=False)


class Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "True Pose"
    layout: Any


class ForArmature(Sidebar):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return active_armature(context) is not None
