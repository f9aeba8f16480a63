FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /out/questd ./cmd/questd

# Alpine brings the authorities' certificates, and a wget for health checks. Time zones are in the binary.
FROM alpine:3.22
# A new volume takes the owner of the folder that it is mounted on.
RUN addgroup -g 10001 questd && adduser -D -H -u 10001 -G questd questd \
    && mkdir -m 700 /data /secrets && chown questd:questd /data /secrets
COPY --from=build /out/questd /usr/local/bin/questd
USER 10001:10001
# The embedded store, the history and the id of the store in Redis outlast the container here.
VOLUME /data
WORKDIR /data
EXPOSE 7480 7481
ENTRYPOINT ["questd"]
# These addresses are beyond loopback, so the server needs QUESTD_TOKENS or QUESTD_ALLOW_OPEN.
CMD ["serve", "--http=0.0.0.0:7480", "--tcp=0.0.0.0:7481"]
