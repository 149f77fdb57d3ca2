# Build it from the repository's root: docker build --file deploy/Dockerfile --tag fogline .
FROM rust:1.95-bookworm AS build
COPY . /source
RUN cargo install --locked --path /source --no-default-features --features cli,mimalloc,strategy --root /built

FROM debian:bookworm-slim
COPY --from=build /built/bin/fogline /usr/local/bin/
RUN install --directory --owner 10001 /state
USER 10001
ENV FOGLINE_HOME=/state
EXPOSE 7777/udp 9100
ENTRYPOINT ["fogline"]
CMD ["serve", "--listen", "0.0.0.0:7777", "--metrics", "0.0.0.0:9100", "--state", "/state/match", "--log-json"]
