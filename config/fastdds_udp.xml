<?xml version="1.0" encoding="UTF-8"?>
<!-- For what hears a driver. Any driver then sends by UDP, into a buffer that holds whole frames, and so needs no profile.
     It needs net.core.rmem_max of 4194304 or more, and is worse than fastdds.xml without.
     Shared memory stays, for what this process sends. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>thermobs_udp</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>thermobs_shm</transport_id>
      <type>SHM</type>
      <segment_size>10485760</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="thermobs" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>thermobs_udp</transport_id>
        <transport_id>thermobs_shm</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
    </rtps>
  </participant>
  <data_reader profile_name="thermobs_reader" is_default_profile="true">
    <times>
      <heartbeatResponseDelay><sec>0</sec><nanosec>0</nanosec></heartbeatResponseDelay>
    </times>
  </data_reader>
</profiles>
