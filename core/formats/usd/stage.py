"""Opens a stage, and settles which way is up and how long a unit is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pxr import Pcp, Sdf, Tf, Usd, UsdGeom, UsdUtils

from ... import limits
from ...errors import TruePoseError, parsing
from ...files import require_file
from ...maths.arrays import Array
from ...options import ReadOptions
from ...report import Report
from ...rig.axes import require_unit, turn_to_y_up

FALLBACK_UNIT = 0.01
EVERY_PRIM = Usd.TraverseInstanceProxies()


class Convention(NamedTuple):
    up: str
    unit: float  # metres

    def checked(self) -> Convention:
        turn_to_y_up(self.up)
        require_unit(self.unit)
        return self


def matrix(value: Any) -> Array:
    """One of OpenUSD's matrices, or an array of them, for column vectors."""
    return np.swapaxes(np.array(value, float), -1, -2)


@contextmanager
def reading_stage(path: Path) -> Iterator[None]:
    """OpenUSD's errors become ours, and it prints nothing."""
    silencer = UsdUtils.CoalescingDiagnosticDelegate()
    with parsing(path):
        try:
            yield
        except Tf.ErrorException as error:
            first = error.args[0]
            raise TruePoseError(f"OpenUSD cannot read it: {getattr(first, 'commentary', first)}".strip()) from error
        finally:
            del silencer


def open_layer(path: Path) -> Any:
    require_file(path)
    name = str(path.absolute())
    if cached := Sdf.Layer.Find(name):
        cached.Reload()
    layer = Sdf.Layer.FindOrOpen(name)
    if layer is None:
        raise TruePoseError("this is not a USD file")
    return layer


def compose(layer: Any) -> Any:
    """With a session layer of its own, so that nothing authored there reaches a file."""
    stage = Usd.Stage.Open(layer, Sdf.Layer.CreateAnonymous())
    limits.require(
        _count_prims(stage.GetPseudoRoot(), {}), limits.PRIMS, "the number of prims, with instances expanded,"
    )
    prims = [stage.GetPseudoRoot(), *stage.Traverse(EVERY_PRIM)]
    errors = [error for prim in prims for error in prim.GetPrimIndex().localErrors]
    errors += stage.GetPseudoRoot().GetPrimIndex().rootNode.layerStack.localErrors
    for error in errors:
        detail = " ".join(re.sub(r",?@anon:[^@]*@", "", str(error)).split())
        if isinstance(error, (Pcp.ErrorArcCycle, Pcp.ErrorSublayerCycle)):
            raise TruePoseError(f"a reference is circular: {detail}")
        if isinstance(error, (Pcp.ErrorInvalidAssetPath, Pcp.ErrorInvalidSublayerPath, Pcp.ErrorUnresolvedPrimPath)):
            raise TruePoseError(f"a reference is missing: {detail}")
    return stage


def _count_prims(top: Any, prototypes: dict[Any, int]) -> int:
    """Each prototype is counted once, so instances within instances take no time."""
    count = 0
    for prim in Usd.PrimRange(top):
        if (prototype := prim.GetPrototype()) and prototype not in prototypes:
            prototypes[prototype] = _count_prims(prototype, prototypes) - 1
        count += 1 + prototypes.get(prototype, 0)
    return count


def stated(layer: Any, key: str) -> Any:
    return layer.pseudoRoot.GetInfo(key) if layer.pseudoRoot.HasInfo(key) else None


@cache
def _site_up_axis() -> tuple[str, str]:
    """The site's fallback, and what was wrong with it. OpenUSD complains only the first time that it is asked."""
    try:
        return str(UsdGeom.GetFallbackUpAxis()), ""
    except Tf.ErrorException as error:
        return "Y", " ".join(error.args[0].commentary.split())


def convention_of(layer: Any, options: ReadOptions, report: Report) -> Convention:
    up = options.source_up or stated(layer, "upAxis")
    unit = stated(layer, "metersPerUnit") if options.source_unit is None else options.source_unit
    if up is None:
        up, conflict = _site_up_axis()
        if conflict:
            report.warn(
                f"The sites' plugInfo.json files are in conflict over the fallback up axis: {conflict}",
                code="site-up-axis",
            )
        report.warn(f"The stage states no upAxis, so the fallback, {up}, was used", code="no-up-axis")
    if unit is None:
        unit = FALLBACK_UNIT
        report.warn(f"The stage states no metersPerUnit, so the fallback, {unit}, was used", code="no-unit")
    return Convention(str(up), float(unit)).checked()
