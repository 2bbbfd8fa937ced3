# Internal: one dataclass of thermobs_ros.core.data, on a hidden topic. Its layout is no public interface.
string fields   # JSON, with each array as its type, shape and offset in `arrays`
uint8[] arrays
