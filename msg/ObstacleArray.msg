# Every confirmed obstacle. An empty list means "none seen" only while the status is OK.

uint8 INITIALISING=0  # too few frames so far to have confirmed anything
uint8 OK=1            # every stage runs on fresh, usable frames
uint8 DEGRADED=2      # it still sees, with the losses named in `reasons`
uint8 BLIND=3         # no usable frames

std_msgs/Header header  # the newest frame's own stamp, and the aircraft frame
uint8 status
string[] reasons
Obstacle[] obstacles
