version: "2"

run:
  build-tags: [realtools, forges, soak]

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
            - "**/internal/branch/*.go"
            - "**/internal/queue/*.go"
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
            - regexp$
            - slices
            - strconv
            - strings
            - time
            - unicode
            - golang.org/x/text
            - github.com/bmatcuk/doublestar/v4
            - github.com/overlane/overlane/api
            - github.com/overlane/overlane/internal/branch
            - github.com/overlane/overlane/internal/claim
            - github.com/overlane/overlane/internal/mergecheck
            - github.com/overlane/overlane/internal/policy
            - github.com/overlane/overlane/internal/refname
            - github.com/overlane/overlane/internal/scope
            - github.com/overlane/overlane/internal/text
        the-checkout-side-never-imports-the-server:
          files: ["**/internal/local/**", "!$test"]
          deny:
            - pkg: github.com/overlane/overlane/internal/server
        # The daemon alone knows both sides: it serves MCP over HTTP, and keeps the local server's files.
        the-server-never-imports-the-checkout-side:
          files: ["**/internal/server/**", "!**/internal/server/daemon/*.go", "!$test"]
          deny:
            - pkg: github.com/overlane/overlane/internal/local
        only-front-ends-import-front-ends:
          files:
            - "**/internal/local/**"
            - "!**/internal/local/cli/*.go"
            - "!$test"
          deny:
            - pkg: github.com/overlane/overlane/internal/local/cli$
            - pkg: github.com/overlane/overlane/internal/local/hook
            - pkg: github.com/overlane/overlane/internal/local/mcp
        the-service-knows-no-forge-and-no-front-end:
          files: ["**/internal/server/service/*.go", "**/internal/server/store/*.go", "**/internal/server/auth/*.go", "!$test"]
          deny:
            - pkg: github.com/overlane/overlane/internal/server/forge/
            - pkg: github.com/overlane/overlane/internal/server/httpapi
            - pkg: github.com/overlane/overlane/internal/server/web
        only-the-store-uses-pgx:
          files: ["**/internal/**", "!**/internal/server/store/*.go", "!**/internal/server/pgtest/*.go", "!$test"]
          deny:
            - pkg: github.com/jackc/pgx
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 4
      reformat-tags: false
      chain-split-dots: false
