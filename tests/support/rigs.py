"""Made-up skeletons in the layouts of well-known rigs. Their roles are model-labelled, by construction."""

from dataclasses import dataclass, field

import numpy as np

_PLACES = {
    "hips": (0, 0.98, 0), "spine": (0, 1.08, 0.01), "chest": (0, 1.2, 0), "upperChest": (0, 1.33, -0.01),
    "neck": (0, 1.5, -0.02), "head": (0, 1.6, 0), "Shoulder": (0.04, 1.45, 0), "UpperArm": (0.17, 1.43, -0.02),
    "LowerArm": (0.45, 1.43, -0.03), "Hand": (0.71, 1.43, -0.02), "UpperLeg": (0.09, 0.93, 0),
    "LowerLeg": (0.09, 0.51, 0.01), "Foot": (0.09, 0.09, -0.02), "Toes": (0.09, 0.02, 0.11),
}  # fmt: skip
_KNUCKLES = {"Index": (0.095, 0.03), "Middle": (0.1, 0.008), "Ring": (0.095, -0.013), "Little": (0.087, -0.033)}
SEGMENTS = (("UpperArm", "LowerArm"), ("LowerArm", "Hand"), ("UpperLeg", "LowerLeg"), ("LowerLeg", "Foot"))


@dataclass
class Bone:
    name: str
    parent: str | None
    at: np.ndarray
    role: str | None = None
    is_weighted: bool = True


@dataclass
class Rig:
    """Standing in a T-pose, in metres, facing +Z."""

    bones: dict = field(default_factory=dict)

    def add(self, name, parent, at, role=None, is_weighted=True):
        self.bones[name] = Bone(name, parent, np.array(at, float), role, is_weighted)
        return name

    def chain(self, names, parent, start, step, **settings):
        for i, name in enumerate(names):
            parent = self.add(name, parent, np.add(start, np.multiply(step, i)), **settings)

    @property
    def roles(self):
        return {bone.role: bone.name for bone in self.bones.values() if bone.role}

    def at(self, role):
        return self.bones[self.roles[role]].at

    def family(self, name):
        return [
            name,
            *(below for bone in self.bones.values() if bone.parent == name for below in self.family(bone.name)),
        ]

    def along(self, name, upper, lower, share, in_chain=False):
        """A twist bone, beside the next joint or above it."""
        self.add(name, self.roles[upper], self.at(upper) + share * (self.at(lower) - self.at(upper)))
        if in_chain:
            self.bones[self.roles[lower]].parent = name

    def interpose(self, name, at, *children, is_weighted=True):
        self.add(name, self.bones[children[0]].parent, at, is_weighted=is_weighted)
        for child in children:
            self.bones[child].parent = name

    def ordered(self):
        return [
            self.bones[name] for bone in self.bones.values() if bone.parent is None for name in self.family(bone.name)
        ]

    def ends(self, *roles):
        for role in roles:
            bone = self.bones[self.roles[role]]
            step = (
                (0, 0.2, 0)
                if role == "head"
                else (0, 0, 0.06)
                if "Toes" in role
                else 0.8 * (bone.at - self.bones[bone.parent].at)
            )
            self.add(f"{bone.name}_End", bone.name, bone.at + step, is_weighted=False)


def plain(trunk, limbs, finger, sides=("Left", "Right"), legs=1.0, arms=1.0):
    """`trunk` and `limbs` are names in the order of `_PLACES`, with "-" for a joint that the rig lacks."""
    rig, parent = Rig(), None

    def place(part, sign):
        x, y, z = _PLACES[part]
        x = 0.17 + (x - 0.17) * arms if x > 0.17 else x
        return sign * x, (y + 0.84 * (legs - 1) if y > 0.9 else 0.09 + (y - 0.09) * legs if y > 0.09 else y), z

    for role, name in zip(list(_PLACES)[:6], trunk.split(), strict=True):
        parent = parent if name == "-" else rig.add(name, parent, place(role, 1), role)
    chest = next(rig.roles[role] for role in ("upperChest", "chest", "spine") if role in rig.roles)
    for side, sign, word in zip(("left", "right"), (1, -1), sides, strict=True):
        for part, name in zip(list(_PLACES)[6:], limbs.split(), strict=True):
            parent = {"Shoulder": chest, "UpperLeg": rig.roles["hips"]}.get(part, parent)
            parent = parent if name == "-" else rig.add(name.format(word), parent, place(part, sign), side + part)
        for n, name in enumerate(("Thumb", *_KNUCKLES) if finger else ()):
            parent, (out, ahead) = rig.roles[side + "Hand"], _KNUCKLES.get(name, (0.025, 0.025))
            for i, part in enumerate(
                ("Metacarpal", "Proximal", "Distal") if n == 0 else ("Proximal", "Intermediate", "Distal")
            ):
                offset = (sign * (out + 0.03 * i), 0, ahead + 0.03 * i * (n == 0))
                parent = rig.add(
                    finger.format(word, name=name, n=n, i=i + 1),
                    parent,
                    rig.at(side + "Hand") + offset,
                    side + name + part,
                )
    return rig


def _each_side():
    return (("left", "L", 1), ("right", "R", -1))


def _metacarpals(rig, side):
    for finger in _KNUCKLES:
        knuckle, hand = rig.roles[side + finger + "Proximal"], rig.at(side + "Hand")
        rig.interpose(f"{knuckle}_metacarpal", hand + 0.35 * (rig.bones[knuckle].at - hand), knuckle)


def mixamo(prefix="mixamorig:", **proportions):
    trunk = " ".join(prefix + name for name in ["Hips", "Spine", "Spine1", "Spine2", "Neck", "Head"])
    limbs = " ".join(
        prefix + "{}" + name for name in ["Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"]
    )
    rig = plain(trunk, limbs, prefix + "{}Hand{name}{i}", **proportions)
    rig.ends("head", "leftToes", "rightToes", *(role for role in rig.roles if role.endswith("Distal")))
    return rig


def unreal(**proportions):
    limbs = "clavicle_{} upperarm_{} lowerarm_{} hand_{} thigh_{} calf_{} foot_{} ball_{}"
    rig = plain("pelvis spine_01 spine_03 spine_05 neck_01 head", limbs, "{name}_0{i}_{}", "lr", **proportions)
    rig.interpose("root", (0, 0, 0), "pelvis", is_weighted=False)
    for name, below in (("spine_02", "spine_03"), ("spine_04", "spine_05"), ("neck_02", "head")):
        rig.interpose(name, (rig.bones[below].at + rig.bones[rig.bones[below].parent].at) / 2, below)
    for side, s, _ in _each_side():
        _metacarpals(rig, side)
        for upper, lower in SEGMENTS:
            rig.along(f"{upper}_twist_01_{s}", side + upper, side + lower, 0.5)
        for part in ("Foot", "Hand"):
            rig.add(f"ik_{part}_{s}", "root", rig.at(side + part), is_weighted=False)
    return rig


def biped():
    limbs = " ".join(
        "Bip01_{}_" + name for name in ["Clavicle", "UpperArm", "Forearm", "Hand", "Thigh", "Calf", "Foot", "Toe0"]
    )
    rig = plain("Bip01_Pelvis Bip01_Spine1 Bip01_Spine2 - Bip01_Neck Bip01_Head", limbs, "Bip01_{}_Finger{n}{i}", "LR")
    rig.bones["Bip01_Pelvis"].at[1] = 0.93
    rig.interpose("Bip01_Spine", (0, 1.02, 0), "Bip01_Spine1", "Bip01_L_Thigh", "Bip01_R_Thigh")
    rig.interpose("Bip01", (0, 0.93, 0), "Bip01_Pelvis", is_weighted=False)
    rig.bones["Bip01_L_Clavicle"].parent = rig.bones["Bip01_R_Clavicle"].parent = "Bip01_Neck"
    rig.ends("head", "leftToes", "rightToes")
    return rig


def cat():
    limbs = "CAT{}ArmCollarbone CAT{}Arm1 CAT{}Arm21 CAT{}ArmPalm CAT{}Leg1 CAT{}Leg2 CAT{}LegAnkle CAT{}LegDigit11"
    rig = plain("CATHub001 CATSpine1 CATSpine2 CATHub002 CATSpine CATHub003", limbs, "CAT{}ArmDigit{n}{i}", "LR")
    for side, s, _ in _each_side():
        rig.along(f"CAT{s}Arm22", side + "LowerArm", side + "Hand", 1 / 3, in_chain=True)
        rig.interpose(
            f"CAT{s}Arm23", (rig.at(side + "LowerArm") + 2 * rig.at(side + "Hand")) / 3, rig.roles[side + "Hand"]
        )
        rig.add(f"CAT{s}LegPlatform", None, rig.at(side + "Foot") * [1, 0, 1], is_weighted=False)
    return rig


def character_creator():
    limbs = " ".join(
        "CC_Base_{}_" + name for name in ["Clavicle", "Upperarm", "Forearm", "Hand", "Thigh", "Calf", "Foot", "ToeBase"]
    )
    trunk = "CC_Base_Hip CC_Base_Waist CC_Base_Spine01 CC_Base_Spine02 CC_Base_NeckTwist01 CC_Base_Head"
    rig = plain(trunk, limbs, "CC_Base_{}_{name}{i}", "LR")
    rig.interpose("CC_Base_Pelvis", rig.at("hips"), "CC_Base_L_Thigh", "CC_Base_R_Thigh")
    rig.interpose("CC_Base_NeckTwist02", (0, 1.55, -0.01), "CC_Base_Head")
    rig.add("CC_Base_FacialBone", "CC_Base_Head", rig.at("head"), is_weighted=False)
    rig.add("CC_Base_JawRoot", "CC_Base_FacialBone", (0, 1.61, 0.02))
    for side, s, sign in _each_side():
        rig.add(f"CC_Base_{s}_Eye", "CC_Base_FacialBone", (sign * 0.03, 1.67, 0.08))
        rig.chain(
            [f"CC_Base_{s}_RibsTwist", f"CC_Base_{s}_Breast"],
            "CC_Base_Spine02",
            (sign * 0.08, 1.33, 0.05),
            (0, 0, 0.06),
        )
        for upper, lower in SEGMENTS:
            start, name = rig.at(side + upper), rig.roles[side + upper]
            rig.chain([f"{name}Twist01", f"{name}Twist02"], name, start, (rig.at(side + lower) - start) / 2)
            rig.bones[name].is_weighted = False
            rig.add(f"{name}ShareBone", name, start)
    return rig


def daz():
    limbs = "{}Collar {}ShldrBend {}ForearmBend {}Hand {}ThighBend {}Shin {}Foot {}Toe"
    rig = plain("hip abdomenLower chestLower chestUpper neckLower head", limbs, "{}{name}{i}", "lr")
    rig.interpose("pelvis", (0, 1.0, 0), "lThighBend", "rThighBend")
    rig.interpose("neckUpper", (0, 1.56, -0.01), "head")
    for side, s, _ in _each_side():
        _metacarpals(rig, side)
        for upper, lower in (("UpperArm", "LowerArm"), ("LowerArm", "Hand"), ("UpperLeg", "LowerLeg")):
            rig.along(f"{s.lower()}{upper}Twist", side + upper, side + lower, 0.45, in_chain=True)
        rig.interpose(
            f"{s.lower()}Metatarsals", np.add(rig.at(side + "Foot"), (0, -0.02, 0.02)), rig.roles[side + "Toes"]
        )
    return rig


def rigify():
    limbs = " ".join(
        f"DEF-{name}.{{}}" for name in ["shoulder", "upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe"]
    )
    rig = plain(
        "DEF-spine DEF-spine.001 DEF-spine.002 DEF-spine.003 DEF-spine.004 DEF-spine.006",
        limbs,
        "DEF-f_{name}.0{i}.{}",
        "LR",
    )
    rig.interpose("DEF-spine.005", (0, 1.55, -0.01), "DEF-spine.006")
    for side, s, _ in _each_side():
        _metacarpals(rig, side)
        rig.add(f"DEF-pelvis.{s}", "DEF-spine", rig.at("hips"))
        for upper, lower in SEGMENTS:
            rig.along(rig.roles[side + upper] + ".001", side + upper, side + lower, 0.5, in_chain=True)
    return rig


def _hair_and_skirt(rig, hips):
    for _, s, sign in _each_side():
        rig.chain(
            [f"Hair{i}_{s}" for i in range(6)],
            rig.roles["head"],
            (sign * 0.1, 1.75, -0.05),
            (sign * 0.03, -0.19, -0.02),
        )
        for j, z in enumerate((-1, 0, 1)):
            rig.chain(
                [f"Skirt{j}{i}_{s}" for i in range(4)],
                hips,
                (sign * 0.12, 0.98, 0.1 * z),
                (sign * 0.04, -0.17, 0.04 * z),
            )


def vroid():
    limbs = " ".join("J_Bip_{}_" + name for name in list(_PLACES)[6:])
    rig = plain(" ".join("J_Bip_C_" + name.title() for name in list(_PLACES)[:6]), limbs, "J_Bip_{}_{name}{i}", "LR")
    rig.interpose("Root", (0, 0, 0), "J_Bip_C_Hips", is_weighted=False)
    _hair_and_skirt(rig, "J_Bip_C_Hips")
    return rig


def mmd():
    rig = plain(
        "腰 上半身 上半身2 - 首 頭", "{}肩 {}腕 {}ひじ {}手首 {}足 {}ひざ {}足首 {}つま先", "{}指{n}{i}", "左右"
    )
    rig.bones["腰"].is_weighted = False
    rig.interpose("センター", (0, 0.65, 0), "腰", is_weighted=False)
    rig.interpose("全ての親", (0, 0, 0), "センター", is_weighted=False)
    rig.interpose("下半身", rig.at("spine"), "左足", "右足")
    for side, word in (("left", "左"), ("right", "右")):
        rig.along(f"{word}腕捩", side + "UpperArm", side + "LowerArm", 0.6, in_chain=True)
        rig.along(f"{word}手捩", side + "LowerArm", side + "Hand", 0.6, in_chain=True)
        rig.interpose(f"{word}肩C", rig.at(side + "UpperArm"), f"{word}腕", is_weighted=False)
        rig.chain(
            [f"{word}足ＩＫ", f"{word}つま先ＩＫ"],
            "全ての親",
            rig.at(side + "Foot"),
            (0, -0.07, 0.13),
            is_weighted=False,
        )
    _hair_and_skirt(rig, "下半身")
    return rig


def smpl():
    return plain(
        "Pelvis Spine1 Spine2 Spine3 Neck Head",
        "{}_Collar {}_Shoulder {}_Elbow {}_Wrist {}_Hip {}_Knee {}_Ankle {}_Foot",
        "",
        "LR",
    )


def synty():
    limbs = "Clavicle_{} Shoulder_{} Elbow_{} Hand_{} UpperLeg_{} LowerLeg_{} Ankle_{} Ball_{}"
    rig = plain("Hips Spine_01 Spine_02 Spine_03 Neck Head", limbs, "{name}Finger_0{i}_{}", "LR", legs=0.85, arms=1.1)
    for side, s, _ in _each_side():
        rig.add(f"Toes_{s}", f"Ball_{s}", np.add(rig.at(side + "Toes"), (0, 0, 0.05)))
        for name in (
            name for finger in ("Ring", "Little") for name in rig.family(rig.roles[side + finger + "Proximal"])
        ):
            del rig.bones[name]
    return rig


def loose_feet():
    rig = plain(
        "Body Abdomen Torso - Neck Head",
        "Shoulder.{} UpperArm.{} LowerArm.{} Palm.{} UpperLeg.{} LowerLeg.{} Foot.{} Toe.{}",
        "",
        "LR",
    )
    rig.interpose("Root", (0, 0, 0), "Body", is_weighted=False)
    for side, s, _ in _each_side():
        rig.add(f"LowerLeg.{s}_end", f"LowerLeg.{s}", rig.at(side + "Foot"), is_weighted=False)
        rig.bones[f"Foot.{s}"].parent = "Root"
    return rig


def feet_on_controls():
    """Loose feet again, but under controls that move with the hips."""
    rig = loose_feet()
    for side, s, _ in _each_side():
        rig.add(f"IK.{s}", "Body", rig.at(side + "Foot"), is_weighted=False)
        rig.bones[f"Foot.{s}"].parent = f"IK.{s}"
    rig.interpose("Pelvis", rig.at("hips"), "UpperLeg.L", "UpperLeg.R")
    return rig


def three_palms():
    """No hand bone: a palm bone for each finger starts at the wrist."""
    rig = smpl()
    for side, s, sign in _each_side():
        for name, z in ((f"{s}_Palm1", 0.03), (f"{s}_Wrist", 0), (f"{s}_Palm3", -0.03)):
            rig.add(name, f"{s}_Elbow", rig.at(side + "Hand"), None if z else side + "Hand")
            rig.chain(
                [f"{name}_{i}" for i in "ab"],
                name,
                rig.at(side + "Hand") + np.array([sign * 0.1, 0, z]),
                (sign * 0.04, 0, 0),
            )
    return rig


def human_ik():
    """With a second, control skeleton under the same root."""
    rig, controls = mixamo("Character1_"), mixamo("Character1_Ctrl_")
    rig.interpose("Reference", (0, 0, 0), "Character1_Hips", is_weighted=False)
    for bone in controls.bones.values():
        rig.add(bone.name, bone.parent or "Reference", bone.at, is_weighted=False)
    return rig


def one_bone_trunk():
    limbs = "- upperarm.{} lowerarm.{} hand.{} upperleg.{} lowerleg.{} foot.{} -"
    rig = plain("root torso - - neck head", limbs, "", "LR")
    rig.bones["root"].at[1], rig.bones["root"].is_weighted = 0, False
    rig.bones["upperleg.L"].parent = rig.bones["upperleg.R"].parent = "torso"
    return rig


def turtle():
    """Flat on the ground, with flippers that trail as a lying person's legs do."""
    rig = Rig()
    rig.chain(["b0", "b1", "b2"], None, (0, 0.1, -0.4), (0, 0, 0.4))
    rig.chain(["n0", "n1", "n2"], "b2", (0, 0.1, 0.5), (0, 0, 0.12))
    for _, s, sign in _each_side():
        rig.chain([f"f{i}{s}" for i in range(3)], "b2", (sign * 0.3, 0.1, 0.4), (sign * 0.3, -0.02, 0))
        rig.chain([f"h{i}{s}" for i in range(3)], "b0", (sign * 0.2, 0.1, -0.45), (sign * 0.05, -0.02, -0.2))
    return rig


def quadruped():
    rig = Rig()
    rig.chain(["Hips", "Spine", "Spine1", "Chest"], None, (0, 0.7, -0.4), (0, 0.01, 0.25))
    rig.chain(["Neck", "Head"], "Chest", (0, 0.82, 0.5), (0, 0.12, 0.15))
    rig.chain([f"Tail{i}" for i in range(4)], "Hips", (0, 0.7, -0.5), (0, -0.03, -0.15))
    for _, s, sign in _each_side():
        rig.chain(
            [f"{part}_{s}" for part in ("UpperArm", "Forearm", "Hand")],
            "Chest",
            (sign * 0.12, 0.65, 0.35),
            (0, -0.3, 0),
        )
        rig.chain(
            [f"{part}_{s}" for part in ("Thigh", "Calf", "Foot")], "Hips", (sign * 0.12, 0.65, -0.4), (0, -0.3, 0)
        )
    return rig


HUMANOIDS = (mixamo, unreal, biped, cat, character_creator, daz, rigify, vroid, mmd, smpl, synty, loose_feet, human_ik)
