<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
    <modelVersion>4.0.0</modelVersion>
    <!-- No public repository grants a group without a dot, so no stranger's jar can take its place. -->
    <groupId>surefoot</groupId>
    <artifactId>surefoot</artifactId>
    <version>0.1.0</version>
    <name>Surefoot</name>
    <description>The runtime of Surefoot's Kotlin SDKs</description>
    <licenses>
        <license><name>MIT</name></license>
        <license><name>Apache-2.0</name></license>
    </licenses>

    <properties>
        <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
        <project.build.outputTimestamp>2026-01-01T00:00:00Z</project.build.outputTimestamp>
        <kotlin.version>2.4.21</kotlin.version>
        <kotlin.compiler.jvmTarget>1.8</kotlin.compiler.jvmTarget>
        <kotlin.compiler.daemon>false</kotlin.compiler.daemon>
        <!-- uniffi's glue and the native library. `cargo xtask dist kotlin` puts them there. -->
        <surefoot.prebuilt>${project.basedir}/prebuilt</surefoot.prebuilt>
        <surefoot.build>${project.basedir}/target</surefoot.build>
    </properties>

    <dependencies>
        <dependency>
            <groupId>org.jetbrains.kotlin</groupId>
            <artifactId>kotlin-stdlib</artifactId>
            <version>2.4.21</version>
        </dependency>
        <dependency>
            <groupId>org.jetbrains.kotlinx</groupId>
            <artifactId>kotlinx-coroutines-core-jvm</artifactId>
            <version>1.11.0</version>
        </dependency>
        <dependency>
            <groupId>org.jetbrains.kotlinx</groupId>
            <artifactId>kotlinx-serialization-json-jvm</artifactId>
            <version>1.13.0</version>
        </dependency>
        <dependency>
            <groupId>net.java.dev.jna</groupId>
            <artifactId>jna</artifactId>
            <version>5.19.1</version>
        </dependency>
    </dependencies>

    <build>
        <directory>${surefoot.build}</directory>
        <resources>
            <resource><directory>${surefoot.prebuilt}/resources</directory></resource>
        </resources>
        <plugins>
            <plugin>
                <groupId>org.jetbrains.kotlin</groupId>
                <artifactId>kotlin-maven-plugin</artifactId>
                <version>${kotlin.version}</version>
                <executions>
                    <execution>
                        <goals><goal>compile</goal></goals>
                        <configuration>
                            <sourceDirs>
                                <sourceDir>src/main/kotlin</sourceDir>
                                <sourceDir>${surefoot.prebuilt}/kotlin</sourceDir>
                            </sourceDirs>
                            <args><arg>-Werror</arg></args>
                        </configuration>
                    </execution>
                </executions>
            </plugin>
            <plugin>
                <!-- Fails the build on any use of the JDK that Android 8.0 lacks. -->
                <groupId>org.codehaus.mojo</groupId>
                <artifactId>animal-sniffer-maven-plugin</artifactId>
                <version>1.28</version>
                <executions>
                    <execution>
                        <goals><goal>check</goal></goals>
                        <configuration>
                            <signature>
                                <groupId>com.toasttab.android</groupId>
                                <artifactId>gummy-bears-api-26</artifactId>
                                <version>0.12.0</version>
                            </signature>
                        </configuration>
                    </execution>
                </executions>
            </plugin>
        </plugins>
    </build>
</project>
