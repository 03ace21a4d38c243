"""Writes small glTF files."""

import base64
import json

import numpy as np
from scipy.spatial.transform import Rotation

from .maths import stretch, turn


class Gltf:
    def __init__(self):
        self.json = {
            "asset": {"version": "2.0"},
            "scene": 0,
            "scenes": [{"nodes": [0]}],
            "nodes": [],
            "accessors": [],
            "bufferViews": [],
        }
        self.data = b""

    def accessor(self, values, dtype=np.float32, **fields):
        values = np.asarray(values, dtype).reshape(len(values), -1)
        self.json["bufferViews"].append({"buffer": 0, "byteOffset": len(self.data), "byteLength": values.nbytes})
        self.data += values.tobytes() + bytes(-values.nbytes % 4)
        kind = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[values.shape[1]]
        spec = {"bufferView": len(self.json["bufferViews"]) - 1, "type": kind, "count": len(values)}
        spec |= {"componentType": {"f": 5126, "H": 5123, "h": 5122}[values.dtype.char], **fields}
        self.json["accessors"].append(spec | {"min": values.min(0).tolist(), "max": values.max(0).tolist()})
        return len(self.json["accessors"]) - 1

    def node(self, name):
        return next(i for i, node in enumerate(self.json["nodes"]) if node["name"] == name)

    def animate(self, name, channels, tag=None):
        """`channels` are (node name, path, times, values, interpolation)."""
        animation = {"name": name, "channels": [], "samplers": []}
        for i, (node, path, times, values, mode) in enumerate(channels):
            animation["channels"].append({"sampler": i, "target": {"node": self.node(node), "path": path}})
            output = values if isinstance(values, int) else self.accessor(values)
            animation["samplers"].append({"input": self.accessor(times), "output": output, "interpolation": mode})
        if tag is not None:
            animation["extensions"] = {"KHR_character_reference_pose": tag}
            self.extend("KHR_character", self.json.get("extensions", {}).get("KHR_character", {"rootNode": 0}))
            self.json["extensionsUsed"] = sorted({*self.json["extensionsUsed"], "KHR_character_reference_pose"})
        self.json.setdefault("animations", []).append(animation)

    def extend(self, name, value, holder=None):
        (self.json if holder is None else holder).setdefault("extensions", {})[name] = value
        self.json["extensionsUsed"] = sorted({*self.json.get("extensionsUsed", []), name})

    def write(self, path):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        path.write_text(json.dumps(self.json | {"buffers": [{"byteLength": len(self.data), "uri": uri}]}))
        return path


def skinned(character, root_turn=0, root_scale=1.0):
    """The character in its rest pose, under a root that its joints make up for."""
    gltf, root, worlds = Gltf(), turn((root_turn, 0, 0)) @ stretch(root_scale), character.worlds(character.rest)
    worlds = {name: world @ stretch(root_scale) for name, world in worlds.items()} | {None: root}
    nodes = gltf.json["nodes"]
    nodes.append(
        {"name": "Armature", "matrix": root.T.ravel().tolist()}
        if root_turn or root_scale != 1
        else {"name": "Armature"}
    )
    index = {None: 0}
    for bone in character.bones:
        local, index[bone.name] = np.linalg.inv(worlds[bone.parent]) @ worlds[bone.name], len(nodes)
        sign = float(np.sign(np.linalg.det(local)))
        nodes[index[bone.parent]].setdefault("children", []).append(len(nodes))
        nodes.append(
            {
                "name": character.names[bone.name],
                "translation": local[:3, 3].tolist(),
                "rotation": Rotation.from_matrix(sign * local[:3, :3]).as_quat().tolist(),
                "scale": [sign] * 3,
            }
        )
    boxes = character.boxes(character.rest)
    slots = np.repeat([[index[name] - 1, 0, 0, 0] for name in boxes], 6, axis=0)
    attributes = {
        "POSITION": gltf.accessor(np.concatenate([box[[0, 1, 3, 4, 6, 7]] for box, _ in boxes.values()])),
        "JOINTS_0": gltf.accessor(slots, np.uint16),
        "WEIGHTS_0": gltf.accessor(np.tile([1, 0, 0, 0], (len(slots), 1))),
    }
    binds = gltf.accessor([np.linalg.inv(worlds[bone.name]).T.ravel() for bone in character.bones])
    gltf.json |= {
        "meshes": [{"primitives": [{"attributes": attributes}]}],
        "skins": [{"joints": list(range(1, len(nodes))), "inverseBindMatrices": binds}],
    }
    gltf.json["scenes"][0]["nodes"].append(len(nodes))
    nodes.append({"name": "Body mesh", "mesh": 0, "skin": 0})
    return gltf
