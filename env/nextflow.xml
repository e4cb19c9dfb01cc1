<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- Nextflow as its makers published it to Maven Central. `make env` copies the jars. -->
  <modelVersion>4.0.0</modelVersion>
  <groupId>atlasmith</groupId>
  <artifactId>nextflow-jars</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>io.nextflow</groupId>
      <artifactId>nextflow</artifactId>
      <version>24.10.5</version>
    </dependency>
    <!-- Mirrors lack this module at 24.10.5; its source is the same at 24.10.0. -->
    <dependency>
      <groupId>io.nextflow</groupId>
      <artifactId>nf-httpfs</artifactId>
      <version>24.10.0</version>
    </dependency>
  </dependencies>
</project>
