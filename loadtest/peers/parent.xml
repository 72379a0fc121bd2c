<?xml version="1.0" encoding="UTF-8"?>
<!-- The parent of each peer's pom. `peer NAME`, in ../lib.sh, builds NAME.xml into target/peers/NAME. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.baler.peers</groupId>
  <artifactId>parent</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <iceberg.version>1.12.0</iceberg.version>
    <hadoop.version>3.5.0</hadoop.version>
  </properties>

  <build>
    <defaultGoal>compiler:compile dependency:build-classpath</defaultGoal>
    <sourceDirectory>src</sourceDirectory>
    <directory>../../target/peers/${project.artifactId}</directory>
    <outputDirectory>${project.build.directory}/classes</outputDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <proc>none</proc>
          <parameters>true</parameters>
          <!-- The compiler finds the other sources that these use. -->
          <includes>
            <include>${drivers}.java</include>
          </includes>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <outputFile>${project.build.directory}/classpath</outputFile>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
