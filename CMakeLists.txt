cmake_minimum_required(VERSION 3.16)
project(temporal_smoothing)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/ClassProbabilities.msg
  DEPENDENCIES sensor_msgs std_msgs)

# ament_python_install_package would clash with the generated package of the same name.
# Ours goes into the same folder afterwards, so that its __init__.py replaces the empty one.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${python_dir}/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE
  PATTERN large_images.xml EXCLUDE)
# In the source tree this file is a link, which would dangle once installed.
install(FILES config/large_images.xml DESTINATION ${python_dir}/${PROJECT_NAME}/ros/common)

install(PROGRAMS scripts/classifier scripts/player scripts/smoother DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/temporal-smoothing DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
