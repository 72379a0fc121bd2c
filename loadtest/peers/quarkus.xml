<?xml version="1.0" encoding="UTF-8"?>
<!-- Quarkus with one empty route. Keep its version the same as Baler's. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.baler.peers</groupId>
    <artifactId>parent</artifactId>
    <version>1</version>
    <relativePath>parent.xml</relativePath>
  </parent>
  <artifactId>quarkus</artifactId>

  <properties>
    <drivers>EmptyRoute</drivers>
    <quarkus.version>3.33.2</quarkus.version>
    <quarkus.analytics.disabled>true</quarkus.analytics.disabled>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.quarkus</groupId>
        <artifactId>quarkus-bom</artifactId>
        <version>${quarkus.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>io.quarkus</groupId>
      <artifactId>quarkus-rest</artifactId>
    </dependency>
  </dependencies>

  <build>
    <defaultGoal>compiler:compile quarkus:build dependency:build-classpath</defaultGoal>
    <plugins>
      <plugin>
        <groupId>io.quarkus</groupId>
        <artifactId>quarkus-maven-plugin</artifactId>
        <version>${quarkus.version}</version>
      </plugin>
    </plugins>
  </build>
</project>
