version: "2"

run:
  build-tags: [soak]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    # The floors of docs/contributing.md. Imports stay on a floor or point down; tests may look up.
    depguard:
      rules:
        floor-0:
          list-mode: lax
          files: ["!$test", "${config-path}/internal/model/**"]
          deny:
            - {pkg: github.com/questd/questd/hfsm, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/index, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/lanes, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/capture, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/client, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/codec, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/connect, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/catalog, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/facts, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/store, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/engine, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/admin, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/deliver, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/coldsink, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/netio, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/front, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/node, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/tools, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/test, desc: it is on a higher floor}
        floor-1:
          list-mode: lax
          files: ["!$test", "${config-path}/hfsm/**", "${config-path}/index/**", "${config-path}/lanes/**", "${config-path}/capture/**", "${config-path}/client/**", "${config-path}/internal/codec/**", "${config-path}/internal/connect/**"]
          deny:
            - {pkg: github.com/questd/questd/internal/catalog, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/facts, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/store, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/engine, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/admin, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/deliver, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/coldsink, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/netio, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/front, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/node, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/tools, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/test, desc: it is on a higher floor}
        floor-2:
          list-mode: lax
          files: ["!$test", "${config-path}/internal/catalog/**", "${config-path}/internal/facts/**", "${config-path}/internal/store/**"]
          deny:
            - {pkg: github.com/questd/questd/engine, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/admin, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/deliver, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/coldsink, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/netio, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/front, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/node, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/tools, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/test, desc: it is on a higher floor}
        floor-3:
          list-mode: lax
          files: ["!$test", "${config-path}/engine/**"]
          deny:
            - {pkg: github.com/questd/questd/internal/admin, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/deliver, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/coldsink, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/netio, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/front, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/node, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/tools, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/test, desc: it is on a higher floor}
        floor-4:
          list-mode: lax
          files: ["!$test", "${config-path}/internal/admin/**", "${config-path}/internal/deliver/**", "${config-path}/coldsink/**"]
          deny:
            - {pkg: github.com/questd/questd/netio, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/front, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/node, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/tools, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/test, desc: it is on a higher floor}
        floor-5:
          list-mode: lax
          files: ["!$test", "${config-path}/netio/**", "${config-path}/internal/front/**"]
          deny:
            - {pkg: github.com/questd/questd/internal/node, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/tools, desc: it is on a higher floor}
            - {pkg: github.com/questd/questd/internal/test, desc: it is on a higher floor}
        floor-6:
          list-mode: lax
          files: ["!$test", "${config-path}/internal/node/**", "${config-path}/internal/tools/**"]
          deny:
            - {pkg: github.com/questd/questd/internal/test, desc: it is on a higher floor}
    gocritic:
      disabled-checks: [ifElseChain]
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,*testing.B,testing.TB"}]
        - name: context-keys-type
        - name: error-naming
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
