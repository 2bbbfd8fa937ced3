cmake_minimum_required(VERSION 3.20)
project(thermobs_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES geometry_msgs std_msgs)

# The messages have already made a Python package of this name, so the code is added to that.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME} DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY config DESTINATION ${python_dir}/${PROJECT_NAME})
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

# One script serves every executable: it runs what it is named after.
foreach(name ingest preprocess candidates classifier tracker temporal_filter fusion landing_zone wires graph sounder)
  install(PROGRAMS scripts/node DESTINATION lib/${PROJECT_NAME} RENAME ${name})
endforeach()
install(PROGRAMS scripts/thermobs DESTINATION bin)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
