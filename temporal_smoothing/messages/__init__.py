"""Messages to arrays and back. Only fields are read, so rclpy's and rosbags' classes both serve."""
