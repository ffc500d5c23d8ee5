# The worked example in containers: docker compose up --build
# With Prometheus and Grafana: docker compose --profile monitoring up --build
# For trying things out only: nothing is encrypted, and `docker compose down -v` deletes all data.

x-database: &database
  image: postgres:18
  healthcheck:
    # Over TCP, because the server that runs the init script listens only on its socket.
    test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
    interval: 2s
    retries: 60

services:
  source-db:
    <<: *database
    ports: ["127.0.0.1:5433:5432"]
    environment:
      DB_NAME: cdc_source
      DB_PASSWORD: &password ${DB_PASSWORD:-example}
      POSTGRES_PASSWORD: *password
    volumes:
      - ./docker/init-database.sh:/docker-entrypoint-initdb.d/init-database.sh:ro
      - ./sql/example-source.sql:/example.sql:ro

  destination-db:
    <<: *database
    ports: ["127.0.0.1:5434:5432"]
    environment:
      DB_NAME: cdc_destination
      DB_PASSWORD: *password
      POSTGRES_PASSWORD: *password
    volumes:
      - ./docker/init-database.sh:/docker-entrypoint-initdb.d/init-database.sh:ro
      - ./sql/example-destination.sql:/example.sql:ro

  kafka:
    image: apache/kafka:4.1.1
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      retries: 30

  schema-registry:
    image: confluentinc/cp-schema-registry:8.0.0
    ports: ["127.0.0.1:8081:8081"]
    depends_on:
      kafka: {condition: service_healthy}
    environment:
      SCHEMA_REGISTRY_HOST_NAME: schema-registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: kafka:19092
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/8081"]
      interval: 5s
      retries: 60

  connect:
    build:
      context: .
      dockerfile: docker/connect.Dockerfile
    ports: ["127.0.0.1:8083:8083"]
    volumes:
      - ./config/monitoring:/monitoring:ro
    depends_on:
      kafka: {condition: service_healthy}
      schema-registry: {condition: service_healthy}
    environment:
      DB_PASSWORD: *password
      KAFKA_OPTS: -javaagent:/opt/jmx_prometheus_javaagent.jar=9404:/monitoring/jmx-exporter.yml
      CONNECT_BOOTSTRAP_SERVERS: kafka:19092
      CONNECT_REST_ADVERTISED_HOST_NAME: connect
      CONNECT_GROUP_ID: connect
      CONNECT_CONFIG_STORAGE_TOPIC: connect-configs
      CONNECT_OFFSET_STORAGE_TOPIC: connect-offsets
      CONNECT_STATUS_STORAGE_TOPIC: connect-status
      CONNECT_CONFIG_STORAGE_REPLICATION_FACTOR: 1
      CONNECT_OFFSET_STORAGE_REPLICATION_FACTOR: 1
      CONNECT_STATUS_STORAGE_REPLICATION_FACTOR: 1
      CONNECT_OFFSET_FLUSH_INTERVAL_MS: 5000
      CONNECT_PLUGIN_PATH: /usr/share/java,/opt/plugins
      CONNECT_CONFIG_PROVIDERS: env
      CONNECT_CONFIG_PROVIDERS_ENV_CLASS: org.apache.kafka.common.config.provider.EnvVarConfigProvider
      CONNECT_KEY_CONVERTER: &converter ${CONVERTER:-org.apache.kafka.connect.json.JsonConverter}
      CONNECT_VALUE_CONVERTER: *converter
      CONNECT_KEY_CONVERTER_SCHEMA_REGISTRY_URL: http://schema-registry:8081
      CONNECT_VALUE_CONVERTER_SCHEMA_REGISTRY_URL: http://schema-registry:8081
    healthcheck:
      # With bash alone, because not every release of the image has curl.
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/8083 && printf 'GET /health HTTP/1.0\r\n\r\n' >&3 && read -r _ status _ <&3 && ((status == 200))
      interval: 5s
      retries: 60

  register-connectors:
    image: curlimages/curl:8.16.0
    depends_on:
      connect: {condition: service_healthy}
      source-db: {condition: service_healthy}
      destination-db: {condition: service_healthy}
    entrypoint: [sh, /register-connectors.sh, "http://connect:8083", /config]
    volumes:
      - ./docker/register-connectors.sh:/register-connectors.sh:ro
      - ./config:/config:ro

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./config/monitoring:/etc/prometheus:ro

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
    volumes:
      - ./docker/grafana-datasource.yml:/etc/grafana/provisioning/datasources/slotless.yml:ro
      - ./docker/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/slotless.yml:ro
      - ./config/monitoring/dashboard.json:/dashboards/slotless.json:ro
