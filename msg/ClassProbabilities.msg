# A classifier's scores for one image, with what a plain sensor_msgs/Image cannot say.

string PROBABILITIES=probabilities
string LOGITS=logits
string LABELS=labels

# The header of the image that was classified.
std_msgs/Header header

# Rows x columns x classes on any grid, as 32FC<K> or 8UC<K>, or a label image.
# Its own header is not read.
sensor_msgs/Image scores

# One of the constants above. Empty leaves it to the score_kind parameter.
string kind

# By class id. May be empty.
string[] class_names

# The part of the image that the grid covers: left, top, width and height, in the image's pixels.
# It may reach past the image, as a letterbox does. All zeros leaves it to the fit parameter.
float32[4] region
