"""Reads blend shapes. Each in-between becomes a shape of its own."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...errors import TruePoseError
from ...maths.arrays import Array
from ...maths.tolerances import LARGEST_NUMBER
from ...model.mesh import Shape, in_between_weights
from ...model.scene import Node
from ...names import NamePool
from .document import Object
from .element import Element, decode


@dataclass
class ShapeChannel:
    """One slider, which passes through each of its shapes at that shape's full weight."""

    target: tuple[Object, bytes]  # the property that holds it, in percent
    percent: float
    full_weights: list[float]
    shapes: list[str]
    node: Node = field(default_factory=lambda: Node(""))

    def shape_weights(self, percents: Array) -> Array:
        return in_between_weights(self.full_weights, percents)


def read_shapes(geometry: Object, is_from_blender: bool) -> tuple[list[Shape], list[ShapeChannel]]:
    shapes: list[Shape] = []
    channels: list[ShapeChannel] = []
    names = NamePool()

    def add(name: str, target: tuple[Object, bytes], elements: list[Element], full_weights: list[float]) -> None:
        last = len(elements) - 1
        taken = [names.take(name if i == last else f"{name}_{full_weights[i]:g}") for i in range(len(elements))]
        percent = target[0].number(target[1], target[0].element.get(b"DeformPercent", 0))
        if not all(abs(number) < LARGEST_NUMBER for number in (percent, *full_weights)):
            raise TruePoseError(f"the weight of the blend shape '{name}' is not finite, or far too large")
        channel = ShapeChannel(target, percent, full_weights, taken)
        channels.append(channel)
        weights = channel.shape_weights(np.array([channel.percent]))[0]
        shapes.extend(_shape(*shape) for shape in zip(taken, elements, weights.tolist(), strict=True))

    deformers = geometry.connected(b"Deformer", b"BlendShape")
    for element in [] if deformers else geometry.element.all(b"Shape"):  # FBX 6, and 7.0 and 7.1
        add(decode(element.values[0]), (geometry, element.values[0]), [element], [100])
    for deformer in deformers:
        for source in deformer.connected(b"Deformer", b"BlendShapeChannel"):
            targets = source.connected(b"Geometry", b"Shape")
            if not targets:
                continue
            stated = source.element.array(b"FullWeights").tolist()
            evenly = [100 * (i + 1) / len(targets) for i in range(len(targets))]
            fits = len(stated) == len(targets) and all(stated) and not is_from_blender
            full_weights = stated if fits else evenly
            name = source.name.removeprefix(f"{deformer.name}.") or targets[-1].name or "Shape"
            add(name, (source, b"DeformPercent"), [target.element for target in targets], full_weights)
            if is_from_blender and len(stated) == len(shapes[-1].offsets):  # there, a weight for each vertex
                shapes[-1].offsets *= np.array(stated).reshape(-1, 1) / 100
    return shapes, channels


def _shape(name: str, element: Element, weight: float) -> Shape:
    vertices, offsets = element.array(b"Indexes", np.int32), element.array(b"Vertices", np.float32)
    if len(offsets) != 3 * len(vertices):
        raise TruePoseError(f"the blend shape '{name}' has {len(vertices)} indices but {len(offsets) / 3:g} offsets")
    return Shape(name, vertices, offsets.reshape(-1, 3), weight)
