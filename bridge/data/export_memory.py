"""Where and how each character was last exported. The scene keeps it, since a library override cannot."""

from __future__ import annotations

import json
from typing import Any

from . import store


def _all(scene: Any) -> dict[str, dict[str, Any]]:
    return dict(json.loads(store.get(scene, "exports", "{}")))


def last_export(scene: Any, armature: Any) -> dict[str, Any]:
    """The operator's settings. They go by name, so a copy of a character never writes over the original's file."""
    return _all(scene).get(armature.name, {})


def remember_export(scene: Any, armature: Any, settings: dict[str, Any]) -> None:
    store.put(scene, exports=json.dumps(_all(scene) | {armature.name: settings}))
