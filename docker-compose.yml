# docker compose up                  the database, the corpus stages and the web page
# docker compose --profile gpu up    pretraining and fine-tuning as well
# See docs/docker.md.

x-build: &build
  context: .
  target: corpus
  args:
    MEDA_UID: ${MEDA_UID:-1000}
    MEDA_PROGRAMS: ${MEDA_PROGRAMS-chromium libreoffice-writer}

x-meda: &meda
  build: *build
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    MEDA_DB: postgresql://meda@db/meda
    MEDA_SAMPLE_DB: postgresql://meda@db/sample
    MEDA_SAMPLE_FOLDER: /sample
    PGPASSFILE: /secrets/pgpass
    HF_HOME: /hub
    # Passed on from the shell or .env, if they are set there.
    MEDA_SAMPLE_MODEL:
    MEDA_TOKEN:
    MEDA_CONTACT:
    HF_HUB_OFFLINE:
    HF_ENDPOINT:
    HF_TOKEN:
  volumes:
    - .:/project
    - output:/project/output
    - sample:/sample
    - hub:/hub
    - secrets:/secrets
  depends_on:
    migrate: {condition: service_completed_successfully}

x-training: &training
  <<: *meda
  profiles: [gpu]
  build:
    <<: *build
    target: training
  shm_size: 8gb
  # Training writes a checkpoint on SIGTERM.
  stop_grace_period: 5m
  deploy:
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: all, capabilities: [gpu]}

services:
  password:
    <<: *meda
    command: meda-service password
    depends_on: {}

  db:
    image: postgres:17-bookworm
    restart: unless-stopped
    shm_size: 1gb
    stop_grace_period: 1m
    environment:
      POSTGRES_USER: meda
      POSTGRES_DB: meda
      POSTGRES_PASSWORD_FILE: /secrets/password
    configs:
      - {source: sample-database, target: /docker-entrypoint-initdb.d/sample.sql}
    volumes:
      # From version 18 on, the image keeps its data elsewhere.
      - database:/var/lib/postgresql/data
      - secrets:/secrets:ro
    healthcheck:
      # Over TCP, because the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, meda]
      interval: 5s
      start_period: 5m
    depends_on:
      password: {condition: service_completed_successfully}

  migrate:
    <<: *meda
    command: meda-service migrate
    depends_on:
      db: {condition: service_healthy}

  pipeline:
    <<: *meda
    command: meda-service run --until export
    stop_grace_period: 1m

  web:
    <<: *meda
    command: meda-service serve --host 0.0.0.0 --port ${MEDA_PORT:-8765}
    restart: unless-stopped
    ports:
      - 127.0.0.1:${MEDA_PORT:-8765}:${MEDA_PORT:-8765}

  pretrain:
    <<: *training
    command: meda-service run --only pretrain
    depends_on:
      pipeline: {condition: service_completed_successfully}

  finetune:
    <<: *training
    command: meda-service run --only embed --only classify --only ner --only compare
    depends_on:
      pretrain: {condition: service_completed_successfully}

configs:
  sample-database:
    content: CREATE DATABASE sample;

volumes:
  database:
  secrets:
  output: # Shards, text exports and models.
  sample:
  hub:
