<?xml version="1.0" encoding="UTF-8"?>
<!--
  A large reliable message overflows the publisher's shared memory and is completed in rounds of
  repair. A reader waits 5 ms before each by default. Transports and discovery stay as they are.
  This is the spelling of Fast DDS 3 (Kilted).
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <data_reader profile_name="prompt_repair" is_default_profile="true">
    <times>
      <heartbeat_response_delay>
        <sec>0</sec>
        <nanosec>200000</nanosec>
      </heartbeat_response_delay>
    </times>
  </data_reader>
</profiles>
