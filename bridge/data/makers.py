"""Notes which character an action was made for, since Blender forgets that once the action is put aside."""

from __future__ import annotations

from typing import Any
from uuid import uuid4

import bpy

from . import store
from .actions import Binding
from .identity import mark_all, mark_of, originals


def _characters() -> list[Any]:
    """Armatures and shape keys. Their actions fit every other of the same rig."""
    return [*(obj for obj in bpy.data.objects if obj.type == "ARMATURE" and obj.users), *bpy.data.shape_keys]


def note_maker(user: Any, bindings: list[Binding]) -> None:
    """The first to play an action keeps it. A copy of the action has another name, and starts afresh."""
    mark_all((each for each in _characters() if not each.library), lambda _: uuid4().hex)  # unique across files too
    for action in (binding.action for binding in bindings if not binding.action.library):
        field = _field(user.id_type)
        if store.get(action, field, {}).get("name") != action.name:
            store.put(action, **{field: {"mark": mark_of(user), "name": action.name}})


def _field(id_type: str) -> str:
    return "made_for_shapes" if id_type == "KEY" else "made_for"


def maker_of(action: Any, id_type: str) -> Any:
    """The armature or the shape keys, unless that is unknown or they have been deleted."""
    mark = store.get(action, _field(id_type), {}).get("mark")
    return originals(_characters()).get(mark) if mark else None
