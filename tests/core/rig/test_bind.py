"""The bind pose of a file whose mesh lies in another space than the one that it stands in."""

import numpy as np
import pytest
from support import rigs
from support.characters import Character
from support.converting import converted
from support.fbx import BOX_FACES
from support.gltf import skinned
from support.maths import degrees_apart, move, turn
from support.scenes import read
from truepose.core.rig.bind import find_bind_pose


def test_a_posed_character_is_still_bound_upright_once_its_roots_turn_is_baked(tmp_path):
    lying = Character(rig := rigs.smpl(), place=turn((90, 0, 0)))
    nodes = (gltf := skinned(lying)).json["nodes"]
    nodes[0]["rotation"] = [-(0.5**0.5), 0, 0, 0.5**0.5]
    nodes[gltf.node(lying.roles["leftLowerArm"])]["rotation"] = [0, 0.6, 0, 0.8]
    converted(gltf.write(tmp_path / "a.gltf"))
    scene = read(tmp_path / "out.glb")
    head = scene.worlds(scene.bind_pose())[scene.index()[lying.roles["head"]], :3, 3]
    assert head == pytest.approx(rig.at("head"), abs=0.02)


def test_a_joint_with_no_weight_and_a_blank_bind_stays_on_its_parent(tmp_path):
    (rig := rigs.smpl()).bones[rig.roles["leftToes"]].is_weighted = False
    character = Character(rig)
    binds = [np.eye(4) if not bone.is_weighted else move(-bone.at) for bone in character.bones]
    gltf = skinned(character)
    gltf.json["skins"][0]["inverseBindMatrices"] = gltf.accessor([each.T.ravel() for each in binds])
    scene = read(gltf.write(tmp_path / "a.gltf"))
    toes = scene.worlds(scene.bind_pose())[scene.index()[rig.roles["leftToes"]], :3, 3]
    assert toes == pytest.approx(rig.at("leftToes"), abs=1e-5)


def test_a_character_that_was_saved_facing_away_is_not_bound_lying(tmp_path):
    character = Character(rigs.smpl())
    scene = read(character.fbx(saved={"hips": (0, 180, 0), "head": (20, 0, 0)}).write(tmp_path / "a.fbx"))
    (skin,) = (node.mesh.skin for node in scene.nodes if node.mesh)
    skin.bind_spaces = [np.eye(4), turn((0, 180, 0)) @ turn((90, 0, 0))]
    find_bind_pose(scene)
    assert degrees_apart(scene.worlds(scene.bind_pose())[scene.index()[character.roles["hips"]]], np.eye(4)) < 1


def test_gloves_that_were_bound_in_another_pose_stay_on_arms_of_their_own_length(tmp_path):
    rig = rigs.smpl()
    whole, hands = Character(rig), [rig.roles[side + "Hand"] for side in ("left", "right")]
    gloved = [*hands, *(rig.bones[hand].parent for hand in hands)]
    lowered = {"leftUpperArm": (0, 0, -60), "rightUpperArm": (0, 0, 60)}
    boxes, binds, wanted = whole.boxes(lowered), whole.worlds(lowered), whole.boxes({})
    for name in (name for hand in hands for name in rig.family(hand)):
        rig.bones[name].is_weighted = False
    fbx = (hero := Character(rig)).fbx()
    faces = [[8 * i + corner for corner in face] for i in range(4) for face in BOX_FACES]
    gloves = fbx.mesh(fbx.model("Gloves", kind="Mesh"), np.concatenate([boxes[name][0] for name in gloved]), faces)
    fbx.skin(gloves, [(hero.models[n], binds[n], 8 * i + np.arange(8), np.ones(8)) for i, n in enumerate(gloved)])
    result = converted(fbx.write(tmp_path / "a.fbx"), poses=("T",))
    for hand in hands:
        assert result.places("RestPose", 0)[hand] == pytest.approx(rig.bones[hand].at, abs=1e-4)
    modelled, posed = np.concatenate([wanted[name][0] for name in gloved]), result.points("TPose", 0, "Gloves")
    assert np.linalg.norm(posed[:, None] - modelled, axis=2).min(axis=1).max() < 0.04  # the arm is straightened
