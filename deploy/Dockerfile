# From the top of the repository:
#   docker build -f deploy/Dockerfile -t frostwatch:0.2.0 .
FROM rust:1.95-alpine AS build
RUN apk add --no-cache ca-certificates musl-dev
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --profile dist --locked --package frostwatch \
    && install -D target/dist/frostwatch /image/usr/local/bin/frostwatch \
    && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
    && install -D -m 644 LICENSE /image/usr/share/doc/frostwatch/LICENSE \
    && mkdir -p /state/frostwatch

# The binary is static and has the time zones in it, so it needs nothing but the CA roots.
FROM scratch
COPY --from=build /image/ /
COPY --from=build --chown=65532:65532 /state/ /var/lib/
ENV FROSTWATCH_CONFIG=/etc/frostwatch/frostwatch.toml \
    FROSTWATCH__LISTEN=0.0.0.0:9976 \
    FROSTWATCH__STATE_DIR=/var/lib/frostwatch
USER 65532:65532
VOLUME /var/lib/frostwatch
EXPOSE 9976
ENTRYPOINT ["/usr/local/bin/frostwatch"]
CMD ["run"]
