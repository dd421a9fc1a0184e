FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -tags minicore_disabled -trimpath -ldflags '-s -w' -o /asof ./cmd/asof

# DuckDB needs glibc and libstdc++, and 'asof deps' needs git.
FROM debian:bookworm-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git libstdc++6 \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --create-home --uid 1000 asof \
  && install --directory --owner asof /data
COPY --from=build /asof /usr/local/bin/asof
USER asof
WORKDIR /data
ENTRYPOINT ["asof"]
