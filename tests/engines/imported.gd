# Plays what the editor has imported, and prints each clip's loop mode, joints and root motion.
extends SceneTree


func places(skeleton: Skeleton3D) -> Dictionary:
	var found := {}
	for bone in skeleton.get_bone_count():
		var at := (skeleton.global_transform * skeleton.get_bone_global_pose(bone)).origin
		found[skeleton.get_bone_name(bone)] = [at.x, at.y, at.z]
	return found


func played(player: AnimationPlayer, skeleton: Skeleton3D, clip: String, times: Array) -> Dictionary:
	var animation := player.get_animation(clip)
	var frames := []
	player.root_motion_track = NodePath()
	player.play(clip)
	for time in times:
		player.seek(min(time, animation.length), true)
		frames.append(places(skeleton))
	player.stop()
	player.root_motion_track = "%GeneralSkeleton:Root"
	player.play(clip)
	player.advance(0)
	var travel := Vector3.ZERO
	for step in 90:
		player.advance(1.0 / 30)
		travel += player.get_root_motion_position()
	player.stop()
	return {"loop": animation.loop_mode, "frames": frames, "travel": [travel.x, travel.y, travel.z]}


func _process(_delta: float) -> bool:
	var plan: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://plan.json"))
	var seen := {}
	for file in plan["characters"]:
		var character: Node = load("res://" + file).instantiate()
		root.add_child(character)
		var player: AnimationPlayer = character.get_node("AnimationPlayer")
		var skeleton: Skeleton3D = character.get_node("%GeneralSkeleton")
		player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
		player.add_animation_library("library", load("res://" + plan["library"]))
		seen[file] = {"name": character.name, "rest": places(skeleton), "clips": {}}
		for clip in player.get_animation_list():
			seen[file]["clips"][clip] = played(player, skeleton, clip, plan["times"])
	print("SEEN ", JSON.stringify(seen), " END")
	return true
