# See docs/compose.md. Every secret comes from .env, and none has a default.
name: terrace

x-image: &image
  image: terrace-lakehouse:0.1.0
  build: .
  user: terrace
  init: true
  restart: unless-stopped
  networks: [inside]

x-engine: &engine
  <<: *image
  configs: [{source: engine, target: /data/engine.yml}]
  volumes:
    - warehouse:/data/warehouse
    - extracts:/data/extracts
    - home:/home/terrace
    - ./landing:/data/landing
  environment: &settings
    TERRACE_CONFIG: /data/engine.yml
    TERRACE_SPARK_TOKEN: ${TERRACE_SPARK_TOKEN:?see docs/compose.md}
    POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/compose.md}
    AIRFLOW_HOME: /home/terrace/airflow
    AIRFLOW__API__BASE_URL: http://127.0.0.1:8080
    AIRFLOW__API__SECRET_KEY: ${AIRFLOW_SECRET:?see docs/compose.md}
    AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_SECRET:?see docs/compose.md}
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
    AIRFLOW__CORE__DAGS_FOLDER: /project/dags
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://airflow-api:8080/execution/
    AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?see docs/compose.md}
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__CORE__PARALLELISM: "4"
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /home/terrace/airflow/passwords.json
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://terrace:${POSTGRES_PASSWORD:?see docs/compose.md}@postgres:5432/postgres
  depends_on: &prepared
    prepare: {condition: service_completed_successfully}

x-health: &health
  interval: 15s
  timeout: 60s
  start_period: 5m

services:
  postgres:
    image: postgres:17.7-bookworm
    user: postgres
    restart: unless-stopped
    networks: [inside]
    volumes: [postgres:/var/lib/postgresql/data]
    environment:
      POSTGRES_USER: terrace
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/compose.md}
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, terrace]

  prepare:
    <<: *engine
    command: [terrace, serve, prepare]
    restart: "no"
    environment:
      <<: *settings
      TERRACE_AIRFLOW_PASSWORD: ${TERRACE_AIRFLOW_PASSWORD:?see docs/compose.md}
    depends_on:
      postgres: {condition: service_healthy}

  spark-master:
    <<: *image
    command: [spark-class, org.apache.spark.deploy.master.Master, --host, spark-master, --port, "7077"]
    environment:
      SPARK_MASTER_OPTS: -Dspark.master.rest.enabled=false
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "</dev/tcp/spark-master/7077"]

  spark-worker:
    <<: *image
    command: [spark-class, org.apache.spark.deploy.worker.Worker, --host, spark-worker, --port, "7078", "spark://spark-master:7077"]
    environment:
      SPARK_WORKER_DIR: /home/terrace/work
    volumes: [warehouse:/data/warehouse]
    depends_on:
      spark-master: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "</dev/tcp/spark-worker/7078"]

  spark-server:
    <<: *engine
    command: [terrace, serve, spark, --host, 0.0.0.0, --connect-port, "15002", --jdbc-port, "10000"]
    depends_on:
      <<: *prepared
      spark-worker: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/10000"]

  airflow-api:
    <<: *engine
    command: [airflow, api-server, --host, 0.0.0.0, --port, "8080"]
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/8080"]

  airflow-dag-processor:
    <<: *engine
    command: [airflow, dag-processor]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob]

  airflow-scheduler:
    <<: *engine
    command: [python, -m, terrace.services.scheduler, scheduler, --skip-serve-logs]
    depends_on:
      airflow-api: {condition: service_healthy}
      spark-server: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob]

  # Another account, a read-only mount and a network of its own: it reads gold, and can reach nothing else.
  analysts:
    <<: *image
    command: [terrace, serve, analysts, --host, 0.0.0.0, --connect-port, "15003", --jdbc-port, "10001"]
    user: analyst
    networks: [outside]
    ports: ["127.0.0.1:15003:15003", "127.0.0.1:10001:10001"]
    configs: [{source: analysts, target: /data/analysts.yml}]
    volumes:
      - warehouse:/data/warehouse:ro
      - analyst-home:/home/analyst
    environment:
      TERRACE_CONFIG: /data/analysts.yml
      TERRACE_ANALYSTS_PASSWORD: ${TERRACE_ANALYSTS_PASSWORD:?see docs/compose.md}
    depends_on: *prepared
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/10001"]

configs:
  engine:
    content: |
      locations:
        landing: /data/landing
        warehouse: /data/warehouse
        extracts: /data/extracts
        runtime: /tmp/runtime
      gold_readers: [analyst]
      spark:
        master: spark://spark-master:7077
        remote: sc://spark-server:15002/;authorization=Bearer%20$${TERRACE_SPARK_TOKEN}
        metastore:
          url: jdbc:postgresql://postgres:5432/postgres
          user: terrace
          password: $${POSTGRES_PASSWORD}
        conf:
          spark.driver.host: spark-server
          spark.sql.shuffle.partitions: 16
  analysts:
    content: |
      locations:
        warehouse: /data/warehouse
        runtime: /tmp/runtime

networks: {inside: {}, outside: {}}

volumes: {postgres: {}, warehouse: {}, extracts: {}, home: {}, analyst-home: {}}
