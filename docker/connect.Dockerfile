FROM eclipse-temurin:17-jdk AS build
COPY . /src
WORKDIR /src
RUN ./mvnw -B -ntp package -Dmaven.test.skip -pl source-connector,sink-connector -am
RUN ./mvnw -B -ntp -N dependency:copy -Dartifact=io.prometheus.jmx:jmx_prometheus_javaagent:1.0.1 \
    -Dmdep.stripVersion -DoutputDirectory=/agent
WORKDIR /plugins
RUN jar xf /src/source-connector/target/*.zip && jar xf /src/sink-connector/target/*.zip

# This image comes with io.confluent.connect.avro.AvroConverter.
FROM confluentinc/cp-kafka-connect:8.0.0
COPY --from=build /plugins /opt/plugins
COPY --from=build /agent /opt
