# From the repository's root: docker build -f deploy/Dockerfile -t cubfn .
FROM rust:1.100-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN cargo build --release --locked

# This image has the C library and the system's root certificates, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/cubfn /usr/local/bin/cubfn
USER 65532:65532
ENV CUBFN_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/cubfn"]
CMD ["serve"]
