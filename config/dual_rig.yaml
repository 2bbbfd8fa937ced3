# Copy this file and pass it as rig:= or --rig. docs/cameras.md describes every key.
# With no mount given here, each camera's comes from /tf_static. Add one where TF has none:
#   mount: {yaw: -17.5, pitch: 0, roll: 0}   # degrees right, up, and right side down
cameras:
  left:
    image_topic: /left/image_raw
  right:
    image_topic: /right/image_raw
