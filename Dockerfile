FROM debian:12-slim AS build
# With RELEASED=1, it takes the package that scripts/release has left in dist/, and compiles nothing.
ARG RELEASED=
COPY . /source
RUN test -n "$RELEASED" || /source/scripts/package

FROM debian:12-slim
COPY --from=build /source/dist/ /tmp/dist/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/dist/*_"$(dpkg --print-architecture)".deb ibverbs-providers \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* /tmp/dist
COPY deploy/docker/healthcheck /usr/local/bin/
ENV GLIBC_TUNABLES=glibc.malloc.tcache_max=128
USER 65534:65534
EXPOSE 10879
HEALTHCHECK --interval=30s --timeout=10s CMD ["healthcheck"]
ENTRYPOINT ["rdma-resource-exporter"]
