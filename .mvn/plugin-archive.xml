<?xml version="1.0" encoding="UTF-8"?>
<!-- A Connect plugin: one directory, to be unpacked under the worker's plugin.path. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>plugin</id>
  <formats>
    <format>zip</format>
  </formats>
  <files>
    <file>
      <source>${project.basedir}/../LICENSE</source>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <scope>runtime</scope>
    </dependencySet>
  </dependencySets>
</assembly>
