# From the repository's root: docker build --file deploy/Dockerfile --tag bowsprit .

FROM rust:1.95-trixie AS helm
ARG HELM_VERSION=3.19.0
WORKDIR /helm
RUN platform="linux-$(dpkg --print-architecture)" \
    && archive="helm-v${HELM_VERSION}-${platform}.tar.gz" \
    && curl -fsSL -O "https://get.helm.sh/${archive}" -O "https://get.helm.sh/${archive}.sha256sum" \
    && sha256sum --check "${archive}.sha256sum" \
    && tar -xzf "${archive}" --strip-components 1 --no-same-owner "${platform}/helm"

FROM rust:1.95-trixie AS kustomize
ARG KUSTOMIZE_VERSION=5.8.1
WORKDIR /kustomize
RUN archive="kustomize_v${KUSTOMIZE_VERSION}_linux_$(dpkg --print-architecture).tar.gz" \
    && release="https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv${KUSTOMIZE_VERSION}" \
    && curl -fsSL -O "${release}/${archive}" -O "${release}/checksums.txt" \
    && sha256sum --check --ignore-missing checksums.txt \
    && tar -xzf "${archive}" --no-same-owner kustomize

FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin bowsprit

FROM debian:trixie-slim
# Debian drops old versions from its mirrors, so a pin would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    # Group 0 may write too, so that the image also runs under a user id of the host's choosing.
    && install -d -o 65532 -g 0 -m 0770 /var/lib/bowsprit
COPY --from=helm /helm/helm /usr/local/bin/
COPY --from=kustomize /kustomize/kustomize /usr/local/bin/
COPY --from=build /source/target/release/bowsprit /usr/local/bin/

# A container's disk is a cache, so the server refuses to start without DATABASE_URL.
ENV BOWSPRIT_LISTEN=0.0.0.0:8080 \
    BOWSPRIT_DATA_DIR=/var/lib/bowsprit \
    BOWSPRIT_PRIVATE_DATABASE=false \
    HOME=/tmp
USER 65532:65532
EXPOSE 8080
# tini reaps the processes that git leaves behind.
ENTRYPOINT ["tini", "--", "bowsprit"]
CMD ["serve"]
