version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        wire-types-use-the-standard-library:
          files: ["**/api/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        rules-are-pure:
          files:
            - "**/internal/scope/*.go"
            - "**/internal/policy/*.go"
            - "**/internal/claim/*.go"
            - "**/internal/mergecheck/*.go"
            - "!$test"
          list-mode: strict
          allow:
            - bytes
            - cmp
            - container/heap
            - crypto/sha256
            - crypto/subtle
            - errors
            - fmt
            - io/fs
            - iter
            - maps
            - math$
            - math/bits
            - path$
            - slices
            - strconv
            - strings
            - time
            - unicode
            - golang.org/x/text
            - github.com/bmatcuk/doublestar/v4
            - github.com/overlane/overlane/api
            - github.com/overlane/overlane/internal/claim
            - github.com/overlane/overlane/internal/policy
            - github.com/overlane/overlane/internal/scope
            - github.com/overlane/overlane/internal/text
        client-never-imports-server:
          files:
            - "**/internal/cli/*.go"
            - "**/internal/client/*.go"
            - "**/internal/codemap/*.go"
            - "**/internal/git/*.go"
            - "**/internal/home/*.go"
            - "**/internal/hook/*.go"
            - "**/internal/mcpserver/*.go"
            - "**/internal/setup/*.go"
            - "**/internal/workspace/*.go"
            - "!$test"
          deny:
            - pkg: github.com/overlane/overlane/internal/daemon
            - pkg: github.com/overlane/overlane/internal/localpg
            - pkg: github.com/overlane/overlane/internal/server
            - pkg: github.com/overlane/overlane/internal/service
            - pkg: github.com/overlane/overlane/internal/store
            - pkg: github.com/overlane/overlane/internal/web
        server-never-imports-client:
          files:
            - "**/internal/server/*.go"
            - "**/internal/service/*.go"
            - "**/internal/store/*.go"
            - "**/internal/web/*.go"
            - "!$test"
          deny:
            - pkg: github.com/overlane/overlane/internal/cli
            - pkg: github.com/overlane/overlane/internal/git$
            - pkg: github.com/overlane/overlane/internal/workspace
        only-the-store-uses-pgx:
          files: ["**/internal/**", "!**/internal/store/*.go", "!**/internal/pgtest/*.go", "!$test"]
          deny:
            - pkg: github.com/jackc/pgx
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
