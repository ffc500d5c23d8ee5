<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.slotless</groupId>
    <artifactId>slotless-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>slotless-local-cluster</artifactId>
  <name>Slotless local cluster</name>
  <description>PostgreSQL, Kafka and Connect as child processes, for the demo, tests and benchmarks</description>

  <properties>
    <postgres.platform>linux-amd64</postgres.platform>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>${jackson.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-compress</artifactId>
      <version>1.28.0</version>
    </dependency>
    <dependency>
      <groupId>org.tukaani</groupId>
      <artifactId>xz</artifactId>
      <version>1.11</version>
    </dependency>

    <!-- What the child processes run. The build records where these files are. -->
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${kafka.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-runtime</artifactId>
      <version>${kafka.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-slf4j-impl</artifactId>
      <version>2.25.5</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.zonky.test.postgres</groupId>
      <artifactId>embedded-postgres-binaries-${postgres.platform}</artifactId>
      <version>${postgres.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>kafka-classpath</id>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <!-- A stock worker has none of these, so a plugin that forgot to pack its driver fails here too. -->
              <excludeGroupIds>
                org.postgresql,org.checkerframework,io.zonky,org.tukaani,commons-io,commons-codec,
                org.junit,org.opentest4j,org.apiguardian,org.assertj,net.bytebuddy,net.jqwik
              </excludeGroupIds>
              <excludeArtifactIds>commons-compress</excludeArtifactIds>
              <outputFile>${project.build.directory}/kafka.classpath</outputFile>
            </configuration>
          </execution>
          <execution>
            <id>postgres-archive</id>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeGroupIds>io.zonky.test.postgres</includeGroupIds>
              <outputFile>${project.build.directory}/postgres.classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>linux-arm64v8</id>
      <activation>
        <os>
          <name>Linux</name>
          <arch>aarch64</arch>
        </os>
      </activation>
      <properties>
        <postgres.platform>linux-arm64v8</postgres.platform>
      </properties>
    </profile>
    <profile>
      <id>darwin-amd64</id>
      <activation>
        <os>
          <family>mac</family>
          <arch>x86_64</arch>
        </os>
      </activation>
      <properties>
        <postgres.platform>darwin-amd64</postgres.platform>
      </properties>
    </profile>
    <profile>
      <id>darwin-arm64v8</id>
      <activation>
        <os>
          <family>mac</family>
          <arch>aarch64</arch>
        </os>
      </activation>
      <properties>
        <postgres.platform>darwin-arm64v8</postgres.platform>
      </properties>
    </profile>
  </profiles>
</project>
