# An obstacle's axis in pixels of the input image. The centre of the top left pixel is (0, 0).
float32 top_x
float32 top_y
float32 base_x
float32 base_y
float32 width
