FROM python:3.14.2-slim-trixie

RUN apt-get update \
    && apt-get install -y --no-install-recommends openjdk-21-jre-headless acl procps \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir "uv>=0.11,<0.12" \
    && useradd --create-home --uid 1000 terrace \
    && useradd --create-home --uid 1001 analyst \
    && install -d -o terrace -g terrace /data/warehouse /data/extracts /data/landing

WORKDIR /project
COPY . .
ENV UV_PROJECT_ENVIRONMENT=/opt/terrace PATH=/opt/terrace/bin:$PATH LC_ALL=C.UTF-8
RUN uv sync --frozen --no-dev --no-editable --all-extras --no-cache --compile-bytecode && chmod -R go+rX /project

USER terrace
