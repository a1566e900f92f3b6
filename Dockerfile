# Two targets: `trainer` makes a model, and `server` (the default) answers from one.

FROM python:3.12-slim AS base
ARG APP_UID=10001
# Some builders do not pass an ARG on to later stages, which would then run as root.
ENV APP_UID=$APP_UID
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
ENV PYTHONUNBUFFERED=1 USER=nearword
WORKDIR /srv/nearword
# A new volume takes its owner from the folder that it is mounted on.
RUN install -d -o "$APP_UID" models data work

FROM base AS wheel
COPY pyproject.toml hatch_build.py README.md ./
COPY core core
COPY trainer trainer
COPY app app
RUN pip wheel --no-deps --wheel-dir dist .

FROM base AS trainer
# PyPI's torch for Linux is the CUDA build, of several GB. Empty this to use pip's own index.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install torch==2.13.0 ${TORCH_INDEX:+--index-url "$TORCH_INDEX"}
COPY --from=wheel /srv/nearword/dist dist
RUN pip install "$(ls dist/*.whl)[demo,cluster]"
COPY docker/train.sh ./
ENV HOME=/tmp HF_HOME=data/hub NEARWORD_DATA=data NUMBA_CACHE_DIR=data/kernels
USER $APP_UID
ENTRYPOINT ["sh", "train.sh"]

FROM base AS server
COPY --from=wheel /srv/nearword/dist dist
# The audit's report has figures.
RUN pip install "$(ls dist/*.whl)[figures]"
COPY docker/healthy.py ./
# Every address of the container, so it needs a key, or NEARWORD_PUBLISHED_HOST to say that only
# the host's loopback reaches it.
ENV HOME=/tmp NEARWORD_HOST=0.0.0.0 NEARWORD_PORT=8000 NEARWORD_MODELS=models/vectors
USER $APP_UID
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["python", "healthy.py"]
CMD ["nearword", "serve"]
