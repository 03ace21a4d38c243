"""Makes Blender materials, wired as Blender's glTF exporter understands them."""

from __future__ import annotations

from typing import Any

import bpy

from ...core.model.material import Image, Material, Slot, Texture
from ..data import store

_INPUTS: dict[Slot, str] = {
    "base_color": "Base Color",
    "alpha": "Alpha",
    "metallic": "Metallic",
    "roughness": "Roughness",
    "specular": "Specular IOR Level",
    "emission": "Emission Color",
}
_GLTF_GROUP = "glTF Material Output"
_DEPTHS_WITH_ALPHA = (16, 32, 64, 128)
_COLUMN, _ROW = 300, 320


class MaterialBuilder:
    def __init__(self) -> None:
        self._materials: dict[Material, Any] = {}
        self._images: dict[tuple[Image, bool], Any] = {}

    def get(self, material: Material | None) -> Any:
        if material and material not in self._materials:
            self._materials[material] = self._build(material)
        return self._materials[material] if material else None

    def _build(self, source: Material) -> Any:
        material: Any = bpy.data.materials.new(source.name)
        if bpy.app.version < (5, 0):
            material.use_nodes = True
        material.diffuse_color = (*source.base_color, source.alpha)
        material.metallic, material.roughness = source.metallic, source.roughness
        store.copy_properties(material, source.properties)
        tree = material.node_tree
        shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
        for slot, name in _INPUTS.items():
            value = getattr(source, slot)
            shader.inputs[name].default_value = (*value, 1) if isinstance(value, tuple) else value
        glows = any(source.emission) or "emission" in source.textures
        shader.inputs["Emission Strength"].default_value = source.emission_strength if glows else 0
        for row, (slot, texture) in enumerate(source.textures.items()):
            wiring = _Wiring(tree, shader.location.y - row * _ROW)
            is_color = slot in ("base_color", "emission") or (slot == "alpha" and texture.channel == "a")
            output = wiring.texture(texture, self._image(texture.image, is_color))
            wiring.plug(output, slot, source, shader)
        return material

    def _image(self, source: Image, is_color: bool) -> Any:
        if (source, is_color) not in self._images:
            image: Any = bpy.data.images.new(source.name, 1, 1)
            if source.content:
                image.pack(data=source.content, data_len=len(source.content))
            image.filepath_raw = f"//{source.name}" if source.content or source.is_missing else source.path
            image.source = "FILE"
            if not is_color:
                image.colorspace_settings.is_data = True
            self._images[source, is_color] = image
        return self._images[source, is_color]


class _Wiring:
    """One row of nodes, from UVs on the left to the shader on the right."""

    def __init__(self, tree: Any, height: float) -> None:
        self._tree, self._height = tree, height

    def _node(self, kind: str, column: float, inputs: dict[Any, Any], **settings: Any) -> Any:
        node = self._tree.nodes.new(f"ShaderNode{kind}")
        node.location = -column * _COLUMN, self._height
        for name, value in settings.items():
            setattr(node, name, value)
        for key, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                self._tree.links.new(value, node.inputs[key])
            elif value is not None:
                node.inputs[key].default_value = value
        return node

    def texture(self, texture: Texture, image: Any) -> Any:
        is_moved = (texture.offset, texture.rotation, texture.scale) != ((0, 0), 0, (1, 1))
        uvs = self._node("UVMap", 5, {}, uv_map=texture.uv_set).outputs[0] if texture.uv_set or is_moved else None
        if is_moved:
            placement = {
                "Location": (*texture.offset, 0),
                "Rotation": (0, 0, texture.rotation),
                "Scale": (*texture.scale, 1),
            }
            uvs = self._node("Mapping", 4, {"Vector": uvs, **placement}).outputs[0]
        node = self._node(
            "TexImage", 3, {"Vector": uvs}, image=image, extension="REPEAT" if texture.repeats else "EXTEND"
        )
        output = node.outputs["Color"]
        if texture.channel == "a" and (texture.image.is_missing or image.depth in _DEPTHS_WITH_ALPHA):
            output = node.outputs["Alpha"]
        elif texture.channel in ("r", "g", "b"):
            output = self._node("SeparateColor", 2, {0: output}).outputs["rgb".index(texture.channel)]
        return (
            self._node("Math", 1.5, {0: 1, 1: output}, operation="SUBTRACT").outputs[0]
            if texture.is_inverted
            else output
        )

    def plug(self, output: Any, slot: Slot, source: Material, shader: Any) -> None:
        if slot == "occlusion":
            self._node("Group", 1, {"Occlusion": output}, node_tree=_gltf_group())
            return
        if slot == "normal":
            output = self._node("NormalMap", 1, {"Color": output, "Strength": source.normal_strength}).outputs[0]
        elif slot == "bump":
            if "normal" in source.textures:
                return
            output = self._node("Bump", 1, {"Height": output}).outputs[0]
        elif slot == "alpha" and source.alpha_cutoff:
            below = self._node("Math", 1.5, {0: output, 1: source.alpha_cutoff}, operation="LESS_THAN").outputs[0]
            output = self._node("Math", 1, {0: 1, 1: below}, operation="SUBTRACT").outputs[0]
        self._tree.links.new(output, shader.inputs[_INPUTS.get(slot, "Normal")])


def _gltf_group() -> Any:
    """The exporter finds occlusion, which Blender has no input for, on a group of this name."""
    group: Any = bpy.data.node_groups.get(_GLTF_GROUP)
    if group is None:
        group = bpy.data.node_groups.new(_GLTF_GROUP, "ShaderNodeTree")
        group.interface.new_socket("Occlusion", socket_type="NodeSocketFloat")
    return group
