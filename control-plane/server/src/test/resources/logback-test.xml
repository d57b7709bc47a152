<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%level %logger{0}: %msg%n</pattern></encoder>
  </appender>
  <!-- The simulation fails writes by the thousand, on purpose. -->
  <root level="ERROR">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
