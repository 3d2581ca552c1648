FROM rust:1.100-trixie AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock README.md ./
COPY config/termwise.toml config/
COPY bench/probe bench/probe
COPY crates crates
COPY src src
RUN cargo build --release --locked --bin termwise \
    && HF_HOME=/encoder target/release/termwise download

FROM debian:trixie-slim
# curl runs the health check, and the certificates are for S3. Debian keeps only the latest
# version of a package, so pinning one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner 10001 --group 10001 /data
COPY --from=build /source/target/release/termwise /usr/local/bin/termwise

COPY --from=build --chown=10001:10001 /encoder /opt/huggingface
ENV HF_HOME=/opt/huggingface

USER 10001:10001
# The default store is the directory termwise-store under the working directory.
WORKDIR /data
VOLUME /data
# Listens on every interface, on the port in PORT, or on 8080 if PORT is not set.
ENV TERMWISE_LISTEN="*"
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s \
    CMD ["sh", "-c", "case $TERMWISE_LISTEN in *:[0-9]*) PORT=${TERMWISE_LISTEN##*:};; esac; curl --fail --silent --noproxy '*' http://127.0.0.1:${PORT:-8080}/health"]
ENTRYPOINT ["termwise"]
CMD ["serve"]
