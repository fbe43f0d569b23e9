FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -o /overlane \
    -ldflags "-s -w -X github.com/overlane/overlane/internal/buildinfo.version=${VERSION}" ./cmd/overlane

# The server never runs git. It needs only OVERLANE_DATABASE_URL, and certificates to verify the database's.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /overlane /overlane
USER 65534:65534
EXPOSE 7420
ENTRYPOINT ["/overlane"]
CMD ["serve", "--listen", ":7420", "--json"]
