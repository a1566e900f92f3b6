# `docker compose up` trains once into a volume, then serves. Settings: see .env.example.
name: nearword

# The demo and your own corpus get a model each, so that the demo is never served in its place.
x-model: &model models/${NEARWORD_CORPUS:+own-}vectors

services:
  trainer:
    build:
      context: .
      target: trainer
    init: true
    environment:
      MODEL: *model
      CORPUS: ${NEARWORD_CORPUS:+/corpus}
      TRAIN_OPTIONS: ${NEARWORD_TRAIN_OPTIONS:-}
    volumes:
      - models:/srv/nearword/models
      - data:/srv/nearword/data
      - ${NEARWORD_CORPUS:-no-corpus}:/corpus:ro

  server:
    build:
      context: .
      target: server
    depends_on:
      trainer:
        condition: service_completed_successfully
    init: true
    restart: unless-stopped
    stop_grace_period: 65s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    environment:
      NEARWORD_MODELS: *model
      NEARWORD_WORKERS: ${NEARWORD_WORKERS:-}
      NEARWORD_API_KEYS: ${NEARWORD_API_KEYS:-}
      NEARWORD_CORS_ORIGINS: ${NEARWORD_CORS_ORIGINS:-}
      NEARWORD_ROOT_PATH: ${NEARWORD_ROOT_PATH:-}
      NEARWORD_LOG_FORMAT: ${NEARWORD_LOG_FORMAT:-}
    ports:
      - ${NEARWORD_HOST:-127.0.0.1}:${NEARWORD_PORT:-8000}:8000
    volumes:
      - models:/srv/nearword/models:ro
    healthcheck:
      test: [CMD, python, healthy.py]
      interval: 10s
      timeout: 5s
      start_period: 30s

volumes:
  models:
  data:
  no-corpus:
