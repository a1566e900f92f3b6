# `docker compose up` trains once into a volume, then serves. See docs/deployment.md.
name: nearword

# The demo and your own corpus get a model each, so that the demo is never served in its place.
x-model: &model models/${NEARWORD_CORPUS:+own-}vectors
x-corpus: &corpus ${NEARWORD_CORPUS:-no-corpus}:/corpus:ro

x-training: &training
  build:
    context: .
    target: trainer
  init: true
  # Dask runs any code that it is sent, so the serving containers cannot reach it.
  networks: [training]

x-locked-down: &locked-down
  init: true
  restart: unless-stopped
  stop_grace_period: 65s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

x-serving: &serving
  <<: *locked-down
  build:
    context: .
    target: server
  depends_on:
    trainer:
      condition: service_completed_successfully
  environment:
    NEARWORD_MODELS: *model
    # Beyond loopback, the service starts only with a key or NEARWORD_PUBLIC=true.
    NEARWORD_PUBLISHED_HOST: ${NEARWORD_HOST:-127.0.0.1}
    # The names by which other containers know it.
    NEARWORD_ALLOWED_HOSTS: server,replica,proxy,${NEARWORD_ALLOWED_HOSTS:-}
    # Each of these comes from .env, if it is there.
    NEARWORD_WORKERS:
    NEARWORD_API_KEYS:
    NEARWORD_PUBLIC:
    NEARWORD_METADATA:
    NEARWORD_CORS_ORIGINS:
    NEARWORD_ROOT_PATH:
    NEARWORD_MAX_BODY_BYTES:
    NEARWORD_MAX_CONNECTIONS:
    NEARWORD_CLIENT_SECONDS:
    NEARWORD_REQUEST_SECONDS:
    NEARWORD_HEAVY_THREADS:
    NEARWORD_HEAVY_QUEUE:
    NEARWORD_RELOAD_SECONDS:
    NEARWORD_COPY_MODELS:
    NEARWORD_SHUTDOWN_SECONDS:
    NEARWORD_LOG_FORMAT:
    NEARWORD_ACCESS_LOG:
  volumes:
    - models:/srv/nearword/models:ro
  healthcheck:
    test: [CMD, python, healthy.py]
    interval: 10s
    timeout: 5s
    start_period: 30s

services:
  trainer:
    <<: *training
    environment:
      MODEL: *model
      CORPUS: ${NEARWORD_CORPUS:+/corpus}
      TRAIN_OPTIONS: ${NEARWORD_TRAIN_OPTIONS:-}
    volumes:
      - models:/srv/nearword/models
      - data:/srv/nearword/data
      - *corpus

  server:
    <<: *serving
    ports:
      - ${NEARWORD_HOST:-127.0.0.1}:${NEARWORD_PORT:-8000}:8000

  # `docker compose up proxy`
  replica:
    <<: *serving
    profiles: [replicas]
    deploy:
      replicas: ${NEARWORD_REPLICAS:-3}

  proxy:
    <<: *locked-down
    profiles: [replicas]
    image: nginx:1.28-alpine
    user: nginx
    entrypoint: [nginx, -e, stderr]
    depends_on:
      replica:
        condition: service_healthy
    ports:
      - ${NEARWORD_HOST:-127.0.0.1}:${NEARWORD_PROXY_PORT:-8080}:8080
    volumes:
      - ./docker/nginx.conf:/etc/nginx/nginx.conf:ro

  # `docker compose up worker`
  scheduler:
    <<: *training
    profiles: [cluster]
    entrypoint: [dask, scheduler, --host, 0.0.0.0, --port, "8786", --no-dashboard]

  worker:
    <<: *training
    profiles: [cluster]
    entrypoint: [dask, worker, "tcp://scheduler:8786", --nworkers, "1", --no-dashboard]
    depends_on: [scheduler]
    deploy:
      replicas: ${NEARWORD_DASK_WORKERS:-2}
    volumes:
      - work:/srv/nearword/work
      - data:/srv/nearword/data
      - *corpus

networks:
  training:

volumes:
  models:
  data:
  work:
  no-corpus:
