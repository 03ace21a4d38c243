"""Everything that the add-on adds to Blender, and takes away again."""

from __future__ import annotations

from typing import Any

import bpy

from .bridge.record.session import abandon_live
from .operators import clips, export_file, import_file, mapping, poses, recording
from .ui import menus, panels, properties

_MODULES = (properties, import_file, export_file, poses, mapping, clips, recording, panels)
_CLASSES: list[Any] = [kind for module in _MODULES for kind in module.CLASSES]
_commands: list[Any] = []


def _command(argv: list[str]) -> int:
    from .cli.main import main

    return main(argv)


def register() -> None:
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    properties.attach()
    menus.attach()
    _commands.append(bpy.utils.register_cli_command("truepose", _command))  # type: ignore[func-returns-value]


def unregister() -> None:
    abandon_live()
    bpy.utils.unregister_cli_command(_commands.pop())
    menus.detach()
    properties.detach()
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
