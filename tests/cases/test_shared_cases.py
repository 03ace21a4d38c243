"""Real files, scored by the judges that lie beside the checkout."""

import json

import numpy as np
import pytest
from scipy.spatial import KDTree
from support.blender import go_to, imported, shown_points
from support.maths import apply, cloud_distance, stretch, turn
from support.places import judge, shared, truepose, validate
from support.viewer import Viewer
from truepose.bridge.data.takes import animatable, find_takes, take_name
from truepose.core.options import ReadOptions
from truepose.core.report import Report

SETS = {"transforms": 82, "chains": 18, "characters": 11, "clips": 7, "curves": 76, "fbx6": 36, "usd": 24, "gltf": 5}
HUMANOIDS = ["kaykit_knight", "kenney_medium", "ozz_arnaud", "ozz_skeleton", "quaternius_banana",
             "quaternius_male_casual", "quaternius_zombie", "rocketbox_female05", "rocketbox_male04"]  # fmt: skip


def truths(name, pattern="*"):
    for path in sorted(shared("cases", name).glob(f"{pattern}.truth.json")):
        stem = path.name.removesuffix(".truth.json")
        yield (
            next(file for file in path.parent.glob(f"{stem}.*") if file.suffix != ".json"),
            json.loads(path.read_text()),
        )


@pytest.mark.parametrize("name", SETS)
def test_every_file_plays_like_its_source(name, tmp_path):
    cases = shared("cases", name)
    truepose("convert", cases, "-o", tmp_path)
    assert judge("fidelity", cases, tmp_path).startswith(f"{SETS[name]} of {SETS[name]}")
    if name in ("characters", "clips", "gltf"):
        judge("character", cases, tmp_path, "--humanoid")
    truepose("check", tmp_path)
    # The source of cesium_man has weights that do not sum to 1, and its truth depends on them.
    validate(*(path for path in tmp_path.glob("*.glb") if path.stem != "cesium_man"))
    for result in map(Viewer, tmp_path.glob("*.glb") if name == "usd" else []):
        assert bool(result.poses) == bool(result.joints)
        for pose in result.poses:
            assert np.linalg.svd([result.named(pose)[joint][:3, :3] for joint in result.joints])[1] == pytest.approx(
                1, abs=1e-3
            )


@pytest.mark.parametrize("name", ["transforms", "chains", "characters", "clips", "curves", "usd"])
def test_the_viewport_matches_the_same_truth(name, blender):
    for source, truth in truths(name):
        blender.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        imported(source)
        takes = {take_name(key): bindings for key, bindings in find_takes(animatable(blender.context.scene)).items()}
        for snapshot in truth["snapshots"]:
            if takes and snapshot["take"] is None:
                continue  # the saved pose is hidden while an action plays
            for binding in takes.get(snapshot["take"], []):
                binding.assign()
            render = blender.context.scene.render
            go_to(
                (snapshot["time"] - truth["takes"][snapshot["take"]]["start"]) * render.fps / render.fps_base
                if takes
                else 0
            )
            heads = [
                obj.matrix_world @ bone.head for obj in blender.data.objects if obj.pose for bone in obj.pose.bones
            ]
            heads += [obj.matrix_world.translation for obj in blender.data.objects]
            errors = (
                [KDTree(apply(turn((-90, 0, 0)), heads)).query(list(snapshot["joints"].values()))[0].max()]
                if snapshot.get("joints")
                else []
            )
            errors += [KDTree(shown_points()).query(snapshot["points"])[0].max()] if "points" in snapshot else []
            assert max(errors) <= 1e-3 * snapshot["size"] * snapshot.get("slack", 1), (source.name, snapshot["time"])


@pytest.mark.parametrize("character", HUMANOIDS)
def test_every_clip_on_every_humanoid(character, tmp_path):
    source, clips = shared("cases", "characters", f"{character}.fbx"), shared("cases", "clips")
    truepose("convert", source, "--clips", clips, "-o", tmp_path / "a.glb")
    assert judge(
        "retarget", tmp_path / "a.glb", source.with_suffix(".bones.json"), *clips.glob("*.truth.json")
    ).startswith("7 of 7")


@pytest.mark.parametrize("character", ["kaykit_knight", "quaternius_male_casual"])
def test_the_planted_feet_of_a_real_walk_slide_no_more_than_its_own(character, tmp_path):
    walk, times = shared("cases", "clips", "ozz_walk.fbx"), np.arange(41) / 30

    def feet(*arguments):
        truepose("convert", *arguments, "-o", tmp_path / "a.glb")
        result = Viewer(tmp_path / "a.glb")
        names = [result.mapping()[side + "Foot"] for side in ("left", "right")]
        return np.array([[result.places(result.clips[-1], time)[name] for time in times] for name in names])

    def slides(places):
        return np.array([np.linalg.norm((places[stay] - places[stay][0])[:, [0, 2]], axis=1).max() for stay in stays])

    stays = [np.s_[0, :7], np.s_[1, 12:25], np.s_[0, 30:]]
    own, hero = slides(feet(walk)), (shared("cases", "characters", f"{character}.fbx"), "--clips", walk)
    assert own.max() < 0.03 and (slides(feet(*hero)) - own).max() > 0.02
    assert (slides(feet(*hero, "--plant-feet")) - own).max() < 0.005


@pytest.mark.parametrize("up", ["Y", "Z"])
def test_normalised_stages_match_the_truth_with_openusd_alone(up, tmp_path):
    from pxr import Usd, UsdGeom, UsdSkel
    from truepose.core.formats.usd.normalize import normalize_stage

    for source, truth in truths("usd"):
        normalize_stage(source, output := tmp_path / f"{source.stem}.usda", up, None, ReadOptions(), Report())
        stage = Usd.Stage.Open(str(output))
        assert UsdGeom.GetStageUpAxis(stage) == up and UsdGeom.StageHasAuthoredMetersPerUnit(stage)
        to_gltf, cache = (
            turn((-90 * (up == "Z"), 0, 0)) @ stretch(UsdGeom.GetStageMetersPerUnit(stage)),
            UsdSkel.Cache(),
        )
        stage.SetEditTarget(stage.GetSessionLayer())
        prims = list(stage.Traverse(Usd.TraverseInstanceProxies()))
        for snapshot in truth["snapshots"]:
            time = snapshot["time"] * stage.GetTimeCodesPerSecond() if snapshot["take"] else Usd.TimeCode.Default()
            joints = []
            for prim in (prim for prim in prims if prim.IsA(UsdSkel.Skeleton)):
                query = cache.GetSkelQuery(UsdSkel.Skeleton(prim))
                joints += [
                    world.ExtractTranslation() for world in query.ComputeJointWorldTransforms(UsdGeom.XformCache(time))
                ]
            if "points" not in snapshot:
                assert (
                    cloud_distance(apply(to_gltf, joints), list(snapshot["joints"].values())) < 1e-3 * snapshot["size"]
                )
                continue
            if joints and not stage.GetSessionLayer().rootPrims:
                UsdSkel.BakeSkinning(stage.Traverse())
            meshes = [UsdGeom.Mesh(prim) for prim in prims if prim.IsA(UsdGeom.Mesh)]
            time = Usd.TimeCode.EarliestTime() if joints and not snapshot["take"] else time
            clouds = [
                apply(to_gltf @ np.array(m.ComputeLocalToWorldTransform(time)).T, m.GetPointsAttr().Get(time))
                for m in meshes
            ]
            assert KDTree(np.concatenate(clouds)).query(snapshot["points"])[0].max() < 1e-3 * snapshot["size"], (
                source.name
            )
