"""Reads cameras and lights."""

from __future__ import annotations

import math

import numpy as np

from ...maths import quaternion, trs
from ...maths.arrays import X, Y
from ...model.optics import Camera, Light
from .document import Object

# FBX cameras look along +X and lights shine along -Y. These turn -Z onto those.
CAMERA_AXES = trs.to_matrix(trs.make(rotation=quaternion.from_axis_angle(Y, -math.pi / 2)))
LIGHT_AXES = trs.to_matrix(trs.make(rotation=quaternion.from_axis_angle(X, -math.pi / 2)))
_INCH = 25.4
_HORIZONTAL, _VERTICAL = 1, 2  # ApertureMode


def read_camera(source: Object, metres: float) -> Camera:
    sensor = source.number(b"FilmWidth", 0.816) * _INCH, source.number(b"FilmHeight", 0.612) * _INCH
    focal_length, mode = source.number(b"FocalLength", 35), source.number(b"ApertureMode", _VERTICAL)
    angle = source.number(b"FieldOfView")
    if mode in (_HORIZONTAL, _VERTICAL) and 0 < angle < 180:
        focal_length = sensor[mode == _VERTICAL] / 2 / math.tan(math.radians(angle) / 2)
    near = max(source.number(b"NearPlane", 10) * metres, 1e-5)
    far = max(source.number(b"FarPlane", 4000) * metres, 2 * near)
    width = source.number(b"OrthoZoom", 1) if source.number(b"CameraProjectionType") == 1 else None
    return Camera(focal_length, sensor, near, far, width)


def read_light(source: Object) -> Light:
    red, green, blue = np.maximum(source.vector(b"Color", 1), 0).tolist()
    outer = source.number(b"OuterAngle", source.number(b"Cone angle", 45))
    light = Light(
        color=(red, green, blue),
        intensity=source.number(b"Intensity", 100) / 100,
        outer_angle=math.radians(outer),
        inner_angle=math.radians(source.number(b"InnerAngle", source.number(b"HotSpot"))),
    )
    kind = source.number(b"LightType")
    light.kind = "SUN" if kind == 1 else "SPOT" if kind == 2 else "AREA" if kind == 3 else "POINT"
    return light
