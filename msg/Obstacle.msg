# Angles are radians in the aircraft frame. Whatever is unknown is NaN.

uint8 NONE=0
uint8 CAUTION=1
uint8 WARNING=2

uint32 id      # lasts as long as the obstacle is tracked, also from one camera to the next
string kind    # "vertical"; "unclassified" while the classifier is lost; "person" or "vehicle" in landing-zone mode
float32 score  # from 0 to 1

float64 azimuth                  # of the top, positive right
float64 elevation                # of the top, positive up
geometry_msgs/Vector3 direction  # the same as a unit vector: x forward, y left, z up
float64 angular_width
float64 angular_height

float64 range            # metres to the top; it needs odometry
float64 range_sigma      # one standard deviation
float64 time_to_contact  # seconds to the closest approach
uint8 threat

bool coasting      # predicted, not seen in the newest frame
string[] cameras   # those that see it
ImageLine[] lines  # where each of `cameras` sees it
