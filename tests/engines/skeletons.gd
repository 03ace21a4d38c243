# Prints the bones of each skeleton that Godot makes of hero.glb, and the bone that each mesh hangs from.
extends SceneTree


func _process(_delta: float) -> bool:
	var document := GLTFDocument.new()
	var state := GLTFState.new()
	document.append_from_file("res://hero.glb", state)
	var scene := document.generate_scene(state)
	var skeletons := []
	for skeleton in scene.find_children("*", "Skeleton3D"):
		skeletons.append(range(skeleton.get_bone_count()).map(skeleton.get_bone_name))
	var meshes := {}
	for mesh in scene.find_children("*", "MeshInstance3D"):
		var holder := mesh.get_parent()
		while holder and not (holder is Skeleton3D or holder is BoneAttachment3D):
			holder = holder.get_parent()
		meshes[mesh.name] = holder.bone_name if holder is BoneAttachment3D else "skin" if holder and mesh.skin else ""
	print("SEEN ", JSON.stringify([skeletons, meshes]), " END")
	scene.free()
	return true
