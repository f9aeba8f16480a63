# The whole stack on one machine: a router, two nodes and their stores. docs/operate/deploy.md says how to use it.
# Only the router is published, and only on loopback.
name: questd

x-questd: &questd
  image: questd:local
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 40s # above --drain-timeout
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:7480/readyz"]
    interval: 5s
    retries: 12

x-stores: &stores
  QUESTD_REDIS: redis://:${STACK_PASSWORD:?set it to letters and digits, for the three databases}@redis:6379
  QUESTD_MONGO: mongodb://questd:${STACK_PASSWORD}@mongo:27017/questd?authSource=admin
  QUESTD_MYSQL: questd:${STACK_PASSWORD}@tcp(mysql:3306)/questd

x-node: &node
  <<: *questd
  command:
    - serve
    - --http=0.0.0.0:7480
    - --tcp=0.0.0.0:7481
    - --data=/data
    - --catalog=/catalog
    - --tokens=/secrets/tokens
    - --kafka=kafka:9092
    - --kafka-topic=events
  depends_on:
    tokens: {condition: service_completed_successfully}
    topics: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
    mongo: {condition: service_healthy}
    mysql: {condition: service_healthy}

x-ready: &ready
  interval: 5s
  timeout: 20s
  retries: 30

services:
  router:
    <<: *questd
    command:
      - route
      - --http=0.0.0.0:7480
      - --tcp=0.0.0.0:7481
      - --tokens=/secrets/tokens
      - --node-token-file=/secrets/router.token
    environment:
      QUESTD_REDIS: redis://:${STACK_PASSWORD}@redis:6379
    ports: ["127.0.0.1:7480:7480", "127.0.0.1:7481:7481"]
    volumes: ["secrets:/secrets:ro"]
    depends_on:
      node-1: {condition: service_healthy}
      node-2: {condition: service_healthy}

  node-1:
    <<: *node
    environment: {<<: *stores, QUESTD_NODE_NAME: node-1, QUESTD_ADVERTISE: node-1}
    volumes: ["node-1:/data", "secrets:/secrets:ro", "../catalog:/catalog:ro"]

  node-2:
    <<: *node
    environment: {<<: *stores, QUESTD_NODE_NAME: node-2, QUESTD_ADVERTISE: node-2}
    volumes: ["node-2:/data", "secrets:/secrets:ro", "../catalog:/catalog:ro"]

  # Builds the image, and makes each token that does not exist yet.
  tokens:
    image: questd:local
    pull_policy: build
    build: ../..
    network_mode: none
    working_dir: /secrets
    entrypoint: [sh, -ec]
    command:
      - |
        umask 077
        test -s admin.token || questd token admin operator --tokens tokens >admin.token
        test -s game.token || questd token game ingest,display --tokens tokens >game.token
        test -s router.token || questd token router ingest,display --tokens tokens >router.token
    volumes: ["secrets:/secrets"]

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --requirepass, "${STACK_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${STACK_PASSWORD}
    volumes: ["redis:/data"]
    healthcheck:
      <<: *ready
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]

  mongo:
    image: mongo:8
    restart: unless-stopped
    environment:
      MONGO_INITDB_ROOT_USERNAME: questd
      MONGO_INITDB_ROOT_PASSWORD: ${STACK_PASSWORD}
    volumes: ["mongo:/data/db"]
    healthcheck:
      <<: *ready
      # By name, since the server that sets up a new volume listens only on loopback.
      test: [CMD, mongosh, --quiet, --host, mongo, --eval, "db.adminCommand('ping')"]

  mysql:
    image: mysql:9
    restart: unless-stopped
    environment:
      MYSQL_DATABASE: questd
      MYSQL_USER: questd
      MYSQL_PASSWORD: ${STACK_PASSWORD}
      MYSQL_ROOT_PASSWORD: ${STACK_PASSWORD}
    volumes: ["mysql:/var/lib/mysql"]
    healthcheck:
      <<: *ready
      # Over TCP, since the server that sets up a new volume has only a socket.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1]

  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *ready
      interval: 15s
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]

  topics:
    image: apache/kafka:4.1.1
    entrypoint: [/opt/kafka/bin/kafka-topics.sh]
    command: [--bootstrap-server, "kafka:9092", --create, --if-not-exists, --topic, events, --partitions, "8"]
    depends_on:
      kafka: {condition: service_healthy}

volumes:
  secrets:
  node-1:
  node-2:
  redis:
  mongo:
  mysql:
  kafka:
