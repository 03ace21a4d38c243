"""Writes small Unity projects: .meta files, plain materials and prefabs."""

import hashlib
from itertools import count

import numpy as np
import yaml
from truepose.core.formats.unity.xxhash import xxhash64

from .fbx import Fbx
from .maths import move
from .places import shared

ROOT_OBJECT, ROOT_TRANSFORM = 919132149155446097, -8679921383154817045  # in every model, since Unity 2019.3
BUILT_IN = "0000000000000000e000000000000000"
CLASSES = {
    "GameObject": 1, "Transform": 4, "Material": 21, "MeshRenderer": 23, "MeshFilter": 33, "BoxCollider": 65,
    "SkinnedMeshRenderer": 137, "ParticleSystemRenderer": 199, "LODGroup": 205, "Prefab": 1001, "PrefabInstance": 1001,
}  # fmt: skip


def guid(path):
    return hashlib.md5(path.name.encode()).hexdigest()


def link(path, file_id=2100000):
    return {"fileID": file_id, "guid": guid(path), "type": 2}


def inner(kind, path):
    """Gives the fileID of an object in a model, by its path below the root."""
    ending = "" if kind == "GameObject" else f"/{kind}"
    return xxhash64(f"Type:{kind}->//RootNode/root/{path}{ending}0".encode())


def mesh_link(model, name):
    return link(model, xxhash64(f"Type:Mesh->{name}0".encode()))


def _text(value):
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True)


def write_meta(path, **settings):
    """`settings` are a model's."""
    importer = {"ModelImporter": {"meshes": {"fileIdsGeneration": 2}, "userData": ""} | settings}
    content = {"fileFormatVersion": 2, "guid": guid(path)} | (importer if path.suffix == ".fbx" else {})
    path.with_name(f"{path.name}.meta").write_text(_text(content))
    return path


def remaps(**materials):
    key = {"type": "UnityEngine:Material", "assembly": "UnityEngine.CoreModule"}
    return [{"first": key | {"name": name}, "second": link(path)} for name, path in materials.items()]


def human(roles):
    """Gives a humanDescription for VRM's roles, whose thumbs are one joint off Unity's."""
    names = {
        role: role.replace("ThumbProximal", "ThumbIntermediate").replace("Metacarpal", "Proximal") for role in roles
    }
    return {
        "human": [{"boneName": roles[role], "humanName": name[0].upper() + name[1:]} for role, name in names.items()]
    }


def assets(folder):
    (folder / "ProjectSettings").mkdir(exist_ok=True)
    (folder / "ProjectSettings" / "ProjectVersion.txt").write_text("m_EditorVersion: 2022.3.0f1\n")
    (folder / "Assets").mkdir(exist_ok=True)
    return folder / "Assets"


def material(path, color=(1, 0, 0), image=None):
    file, properties = Asset(), {"m_Colors": [{"_Color": dict(zip("rgba", (*color, 1), strict=True))}]}
    if image:
        properties["m_TexEnvs"] = [{"_MainTex": {"m_Texture": {"fileID": 2800000, "guid": guid(image), "type": 3}}}]
    shader = {"fileID": 46, "guid": "0000000000000000f000000000000000"}
    file.add("Material", m_Name=path.stem, m_Shader=shader, m_SavedProperties=properties)
    return file.write(path)


class Asset:
    def __init__(self):
        self.documents, self._ids = {}, count(1000)

    def add(self, kind, is_stripped=False, **properties):
        self.documents[file_id := next(self._ids)] = kind, is_stripped, properties
        return file_id

    def object(self, name, parent=0, at=(0, 0, 0), turn=(0, 0, 0, 1), scale=1, active=1):
        """Gives its transform. The object's own fileID is one less."""
        owner = self.add("GameObject", m_Name=name, m_IsActive=active)
        return self.add(
            "Transform",
            m_GameObject={"fileID": owner},
            m_LocalRotation=dict(zip("xyzw", turn, strict=True)),
            m_LocalPosition=dict(zip("xyz", at, strict=True)),
            m_LocalScale=dict.fromkeys("xyz", scale),
            m_Father={"fileID": parent},
        )

    def on(self, transform, kind, **properties):
        return self.add(kind, m_GameObject={"fileID": transform - 1}, **properties)

    def draw(self, transform, mesh, *materials, bones=None, **properties):
        properties |= {"m_Materials": list(map(link, materials))}
        if bones is None:
            self.on(transform, "MeshFilter", m_Mesh=mesh)
            return self.on(transform, "MeshRenderer", **properties)
        bones = [{"fileID": bone} for bone in bones]
        return self.on(transform, "SkinnedMeshRenderer", m_Mesh=mesh, m_Bones=bones, **properties)

    def instance(self, source, *changes, parent=0, **more):
        """Each change is a fileID in the source, a property's path, and a value or a reference."""
        listed = [
            {"target": link(source, target), "propertyPath": path, "value": "", "objectReference": {"fileID": 0}}
            | {"objectReference" if isinstance(value, dict) else "value": value}
            for target, path, value in changes
        ]
        modification = {"m_TransformParent": {"fileID": parent}, "m_Modifications": listed} | more
        return self.add("PrefabInstance", m_Modification=modification, m_SourcePrefab=link(source, 100100000))

    def stripped(self, instance, source, file_id):
        inside = {"m_CorrespondingSourceObject": link(source, file_id), "m_PrefabInstance": {"fileID": instance}}
        return self.add("Transform", True, **inside)

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        parts = [
            f"--- !u!{CLASSES[kind]} &{file_id}{' stripped' * is_stripped}\n{_text({kind: properties})}"
            for file_id, (kind, is_stripped, properties) in self.documents.items()
        ]
        path.write_text("%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n" + "".join(parts))
        return write_meta(path)


def twins(path, **settings):
    """Writes two stacked unit boxes, "A" and "B", round a "Hand" that is 1 m to the left of its "Hips" and 1 m up.

    The file is in centimetres. A's polygons use its second material first. Its second shape lifts it by 1 m.
    The clip "wave" lifts the hand by a metre.
    """
    fbx = Fbx(centimetres=1)
    hips = fbx.model("Hips", kind="LimbNode", T=(0, 100, 0))
    hand = fbx.model("Hand", hips, "LimbNode", T=(100, 0, 0))
    skin, cloth = (fbx.add("Material", name) for name in ("skin", "cloth"))
    for name, slots in (("A", [1, 1, 1, 0, 0, 0]), ("B", [0] * 6)):
        model = fbx.model(name, kind="Mesh")
        box = fbx.box(model, 100, (100, 100, 0), materials=slots)
        fbx.skin(box, [(hand, move((100, 100, 0)), range(8), np.ones(8))])
        fbx.connect(skin, model), fbx.connect(cloth, model)
        if name == "A":
            fbx.slider(box, "first", {100: np.ones((8, 3))})
            fbx.slider(box, "up", {100: np.tile([0, 100, 0], (8, 1))})
    fbx.animate(fbx.take("wave", 0, 1), hand, "T", [0, 1], Y=[0, 100])
    return write_meta(fbx.write(path), **settings)


def sword(path, **settings):
    """Writes a lone box of 20 cm in a Z-up file. Its pivot is at its foot, 10 cm below its origin."""
    fbx = Fbx(up="Z", centimetres=1)
    fbx.box(fbx.model("Sword", kind="Mesh", RotationPivot=(0, 0, -10)), 20)
    return write_meta(fbx.write(path), **settings)


def looks(result):
    """Gives the names of each drawn node's materials."""
    found = {}
    for node, primitive in result.primitives():
        found.setdefault(result.names[node], []).append(result.json["materials"][primitive["material"]]["name"])
    return found


def middle(result, name=None, clip=None, time=0.0):
    points = result.points(clip, time, name)
    return (points.min(axis=0) + points.max(axis=0)) / 2


def shared_looks(outputs):
    """Lists the models and prefabs of the shared projects, each with the place that the judge expects its output in."""
    cases = shared("cases", "unity_looks")
    for truth in sorted(cases.glob("*/Assets/*/*/*.look.json")):
        case, *inside = truth.with_name(truth.name.removesuffix(".look.json")).relative_to(cases).parts
        top = next(
            (each for each in (cases / case).iterdir() if each.suffix in (".zip", ".unitypackage")), cases / case
        )
        source = top.joinpath(*inside).with_suffix(".prefab" if "Prefabs" in inside else ".fbx")
        (output := outputs.joinpath(case, *inside).with_suffix(".glb")).parent.mkdir(parents=True, exist_ok=True)
        yield source, output
