<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.drover</groupId>
    <artifactId>drover</artifactId>
    <version>0.2.0</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>drover-it-tests</artifactId>
  <description>Black-box tests on real processes, and the rules that span modules.</description>

  <dependencies>
    <dependency>
      <groupId>dev.drover</groupId>
      <artifactId>drover-server</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.drover</groupId>
      <artifactId>drover-cli</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.drover</groupId>
      <artifactId>drover-agent</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.microsoft.playwright</groupId>
      <artifactId>playwright</artifactId>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <!-- A Node.js for every platform. The machine's own is used. -->
          <groupId>com.microsoft.playwright</groupId>
          <artifactId>driver-bundle</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.github.davidmoten</groupId>
      <artifactId>subethasmtp</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <!-- Only so that the distribution is built first. -->
      <groupId>dev.drover</groupId>
      <artifactId>drover-deploy</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <properties>
    <!-- it-tests/run clears this when it is asked for the full run. -->
    <excludedGroups>full</excludedGroups>
    <drover.classesAtOnce>2</drover.classesAtOnce>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          <classesDirectory>${project.build.outputDirectory}</classesDirectory>
          <environmentVariables>
            <LC_ALL>C.UTF-8</LC_ALL>
          </environmentVariables>
          <systemPropertyVariables>
            <drover.distribution>${project.basedir}/../deploy/target/drover</drover.distribution>
          </systemPropertyVariables>
          <properties>
            <!-- Each class has a cluster of its own and mostly waits, so classes run side by side. -->
            <configurationParameters>
              junit.jupiter.execution.parallel.enabled = true
              junit.jupiter.execution.parallel.mode.classes.default = concurrent
              junit.jupiter.execution.parallel.config.strategy = fixed
              junit.jupiter.execution.parallel.config.fixed.parallelism = ${drover.classesAtOnce}
              junit.jupiter.execution.parallel.config.fixed.max-pool-size = ${drover.classesAtOnce}
              junit.jupiter.execution.timeout.default = 10m
            </configurationParameters>
          </properties>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
