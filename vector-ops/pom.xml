<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.rabbet</groupId>
    <artifactId>rabbet</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>vector-ops</artifactId>
  <description>Loops over memory that know nothing of joins</description>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <!-- The kernels branch on the vector width, so x86 also runs the branches that Arm takes. -->
          <execution>
            <id>narrow-vectors</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <argLine>${jvm.flags} -XX:MaxVectorSize=16</argLine>
              <test>TwinsTest</test>
              <reportNameSuffix>128-bits</reportNameSuffix>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- javac always warns of sun.misc.Unsafe, so the one class that names it is compiled first and apart. -->
    <profile>
      <id>lint</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <executions>
              <execution>
                <id>unsafe</id>
                <phase>process-sources</phase>
                <goals>
                  <goal>compile</goal>
                </goals>
                <configuration>
                  <includes>**/Memory.java</includes>
                  <failOnWarning>false</failOnWarning>
                  <compilerArgs combine.children="append">
                    <arg>-Xplugin:ErrorProne ${errorprone.flags} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=dev.rabbet</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <excludes>**/Memory.java</excludes>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
