"""The ROS 2 nodes, one folder each. Nothing else in the package imports rclpy."""
