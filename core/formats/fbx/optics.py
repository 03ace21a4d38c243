"""Reads cameras and lights."""

from __future__ import annotations

import math

import numpy as np

from ...errors import TruePoseError
from ...maths import quaternion, trs
from ...maths.arrays import X, Y
from ...maths.tolerances import FLOAT_NOISE, LARGEST_NUMBER
from ...model.optics import Camera, Light
from .document import Object

# FBX cameras look along +X and lights shine along -Y. These turn -Z onto those.
CAMERA_AXES = trs.to_matrix(trs.make(rotation=quaternion.from_axis_angle(Y, -math.pi / 2)))
LIGHT_AXES = trs.to_matrix(trs.make(rotation=quaternion.from_axis_angle(X, -math.pi / 2)))
_INCH = 25.4
_HORIZONTAL, _VERTICAL = 1, 2  # ApertureMode


def _number(source: Object, name: bytes, default: float = 0) -> float:
    value = source.number(name, default)
    if not abs(value) < LARGEST_NUMBER:
        raise TruePoseError(f"the {name.decode()} of '{source.name}' is not finite, or far too large")
    return value


def _size(source: Object, name: bytes, default: float) -> float:
    """Programs write zero for a size that they do not use."""
    value = _number(source, name, default)
    return value if value > 1 / LARGEST_NUMBER else default


def read_camera(source: Object, metres: float) -> Camera:
    sensor = _size(source, b"FilmWidth", 0.816) * _INCH, _size(source, b"FilmHeight", 0.612) * _INCH
    focal_length, mode = _size(source, b"FocalLength", 35), _number(source, b"ApertureMode", _VERTICAL)
    angle = _number(source, b"FieldOfView")
    if mode in (_HORIZONTAL, _VERTICAL) and FLOAT_NOISE < angle < 180:
        focal_length = sensor[mode == _VERTICAL] / 2 / math.tan(math.radians(angle) / 2)
    near = max(_number(source, b"NearPlane", 10) * metres, 1e-5)
    far = max(_number(source, b"FarPlane", 4000) * metres, 2 * near)
    width = _size(source, b"OrthoZoom", 1) if _number(source, b"CameraProjectionType") == 1 else None
    return Camera(focal_length, sensor, near, far, width)


def read_light(source: Object) -> Light:
    red, green, blue = np.clip(np.nan_to_num(source.vector(b"Color", 1)), 0, LARGEST_NUMBER).tolist()
    outer = _number(source, b"OuterAngle", _number(source, b"Cone angle", 45))
    light = Light(
        color=(red, green, blue),
        intensity=_number(source, b"Intensity", 100) / 100,
        outer_angle=math.radians(outer),
        inner_angle=math.radians(_number(source, b"InnerAngle", _number(source, b"HotSpot"))),
    )
    kind = _number(source, b"LightType")
    light.kind = "SUN" if kind == 1 else "SPOT" if kind == 2 else "AREA" if kind == 3 else "POINT"
    return light
