# Loads a character and a clip library, and prints where Godot puts the joints.
extends SceneTree


func load_scene(path: String) -> Node:
	var document := GLTFDocument.new()
	var state := GLTFState.new()
	document.append_from_file(path, state)
	return document.generate_scene(state, 30, false, false)


func _process(_delta: float) -> bool:
	var plan: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://plan.json"))
	var character := load_scene("res://hero.glb")
	root.add_child(character)
	var player: AnimationPlayer = character.find_child("AnimationPlayer")
	var library := load_scene("res://library.glb")
	player.add_animation_library("library", library.find_child("AnimationPlayer").get_animation_library(""))
	var skeleton: Skeleton3D = character.find_children("*", "Skeleton3D")[0]
	var seen := []
	for shot in plan["shots"]:
		skeleton.reset_bone_poses()
		player.play(("library/" if shot["from_library"] else "") + shot["clip"])
		player.seek(shot["time"], true)
		var places := {}
		for bone in skeleton.get_bone_count():
			var at := (skeleton.global_transform * skeleton.get_bone_global_pose(bone)).origin
			places[skeleton.get_bone_name(bone)] = [at.x, at.y, at.z]
		seen.append(places)
	print("SEEN ", JSON.stringify(seen), " END")
	library.free()
	return true
