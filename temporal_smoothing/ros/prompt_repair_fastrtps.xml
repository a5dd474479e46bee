<?xml version="1.0" encoding="UTF-8"?>
<!--
  A large reliable message overflows the publisher's shared memory and is completed in rounds of
  repair. A reader waits 5 ms before each by default. Transports and discovery stay as they are.
  This is the spelling of Fast DDS 2 (Humble and Jazzy).
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <data_reader profile_name="prompt_repair" is_default_profile="true">
    <times>
      <heartbeatResponseDelay>
        <sec>0</sec>
        <nanosec>200000</nanosec>
      </heartbeatResponseDelay>
    </times>
  </data_reader>
</profiles>
