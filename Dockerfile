# docs/deployment.md says how to run it.
FROM python:3.11-slim AS build
ARG EXTRAS=telegram,slack,discord,anthropic,openai,google,web,mcp,search,postgres,otel
COPY . /source
RUN python -m venv /opt/botyard \
    && /opt/botyard/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[${EXTRAS}]"

FROM python:3.11-slim
ARG PACKAGES=""
ARG UID=1000
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap curl git tini ${PACKAGES} \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid "${UID}" --create-home botyard \
    && install -d -o botyard -g botyard /yard /home/botyard/.cache \
    && install -d -o botyard -g botyard -m 700 /yard/.botyard
COPY --from=build /opt/botyard /opt/botyard
ENV PATH=/opt/botyard/bin:$PATH BOTYARD_LOG_FORMAT=json
USER ${UID}
WORKDIR /yard
VOLUME /yard/.botyard
EXPOSE 8700
# Not /readyz: a restart cannot bring the database back.
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8700/healthz"]
# tini passes signals on, and reaps what tools leave behind.
ENTRYPOINT ["tini", "--", "botyard"]
CMD ["run"]
