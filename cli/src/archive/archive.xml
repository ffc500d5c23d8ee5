<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>cli</id>
  <formats>
    <format>zip</format>
  </formats>
  <files>
    <file>
      <source>${project.basedir}/../LICENSE</source>
    </file>
    <file>
      <source>${project.basedir}/src/archive/slotless</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>${project.basedir}/../config</directory>
      <outputDirectory>config</outputDirectory>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <scope>runtime</scope>
      <!-- It talks to no broker, and so needs none of the client's compression. -->
      <excludes>
        <exclude>com.github.luben:zstd-jni</exclude>
        <exclude>*:lz4-java</exclude>
        <exclude>org.xerial.snappy:snappy-java</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
