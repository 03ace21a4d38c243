"""Every warning and note, by its code. docs/warnings.md lists the same for users."""

from __future__ import annotations

from typing import NamedTuple


class Entry(NamedTuple):
    message: str  # with its facts in braces; the names that it is about are listed after it
    advice: str | None = None  # in which `{}` stands for the option, as a flag, a setting or a key
    option: str | None = None
    is_note: bool = False  # for what costs nothing visible
    is_about_motion: bool = False  # then it counts for a clip file too, whose meshes are of no interest


WARNINGS = {
    # Findings
    "feet-slide": Entry(
        "In '{clip}', {foot} slides {distance} over the floor at {seconds:.2f} s",
        "Match its travel to its stride, or edit it there. A borrowed clip also slides if {} is switched off",
        "contacts",
    ),
    "hand-on-edge": Entry(
        "In {where}, the palm of '{bone}' does not face down, so borrowed clips turn it a quarter wrong{when}",
        "State the hand's bone and its thumb with {}, or give the file a T-pose with the palms down",
        "mapping_file",
    ),
    "joint-twisted": Entry(
        "In {where}, '{bone}' is twisted by {degrees:.0f} degrees{when}",
        "Check the roles of that limb's bones, and correct them with {}. If they are right, give the file a T-pose",
        "mapping_file",
    ),
    "loop-seam": Entry(
        "'{clip}' loops, but '{node}' jumps {distance} as it starts again at {seconds:.2f} s",
        "Set loop = true for it in a recipe, which closes the seam",
    ),
    "odd-facing": Entry(
        "{what} {fault}",
        "{} turns a character round, and is on already when clips are borrowed. One that lies down needs another up "
        "axis, or to stand in its T-pose",
        "face_forward",
    ),
    "odd-size": Entry("The character is {size}", "Give it its true size with {}", "height"),
    "off-the-floor": Entry(
        "{what} {fault} the floor by {distance}{when}",
        "If a clip is off, check the bone map, or edit the clip. If the stand alone is, stand it in its T-pose. {} "
        "moves a whole character, and is on already when clips are borrowed",
        "on_floor",
    ),
    "part-left-behind": Entry(
        "In {where}, {part} is left {distance} away from the body{when}",
        "If its bone has a role that is not its own, correct that with {}. Otherwise parent it to the bone that should "
        "carry it, or skin it to the body's bones",
        "mapping_file",
    ),
    "part-not-fastened": Entry(
        "These meshes lie on the body but hang from no bone, so poses and clips leave them behind",
        "Parent each to a bone, or borrow a clip, which does so",
    ),
    "pop": Entry(
        "In '{clip}', '{node}' jumps {amount} between two frames at {seconds:.2f} s{cause}",
        "Mend its keys there, or cut the clip in a recipe",
    ),
    "prop-out-of-hand": Entry(
        "'{prop}' hangs from '{bone}', but stands {distance} from the hand, so it floats unless a clip places it",
        "Move it into the hand in the source, or drop it in a recipe and attach it as a prop",
    ),
    "prop-in-the-floor": Entry(
        "In '{clip}', {part} is in the floor for {seconds:.1f} s, by up to {distance}",
        "Take a clip that was made with it, or list a prop under character.drop in a recipe",
    ),
    "skeleton-unbound": Entry(
        "The skeleton moves no mesh, so poses and clips leave these as they are",
        "Skin them to the skeleton in the source, or parent each to a bone",
    ),
    "skin-collapsed": Entry(
        "The bind matrices of '{mesh}' are for a mesh {times:.0f} times as large, so it collapses",
        "Apply the mesh's transform in the source, bind it again, and export it afresh",
    ),
    "skin-torn": Entry(
        "In {where}, the skin between '{bone}' and '{other}' is pulled {distance} apart{when}",
        "If either has the wrong role, correct it with {}. Otherwise parent the one that stays behind to the other",
        "mapping_file",
    ),
    "stacked-characters": Entry(
        "{count} {kind} stand in one place",
        "List the meshes of one under character.keep in a recipe, or convert a Unity prefab that shows one",
    ),
    "stray-weights": Entry(
        "In {where}, the skin of '{mesh}' on '{bone}' is drawn out by {distance}{when}",
        "Paint its weights again in the source. If the bone has the wrong role, correct that with {}",
        "mapping_file",
    ),
    "untextured": Entry(
        "{share:.0%} of the character is plain white, grey or black, though it has UVs, in the materials",
        "Point at its images with {}, or give it images or a colour in a recipe's materials",
        "texture_folders",
    ),
    # Files
    "archive-entry-left-out": Entry("Entries of '{archive}' were left out, because they {cause}"),
    "archive-not-read": Entry("These archives were not looked into", "Unpack them, or pack them as .zip"),
    "file-not-read": Entry("These files are of a kind that cannot be read", "Save them as FBX, USD or glTF"),
    "folder-not-read": Entry("These folders or links cannot be opened", "Check their permissions"),
    "old-output-kept": Entry(
        "These files are no longer made, but stay, since they were changed, linked or locked",
        "Delete them if nothing needs them",
    ),
    "output-renamed": Entry("Another input becomes {taken}, so this one becomes {output}"),
    # FBX
    "additive-skin": Entry(
        "glTF cannot hold additive skinning, so these have their weights normalised",
        "Normalise the weights in the source",
    ),
    "constraints": Entry("Constraints are not evaluated; bake them before saving the FBX", is_about_motion=True),
    "layer-incomplete": Entry("A layer of {layer} does not cover its mesh, and was left out of"),
    "map-left-out": Entry(
        "Maps that glTF has no place for were left out", "Bake them into the colour or the normal map"
    ),
    "material-layer-left-out": Entry("Layers of materials were left out"),
    "missing-joint": Entry(
        "Skins have weights for a joint that is not in the file", "Export the whole skeleton with the mesh"
    ),
    "several-skins": Entry("Only the first skin is used of meshes that have several", "Merge the skins in the source"),
    "no-lods": Entry(
        "The model has no levels of detail, so it is written as it is", "{} makes a coarser one", "max_triangles"
    ),
    "spare-lods": Entry(
        "Of the levels of detail, '{shown}' is shown and exported, and not", "{} chooses another", "lod", is_note=True
    ),
    "texture-graph": Entry(
        "Texture layers and shader nodes are not evaluated, so one of their images is used as it is",
        "Bake them to one image",
    ),
    "godot-material": Entry(
        "Godot's '{file}' puts a shader, a made or missing texture, or a binary resource in place of these materials, "
        "which keep the model's own look",
        "Give them images or colours in a recipe's materials",
    ),
    "godot-triplanar": Entry(
        "Godot's '{file}' projects textures from three sides, which glTF cannot, so they lie by the model's UVs in "
        "these materials",
        "If that shows, give them images or colours in a recipe's materials",
    ),
    "texture-shear": Entry(
        "Textures that are both turned and unevenly scaled lose their slant, which glTF cannot hold"
    ),
    "unsupported-animation": Entry("The animation of these cannot be carried over", is_about_motion=True),
    "unsupported-geometry": Entry("{kind} cannot be carried over", "Convert them to meshes in the source"),
    # USD
    "geometry-left-out": Entry("{kind} geometry cannot be carried over"),
    "instances-change": Entry("Instances that come and go, or change their prototype, stay as they start"),
    "material-animated": Entry("These inputs of materials keep their first values"),
    "material-no-preview": Entry(
        "Materials with no UsdPreviewSurface show the display colour, or else grey",
        "Export the stage with UsdPreviewSurface materials",
    ),
    "materialx-left-out": Entry(
        "MaterialX files cannot be read, so their looks were left out",
        "Export the stage with UsdPreviewSurface materials",
    ),
    "mismatched-reference": Entry("{mismatch}", is_about_motion=True),
    "mixed-references": Entry(
        "{prim} also refers to {asset}, in other axes or units; only its first is followed", is_about_motion=True
    ),
    "no-unit": Entry(
        "The stage states no metersPerUnit, so the fallback, {unit}, was used",
        "If that is wrong, give {}",
        "source_unit",
        is_about_motion=True,
    ),
    "no-up-axis": Entry(
        "The stage states no upAxis, so the fallback, {axis}, was used",
        "If that is wrong, give {}",
        "source_up",
        is_about_motion=True,
    ),
    "primvar-too-short": Entry("Primvars that do not cover their mesh were left out"),
    "shader-left-out": Entry("Shader nodes that are no part of UsdPreviewSurface were left out", "Bake them to images"),
    "site-up-axis": Entry(
        "The sites' plugInfo.json files are in conflict over the fallback up axis: {conflict}", is_about_motion=True
    ),
    "subdivision": Entry("Subdivision surfaces arrive as their control meshes", "Apply the subdivision in the source"),
    "guide-left-out": Entry("Guide and proxy geometry was left out", is_note=True),
    "light-left-out": Entry("Dome lights were left out"),
    "optics-animated": Entry("These settings of cameras and lights keep their first values"),
    "skel-binding-ignored": Entry(
        "Skeleton bindings do not count without SkelBindingAPI, a SkelRoot above, and a valid target"
    ),
    # BVH
    "frame-count": Entry(
        "The file states {stated:.0f} frames but holds {held}, which were all read", is_about_motion=True
    ),
    "missing-values": Entry(
        "Values that are not numbers were taken from neighbouring frames, in {frames} from frame {first} on",
        is_about_motion=True,
    ),
    "no-frame-time": Entry("The frame time is 0, so {fps} frames a second were assumed", is_about_motion=True),
    # glTF
    "animation-kept": Entry(
        "These animations stay, since an extension may count on them", "Remove the extension that counts on them"
    ),
    "area-light": Entry("glTF has no area lights, so these were left out", "Use a point light or a spot light"),
    "axes-not-used": Entry("glTF is always Y up and in metres, so the given up axis and unit were not used"),
    "empty-mesh": Entry("These meshes have no polygons, and were left out", is_note=True),
    "hidden-objects": Entry(
        "These are hidden, but will show in an engine that ignores KHR_node_visibility",
        "{} leaves them out",
        "drop_hidden",
    ),
    "image-format-kept": Entry(
        "These images were not given the format, which cannot hold their alpha, detail or size, or would enlarge them",
        "With {}, WebP keeps alpha and detail",
        "image_format",
    ),
    "image-not-drawn": Entry(
        "These images cannot be decoded here, so the page shows white in their place", is_note=True
    ),
    "image-not-recoded": Entry("These images stay as they are, because they {reason}"),
    "meshes-not-compressed": Entry(
        "Meshes and clips were not compressed or simplified, because these extensions may refer to their data"
    ),
    "meshes-not-merged": Entry("These meshes were not merged, because {reason}", is_note=True),
    "no-gltfpack": Entry(
        "The meshes were not simplified, because gltfpack is not on the path",
        "Install it with 'npm install --global gltfpack'",
    ),
    "too-many-triangles": Entry(
        "The meshes have {count:,} triangles, and cannot be simplified to {most:,}", "Leave out some meshes in a recipe"
    ),
    "unused-attributes": Entry(
        "UVs, colours or tangents that no material reads were left out of",
        "Switch off {} to keep them",
        "drop_unused",
        is_note=True,
    ),
    "override-in-part": Entry("{shader} has settings of its own, which were not changed, for the overridden materials"),
    "unused-data-kept": Entry("Meshes or images that are no longer used stay in the file, because of {extension}"),
    "corrective-shapes": Entry(
        "'{mesh}' has {shapes}, of about {kilobytes} kB, and is {error} from its source where its skin is {before}",
        is_note=True,
    ),
    "deformation-inexact": Entry(
        "'{mesh}' is up to {error} from its source in {when}, with {shapes} of about {kilobytes} kB",
        "Export fewer clips to a file, or simplify what deforms it",
    ),
    "deformation-not-baked": Entry("These are deformed by their linear skin alone in {when}"),
    "dual-quaternion-skin": Entry(
        "glTF cannot hold dual-quaternion skinning (Preserve Volume), so these are skinned linearly"
    ),
    "blended-skin": Entry("Blender cannot blend linear and dual-quaternion skinning, so these get only one of the two"),
    "hair-left-out": Entry("glTF cannot hold hair curves, so these were left out", "Convert them to meshes"),
    "vertex-cache": Entry(
        "glTF cannot play vertex caches, simulations or deforming modifiers, so these keep one shape",
        is_about_motion=True,
    ),
    # Materials and images
    "map-resampled": Entry("Maps that glTF packs into one image are placed differently, and were resampled"),
    "map-uv-set": Entry(
        "The {role} map was left out, as glTF packs it with a map of another UV set", "Give the maps one UV set"
    ),
    "material-unseen": Entry(
        "Materials are wholly transparent in the source", "Set their opacity in the source, or in a recipe's materials"
    ),
    "mesh-without-uvs": Entry("Meshes have textures but no UVs, so they show one texel", "Unwrap them"),
    "normal-map-space": Entry("Normal maps that are not in tangent space were left out", "Bake them in tangent space"),
    "texture-ambiguous": Entry(
        "For the texture '{texture}', '{taken}' was taken, and not", "Choose another folder with {}", "texture_folders"
    ),
    "texture-lfs-pointer": Entry("These textures are Git LFS pointers", "Fetch them with 'git lfs pull'"),
    "texture-missing": Entry("Textures {cause}", "Point at their folder with {}", "texture_folders"),
    "texture-search-limit": Entry(
        "The search for textures stopped at its limit", "Point at their folder with {}", "texture_folders"
    ),
    "texture-set-ambiguous": Entry(
        "No textures were attached to the material '{material}', since several would fit",
        "Link one in the source, or point at a folder that holds only one with {}",
        "texture_folders",
    ),
    "texture-unreadable": Entry("Images were left out because they {reason}", "Save them as PNG"),
    # Skeletons, poses and skins
    "bind-pose-kept": Entry(
        "The bind pose was not changed, because the skeleton is not a humanoid",
        "If it is one, state its bones with {}",
        "mapping_file",
    ),
    "degenerate-polygons": Entry("Polygons that are only points or lines were left out of", is_note=True),
    "doubtful-mapping": Entry(
        "Check the bones that were found for these roles", "If one is wrong, correct it with {}", "mapping_file"
    ),
    "root-as-hips": Entry(
        "The role of the hips is on '{bone}', down by the feet, since no bone of a pelvis carries the legs and spine",
        "Unless that bone has skin, {} adds hips between the thighs, as borrowing clips does",
        "poses",
    ),
    "facing-unknown": Entry(
        "The character was not turned, because its skeleton does not show which way it faces",
        "State its bones or its body with {}",
        "mapping_file",
    ),
    "influences-limited": Entry("Limiting {meshes} to {most} influences moves vertices by up to {millimetres:.2f} mm"),
    "many-influences": Entry(
        "Engines that read only four move vertices by {millimetres:.1f} mm, since these have up to {most} influences",
        "Set {} to 4 to see them so, or limit them in the source",
        "max_influences",
    ),
    "no-bind-pose": Entry("There is no bind pose, so the saved pose stands in for it"),
    "no-pose-generated": Entry(
        "No T-, A- or I-pose was added, because the skeleton is not a humanoid",
        "If it is one, state its bones with {}",
        "mapping_file",
    ),
    "no-t-pose-to-stand-in": Entry("The skeleton is not a humanoid and has no T-pose, so it stands in its bind pose"),
    "nodes-must-stay": Entry("{what}, because {reason}"),
    "not-an-avatar": Entry("The avatar's name, author and permissions were not used, since the output is no .vrm"),
    "root-transform": Entry("There is a scale or a turn on or above the skeleton"),
    "root-transform-stays": Entry("A scale or turn that cannot be removed exactly stays above the skeleton"),
    "second-character": Entry(
        "A glTF can tag only one character. A second character plays, but is not mapped",
        "Give each character a file of its own",
    ),
    "unusable-mapping": Entry(
        "The humanoid mapping cannot be used for poses: {faults}", "Correct it with {}", "mapping_file"
    ),
    "weight-sum": Entry(
        "These skins have weights that do not sum to 1, which is invalid glTF, and were kept so",
        "Normalise the weights in the source",
    ),
    # Clips
    "borrowed-pose-unused": Entry(
        "These files are not on the rig of the borrowed pose, so they use their own",
        "Give {} a file of their rig",
        "clip_pose",
    ),
    "clip-mapping-unused": Entry("The clips' mapping names {bone}, and was not used for files that lack such bones"),
    "contacts-not-kept": Entry("The character's {miss} in", "Look at the clip there, and edit it if that shows"),
    "doubtful-body": Entry(
        "The character was taken for {body}, and these bones stay stiff though they are named as limbs",
        "If they are limbs, state them with {}",
        "mapping_file",
    ),
    "doubtful-clip-mapping": Entry(
        "Check the bones that were found for {roles} in these clips",
        "If one is wrong, correct it with {}",
        "clip_mapping_file",
    ),
    "edit-of-other-character": Entry(
        "Mirror and root motion apply to the file's main character only, which these clips do not move",
        is_about_motion=True,
    ),
    "edited-clip-channels": Entry("These clips were edited, and lost the animation that only their glTF could hold"),
    "event-outside-cycle": Entry(
        "These events lie outside the cycle that was found, and were left out", "State the range, and set loop = true"
    ),
    "loop-far-apart": Entry(
        "These clips end far from the pose that they begin in, so looping has changed them much",
        "Choose a range that holds a cycle",
        is_about_motion=True,
    ),
    "limbs-not-carried": Entry(
        "The character's skeleton shows no legs, arms or wings, so only its trunk and head follow these clips",
        "If it has limbs, state them with {}",
        "mapping_file",
    ),
    "no-body-to-measure": Entry(
        "The character's arms have no mesh to measure, so only its feet keep their contacts", is_note=True
    ),
    "no-footsteps": Entry("No foot lifts and comes down in these clips, so they got no footsteps"),
    "root-motion-without-skeleton": Entry("Root motion was left as it is, because there is no skeleton"),
    "stretch-not-copied": Entry(
        "In '{file}', these joints are in place, but skewed by a stretched parent, since the character lacks the "
        "helper nodes that undo that",
        "Put the action in the character's own file, or switch the rig's stretching off",
    ),
    "unmatched-appearance": Entry(
        "In '{file}', the keys on the visibility, materials, cameras or lights of these found no target"
    ),
    "unmatched-blend-shapes": Entry("In '{file}', these blend shapes found no target"),
    "unmatched-channels": Entry("In '{file}', the channels of these nodes found no target", is_note=True),
    "unmatched-expressions": Entry("In '{file}', these expressions found no target"),
    "weights-left-out": Entry(
        "Keys on blend shapes, visibility, materials, cameras and lights need their objects, so they were left out of",
        "Write the clips with the character",
    ),
    # Faces
    "face-rows-skipped": Entry("Rows that could not be read were left out, at these lines", is_about_motion=True),
    "no-face": Entry("No shapes were added, since no face was found", "Say what its shapes do with {}", "mapping_file"),
    "shapes-not-made": Entry("The face cannot make these shapes, so they were not added", is_note=True),
    # Recipes
    "file-without-clips": Entry("These files have no animation, and were not listed"),
    "loose-part": Entry(
        "These meshes of '{part}' follow none of the character's bones", "Skin them, or put them in character.attach"
    ),
    "material-simplified": Entry("These materials are drawn without {feature}"),
    "meta-clip-cut": Entry("These clips of a .meta reach past their take, and were cut to it", is_about_motion=True),
    "meta-clip-left-out": Entry("The model's takes do not hold these clips of its .meta", is_about_motion=True),
    "meta-cut-short": Entry(
        "These .meta files are cut short, so clips that Unity had may be missing",
        "Have Unity import the model again",
        is_about_motion=True,
    ),
    "piece-clips": Entry(
        "These clips were left out, since only meshes and bones are joined", "Add their file as a [[clip]]"
    ),
    "skinned-prop": Entry(
        "A prop is rigid, so these meshes have lost their skins",
        "List their file under character.parts to keep the skins",
    ),
    # Unity
    "anim-curves-left-out": Entry("Curves of {what} cannot be carried over", is_about_motion=True),
    "unity-asset-unreadable": Entry("These assets were left out, because they {cause}", is_about_motion=True),
    "unity-guid-missing": Entry(
        "'{asset}' refers to {what} that is not in its project, for", "Add the missing assets with their .meta files"
    ),
    "unity-not-carried": Entry("{what} cannot be carried over, on", is_about_motion=True),
    "unity-prefabs-differ": Entry(
        "The materials are those of the prefab '{taken}'. These prefabs give the model other ones",
        "Convert a prefab to get its look",
        is_note=True,
    ),
    "unity-shader": Entry("glTF cannot hold {lost} of the shader '{shader}', in these materials"),
    # VRM
    "avatar-cannot-blink": Entry(
        "The avatar cannot blink, since no shape or joint was found that shuts its eyes",
        "Name one in the mapping file, or in the Face panel",
    ),
    "avatar-cannot-talk": Entry(
        "The avatar cannot talk, since no shape or joint was found that opens its mouth",
        "Name one in the mapping file, or in the Face panel",
    ),
    "avatar-setting-lost": Entry("The avatar's settings for these {kind} were left out, since they are not exported"),
    "avatar-without-armature": Entry(
        "These were imported with a VRM whose armature is not exported, so its settings were left out"
    ),
    "expression-simplified": Entry("These expressions were written without {feature}"),
    "no-expressions": Entry("No expressions were written, since the face makes none"),
    "not-imported": Entry(
        "Blender does not hold these features of the file, so an export will lack them",
        "To keep them, convert the file on the command line",
    ),
    "part-avatar": Entry(
        "Only the springs, constraints and materials of '{part}' were taken, and not its licence or expressions",
        is_note=True,
    ),
    "permission-not-stated": Entry("VRM 0.x has no place for these permissions, so its own licence holds"),
    "springs-simplified": Entry(
        "VRM 0.x has less to describe springs with, so those of '{part}' swing a little differently"
    ),
    "vrm-addon-data": Entry(
        "The VRM add-on's settings on these are not exported, such as springs, MToon, expressions and the licence",
        "Export a .vrm with that add-on, and import or convert that",
    ),
    "not-humanoid-bones": Entry(
        "A VRM animation holds only a humanoid's bones, so the motion of these nodes was left out"
    ),
    "vrm-author": Entry("The avatar's author is the file's name, '{name}'", "State it with {}", "vrm_author"),
    "vrm-name": Entry("The avatar's name is the file's name, '{name}'", "State it with {}", "vrm_name"),
    "vrm-scale": Entry(
        "VRM asks for a positive, even scale on every node, which these lack", "Apply the scale in the source"
    ),
    "vrm-without-mesh": Entry("The avatar has no mesh, so nothing will show", "For motion alone, write a .vrma"),
    "vrma-rest-pose": Entry(
        "Its nodes do not rest in a T-pose, as they must, so one is estimated", is_about_motion=True
    ),
    # Godot
    "godot-compression": Entry("Godot cannot read compressed meshes, so they were not compressed"),
    "godot-events": Entry(
        "The .import names a script of your own, so '{script}' does not run, and these clips have no events",
        "Have your script extend that one",
    ),
    "godot-loop": Entry(
        "These clips will not loop, whatever their names say",
        "Set 'loop = true' in a recipe, or the loop mode in Godot",
    ),
    "godot-rest": Entry("It cannot share clips in Godot: it was not stood in a T-pose, because {reason}"),
    "godot-stand": Entry("Godot's bone map needs a humanoid to stand in a T-pose", "{} was not used", "stand"),
    # Blender
    "actions-on-old-rest": Entry("These linked actions still count from the old rest pose"),
    "animation-not-carried": Entry("Animation cannot be carried over for", is_about_motion=True),
    "assets-on-new-rest": Entry(
        "These assets now count from the new rest pose, and no longer fit other characters of this rig"
    ),
    "bendy-bones": Entry("Bendy bones cannot be held by glTF, so these stay straight"),
    "baked-in-part": Entry("Baked images cannot hold {lost}, in these materials"),
    "bone-axes-kept": Entry("These joints are scaled unevenly along their bones, so they keep the bones' axes"),
    "bone-does-not-fit": Entry("{role}: {problem}"),
    "constraints-not-played": Entry(
        "These are in a switched-off collection, so their constraints do not play",
        "Switch the collection on",
        is_about_motion=True,
    ),
    "constraints-on-old-rest": Entry(
        "Clips may now play differently, because the constraints of these bones count from the rest pose"
    ),
    "control-rig": Entry("In '{clip}', {miss} {angle}"),
    "drivers-on-old-rest": Entry("Check the drivers that read these bones, on"),
    "empty-scene": Entry("Nothing is {lack}, so the file is empty"),
    "gltf-exporter": Entry("Blender's glTF exporter: {message}"),
    "image-missing": Entry("Images are missing, and were left out"),
    "mapping-outdated": Entry("The mapping names bones that are gone, so they were found afresh for"),
    "modifier-after-armature": Entry(
        "glTF skins a mesh last, so these modifiers were applied before the Armature, and poses look different",
        "Move them above the Armature modifier to see what is exported",
    ),
    "material-not-baked": Entry(
        "glTF cannot state the nodes of these materials, and they were not baked, because {reason}"
    ),
    "no-twin-bone": Entry("The other side has no twin for"),
    "not-humanoid": Entry("'{armature}' does not look like a humanoid", "Its bones can still be mapped one by one"),
    "not-reshaped": Entry("Only meshes with an Armature modifier were reshaped, and not"),
    "odd-skinning": Entry(
        "glTF skins by vertex groups and one Armature modifier that is switched on, so these deform differently"
    ),
    "rest-position": Entry("The armature is in Rest Position, so no pose shows", "Switch it to Pose Position"),
    "scripts-not-run": Entry(
        "Scripts and Python drivers in the file were not run", "--run-scripts runs them", is_about_motion=True
    ),
    "second-character-poses": Entry("A glTF can tag only one character, so these poses of another were left out"),
    "shape-not-relative": Entry("glTF cannot hold absolute shape keys, so these keep one shape"),
    "shape-weight-limit": Entry("The weights of shapes are beyond Blender's limit of {limit}"),
    "shapes-through-modifier": Entry(
        "On '{mesh}', '{modifier}' makes other vertices for these shape keys than for the basis, so they are "
        "approximate or lost"
    ),
    "skin-moves-apart": Entry(
        "In glTF a skinned mesh follows its joints alone, but these also move apart from their armature",
        "Parent them to it, and animate the armature",
    ),
    "split-character": Entry(
        "These parts of a character were left out", "Export Character, in the sidebar, writes all of it"
    ),
    "strips-on-old-rest": Entry("Check these NLA strips, which add to others"),
    "uv-set-limit": Entry("Blender holds only the first {most} UV sets of a mesh"),
    "weights-without-deform": Entry(
        "These bones have weights but Deform is off; in glTF they deform",
        "Switch Deform on, or remove their vertex groups",
    ),
    "wrong-pose-label": Entry("The pose '{pose}' is no {label}, since {faults}{remedy}"),
    # Recording
    "disabled-not-recorded": Entry(
        "Blender does not move what is disabled in viewports, so these are recorded as still", "Enable them"
    ),
    "instance-not-recorded": Entry(
        "What moves inside these collection instances is not recorded", "Make them real first"
    ),
    "nodes-not-recorded": Entry(
        "Geometry Nodes replay with their inputs at the defaults on", "Apply the modifier first"
    ),
    "recording-cut-short": Entry(
        "{file} was not closed, as after a crash; everything up to its last whole block was read"
    ),
    "shapes-not-recorded": Entry("Absolute shape keys are not recorded, so they stay still on"),
    "shear-not-recorded": Entry("Some bones are sheared by their parents' stretch, which a recording does not hold"),
    "simulation-not-recorded": Entry("A recording holds no vertices, so the simulation is left out of"),
}
