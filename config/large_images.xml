<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS loses messages larger than its 512 kB shared-memory segment. This profile gives each
  process 128 MB of /dev/shm and keeps UDP, so other machines still connect. It matters on the
  publisher: for the camera and the classifier, set FASTDDS_DEFAULT_PROFILES_FILE to this file
  (FASTRTPS_DEFAULT_PROFILES_FILE on Humble and Jazzy).
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>134217728</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
