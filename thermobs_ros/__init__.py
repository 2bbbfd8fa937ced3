# colcon generates thermobs_ros.msg into its own tree; this joins that tree to a source checkout.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
