# The defaults are built in, and docs/parameters.md lists them. Copy this file, keep only what you change,
# and pass it as config:= or --config. For example:
#
# classifier:
#   min_score: 0.9
# threat:
#   corridor_m: 50
