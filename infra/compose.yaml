# Headgate on one machine, with one broker and no TLS. Only its own port is published, and only on loopback.
name: headgate

services:
  headgate:
    build: { context: .., dockerfile: infra/Dockerfile }
    command: [serve, --kafka]
    environment:
      HEADGATE_ADMIN_KEY: ${HEADGATE_ADMIN_KEY:?set it to the output of openssl rand -hex 24}
      HEADGATE_RUNTIME_KEY: ${HEADGATE_RUNTIME_KEY:?set it to the output of openssl rand -hex 24}
      HEADGATE_KAFKA_BROKERS: kafka:9092
      HEADGATE_REDIS_URL: redis://redis:6379
      HEADGATE_SCHEMA_REGISTRY_URL: http://registry:8081
    ports: ["127.0.0.1:8787:8787"]
    # It has the keyring.
    volumes: [headgate:/data]
    tmpfs: [/tmp]
    read_only: true
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 50s
    restart: unless-stopped
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8787/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      start_period: 60s
    depends_on:
      kafka: { condition: service_healthy }
      redis: { condition: service_healthy }
      registry: { condition: service_healthy }

  kafka:
    image: apache/kafka:4.3.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: [kafka:/var/lib/kafka/data]
    restart: unless-stopped
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      start_period: 60s

  redis:
    image: redis:7.4-alpine
    # It is rebuilt from the log, so it keeps nothing on disk.
    command: [redis-server, --maxmemory-policy, noeviction, --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  # It keeps its schemas in Kafka. One that forgot them would leave the log unreadable.
  registry:
    image: confluentinc/cp-schema-registry:8.0.0
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:9092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1
    restart: unless-stopped
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/8081"]
      interval: 5s
      start_period: 60s
    depends_on:
      kafka: { condition: service_healthy }

volumes:
  headgate:
  kafka:
