<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder class="ch.qos.logback.classic.encoder.JsonEncoder">
      <withContext>false</withContext>
      <withSequenceNumber>false</withSequenceNumber>
      <withNanoseconds>false</withNanoseconds>
      <withFormattedMessage>true</withFormattedMessage>
    </encoder>
  </appender>
  <logger name="dev.drover" level="INFO"/>
  <!-- A pool warns once for each connection when the database goes; the server says it once. -->
  <logger name="com.zaxxer.hikari" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
