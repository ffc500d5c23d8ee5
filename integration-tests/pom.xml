<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.slotless</groupId>
    <artifactId>slotless-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>slotless-integration-tests</artifactId>
  <name>Slotless integration tests</name>

  <properties>
    <testcontainers.version>2.0.5</testcontainers.version>
    <it.tags>!containers</it.tags>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.slotless</groupId>
      <artifactId>slotless-common</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.slotless</groupId>
      <artifactId>slotless-source</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.slotless</groupId>
      <artifactId>slotless-sink</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.slotless</groupId>
      <artifactId>slotless-local-cluster</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- Only so that it is built first: the plugins stay off the tests' classpath. -->
    <dependency>
      <groupId>dev.slotless</groupId>
      <artifactId>slotless-test-plugins-debezium</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-api</artifactId>
      <version>${kafka.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-json</artifactId>
      <version>${kafka.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>4.3.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>${slf4j.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.testcontainers</groupId>
      <artifactId>testcontainers-kafka</artifactId>
      <version>${testcontainers.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.testcontainers</groupId>
      <artifactId>testcontainers-postgresql</artifactId>
      <version>${testcontainers.version}</version>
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
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <groups>${it.tags}</groups>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          <systemPropertyVariables>
            <org.slf4j.simpleLogger.defaultLogLevel>warn</org.slf4j.simpleLogger.defaultLogLevel>
            <org.slf4j.simpleLogger.log.org.apache.kafka>error</org.slf4j.simpleLogger.log.org.apache.kafka>
          </systemPropertyVariables>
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

  <profiles>
    <!-- Runs the smoke test that needs a Docker engine, in place of the other integration tests. -->
    <profile>
      <id>containers</id>
      <properties>
        <it.tags>containers</it.tags>
      </properties>
    </profile>
  </profiles>
</project>
