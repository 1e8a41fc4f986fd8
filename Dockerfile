# Two targets: `corpus` has no torch, and `training` has it with its CUDA libraries.
ARG PYTHON_IMAGE=python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS wheel
WORKDIR /source
COPY . .
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheel . && cp constraints.txt /wheel/

FROM ${PYTHON_IMAGE} AS base
# The safe path keeps `python -m meda` from importing folders such as `corpus` from the project.
ENV PYTHONUNBUFFERED=1 PYTHONSAFEPATH=1 PIP_ROOT_USER_ACTION=ignore
ARG MEDA_UID=1000
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid "$MEDA_UID" --non-unique --no-log-init --create-home meda \
    && install -d -o meda -g meda /project /project/output /sample /hub /secrets
COPY --chmod=755 deploy/meda-service /usr/local/bin/
WORKDIR /project
CMD ["meda", "--help"]

FROM base AS training
# torch.compile needs a compiler.
RUN apt-get update \
    && apt-get install -y --no-install-recommends g++ \
    && rm -rf /var/lib/apt/lists/*
RUN --mount=type=bind,from=wheel,source=/wheel,target=/wheel \
    --mount=type=cache,target=/root/.cache/pip \
    pip install --constraint /wheel/constraints.txt "$(echo /wheel/*.whl)[train,postgres]"
USER meda

FROM base AS corpus
# For pages that need scripts, and for DOC, RTF and ODT. An empty list gives a smaller image.
ARG MEDA_PROGRAMS="chromium libreoffice-writer"
RUN apt-get update \
    && echo "$MEDA_PROGRAMS" | xargs apt-get install -y --no-install-recommends \
    && rm -rf /var/lib/apt/lists/*
RUN --mount=type=bind,from=wheel,source=/wheel,target=/wheel \
    --mount=type=cache,target=/root/.cache/pip \
    pip install --constraint /wheel/constraints.txt "$(echo /wheel/*.whl)[postgres,browser]"
USER meda
