import json

from support import rigs
from support.characters import A_POSE, Character
from support.converting import converted
from support.gltf import skinned


def test_stripped_poses_get_their_labels_back_and_other_stills_stay_clips(tmp_path):
    gltf = skinned(Character(rigs.unreal(), rest=A_POSE))
    gltf.animate("sitting", [("thigh_l", "rotation", [0], [[-0.6, 0, 0, 0.8]], "STEP")])
    tagged = converted(gltf.write(tmp_path / "a.gltf"), name="tagged.gltf", poses=("T", "I")).json
    for holder in (tagged, *tagged["animations"]):
        holder.pop("extensions", None)
    del tagged["extensionsUsed"]
    next(each for each in tagged["animations"] if each["name"] == "TPose")["name"] = "Reference"
    (tmp_path / "stripped.gltf").write_text(json.dumps(tagged))
    viewer = converted(tmp_path / "stripped.gltf")
    assert viewer.poses == {"RestPose": "APose", "Reference": "TPose", "IPose": "IPose"}
    assert viewer.clips == ["sitting"] and len(viewer.json["animations"]) == 4
