version: "2"

run:
  tests: true
  allow-serial-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/plinth-iac/plinth]
  exclusions:
    generated: strict

linters:
  default: standard
  # No misspell: the project's British spelling sits beside Terraform's American names.
  enable: [depguard, errorlint, gocognit, gocritic, nolintlint, revive, unconvert, unparam]
  disable: [govet] # `make lint` runs go vet itself
  exclusions:
    generated: strict
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # The layers, first to last. Each rule keeps one layer out of the files of those before it,
      # and out of the leaves, which every package may import. Tests may import anything.
      rules:
        graph:
          files:
            - "!$test"
            - &leaves "${base-path}/internal/{atomicfile,ctyfast,diag,marks,textfile,valuejson}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/graph, desc: &later a package may import only earlier layers }
        addr:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/graph/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/config/addr, desc: *later }
        config:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config/addr}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/config$, desc: *later }
        providers:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/providers, desc: *later }
        schema-values:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config,providers}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/conform, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/decode, desc: *later }
        state:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config,providers}/**"
            - "${base-path}/internal/{conform,decode}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/state, desc: *later }
        sharing:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config,providers,state}/**"
            - "${base-path}/internal/{conform,decode}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/backend, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/encryption, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/share, desc: *later }
        evaluation:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config,providers,state}/**"
            - "${base-path}/internal/{conform,decode}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/funcs, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/eval, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/resource, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/provision, desc: *later }
        plan:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config,providers,state}/**"
            - "${base-path}/internal/{conform,decode,funcs,hoist,eval,resource,provision}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/plan, desc: *later }
        generate:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config,providers,state,plan}/**"
            - "${base-path}/internal/{conform,decode,funcs,hoist,eval,resource,provision}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/generate, desc: *later }
        apply:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config,providers,state,plan}/**"
            - "${base-path}/internal/{conform,decode,funcs,hoist,eval,resource,provision}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/apply, desc: *later }
        render:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config,providers,state,plan,apply}/**"
            - "${base-path}/internal/{conform,decode,funcs,hoist,eval,resource,provision}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/render, desc: *later }
        fetching:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config,providers,state,plan,apply}/**"
            - "${base-path}/internal/{conform,decode,funcs,hoist,eval,resource,provision,generate,render}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/install, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/forge, desc: *later }
        cli:
          files:
            - "!$test"
            - *leaves
            - "${base-path}/{graph,config,providers,state,plan,apply}/**"
            - "${base-path}/internal/{conform,decode,funcs,hoist,eval,resource,provision,generate,render,install,forge}/**"
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/cli, desc: *later }
