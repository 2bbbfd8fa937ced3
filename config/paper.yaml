# The recipe of "Hybrid Deep Learning and Classical Image Processing for Real-Time Thermal Obstacle
# Detection in Aviation", as the baseline for the defaults. Not for flight: docs/architecture.md says why.
preprocess:
  dead_pixels: median
  destripe: false
  refocus: false
  bilateral: true
candidates:
  method: big_small
  budget: 50
  search_nearing: 0.0
  patches_every_s: 100.0
  flow_image_columns: 512
classifier:
  gammas: best_of_three
  gate_score: 0.0
  min_score: 0.95
  strength_weight: 0.0
  schedule: all
tracker:
  flow: farneback
  association: iou
  sideways_gate_px: 30.0
temporal_filter:
  hold_hits: 4
  count_predictions: true
  suppression_px: 192.0
wires:
  enabled: false
fusion:
  gate_deg: 10.0
  merge_within_camera: true
  max_azimuth_deg: 40.0
  min_elevation_deg: -20.0
  max_elevation_deg: 40.0
  margin_px: 12.0
