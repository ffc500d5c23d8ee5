<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.slotless</groupId>
    <artifactId>slotless-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>slotless-test-plugins-apicurio</artifactId>
  <packaging>pom</packaging>
  <name>Slotless test plugins: Apicurio</name>

  <modules>
    <module>converter</module>
    <module>registry</module>
  </modules>

  <properties>
    <!-- A registry that can be assembled from Maven Central alone. Newer converters do not work with it. -->
    <apicurio.version>2.1.5.Final</apicurio.version>
  </properties>

  <!-- Switches off the repositories that Apicurio's poms add. -->
  <repositories>
    <repository>
      <id>confluent</id>
      <url>file:unused</url>
      <releases><enabled>false</enabled></releases>
      <snapshots><enabled>false</enabled></snapshots>
    </repository>
    <repository>
      <id>jitpack.io</id>
      <url>file:unused</url>
      <releases><enabled>false</enabled></releases>
      <snapshots><enabled>false</enabled></snapshots>
    </repository>
  </repositories>
</project>
