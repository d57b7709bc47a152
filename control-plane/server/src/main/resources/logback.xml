<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{yyyy-MM-dd'T'HH:mm:ss.SSSX,UTC} %-5level %logger{0}: %msg%n%ex{12}</pattern>
    </encoder>
  </appender>
  <logger name="dev.drover" level="INFO"/>
  <!-- A pool warns once for each connection when the database goes; the server says it once. -->
  <logger name="com.zaxxer.hikari" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
