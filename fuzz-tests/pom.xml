<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.slotless</groupId>
    <artifactId>slotless-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>slotless-fuzz-tests</artifactId>
  <name>Slotless fuzz tests</name>
  <description>Jazzer targets for the parsers, in a module of their own so that its agent touches no other test</description>

  <dependencies>
    <dependency>
      <groupId>dev.slotless</groupId>
      <artifactId>slotless-source</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-api</artifactId>
      <version>${kafka.version}</version>
      <scope>test</scope>
    </dependency>
    <!-- The oracle for our converter. -->
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-json</artifactId>
      <version>${kafka.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>${jackson.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer-junit</artifactId>
      <version>0.30.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- A small heap turns a blow-up into a failure. -->
          <argLine>-Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Fuzzes, where the default build only replays the kept inputs. -->
    <profile>
      <id>fuzz</id>
      <properties>
        <fuzz.time>15s</fuzz.time>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <!-- Jazzer fuzzes one target in a JVM, so each has its own class. -->
              <reuseForks>false</reuseForks>
              <environmentVariables>
                <JAZZER_FUZZ>1</JAZZER_FUZZ>
              </environmentVariables>
              <systemPropertyVariables>
                <jazzer.max_duration>${fuzz.time}</jazzer.max_duration>
                <!-- Jazzer applies the timeout to each input. JUnit would apply it to the whole run. -->
                <junit.jupiter.execution.timeout.mode>disabled</junit.jupiter.execution.timeout.mode>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
