"""rclpy's Image, filled in at the cost of one copy."""

from sensor_msgs.msg import Image
from std_msgs.msg import Header

from temporal_smoothing.messages.pixels import ImageFields


def image_message(header: Header, fields: ImageFields) -> Image:
    layout = {name: value for name, value in vars(fields).items() if name != "data"}
    message = Image(header=header, **layout)
    message.data.frombytes(fields.data)  # assigning to `data` would visit each byte in Python
    return message
