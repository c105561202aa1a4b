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
  enable: [depguard, errorlint, forbidigo, gocognit, gocritic, nolintlint, revive, unconvert, unparam]
  disable: [govet] # `make lint` runs go vet itself
  exclusions:
    generated: strict
    rules:
      # One comment at its top covers all its methods.
      - linters: [revive]
        text: should have comment
        path: ^internal/sys/files\.go$
      - linters: [forbidigo]
        path: _test\.go$|^main\.go$|^internal/(cli|sys|testing)/|/wire/generate/
      # These make a path absolute as it comes in, and then work below it.
      - linters: [forbidigo]
        text: relative path
        path: ^(state|providers/plugin/internal|internal/install/archive)/|^internal/install/(checksum|download|package|modules/(copy|fetch|git|http))\.go$
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(os\.(Getenv|LookupEnv|Environ|ExpandEnv|Setenv|Getwd|Chdir|User\w+Dir)|filepath\.Abs|exec\.(Command|CommandContext|LookPath)|http\.(ProxyFromEnvironment|DefaultClient|DefaultTransport))$
          msg: stacks share the process, so ask the stack's sys.Env
        - pattern: ^(os\.(Open|OpenFile|OpenRoot|Create|ReadFile|WriteFile|ReadDir|Readlink|Stat|Lstat|Mkdir|MkdirAll|Remove|RemoveAll|Rename|Symlink|DirFS|CopyFS|Chmod|Chtimes)|filepath\.(EvalSymlinks|Glob|Walk|WalkDir))$
          msg: a relative path must start at the stack's folder, so use the method of sys.Env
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
          files: ["!$test", &leaves "${base-path}/internal/{sys,diag,lang/constraint,lang/textfile,value/ctyfast,value/marks,value/numbers,value/valuejson}/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/graph, desc: &later a package may import only earlier layers }
        addresses:
          files: ["!$test", *leaves, &graph "${base-path}/graph/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/config/addr, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/storage/depset, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/provider/native, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/lang/tool, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/storage/wire, desc: *later }
        tree:
          files: ["!$test", *leaves, *graph, &addresses "${base-path}/{config/addr,internal/storage/depset,internal/provider/native,internal/lang/tool,internal/storage/wire}/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/lang/tree, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/lang/scope, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/object/lifecycle, desc: *later }
        config:
          files: ["!$test", *leaves, *graph, *addresses, &tree "${base-path}/{internal/lang/tree,internal/lang/scope,internal/object/lifecycle}/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/config$, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/adopt/importlist, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/adopt/known, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/lang/format, desc: *later }
        providers:
          files: ["!$test", *leaves, *graph, *addresses, *tree, &config "${base-path}/{config,internal/adopt/importlist,internal/adopt/known,internal/lang/format}/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/providers, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/provider/kube, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/provider/lists, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/object/conform, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/lang/decode, desc: *later }
        state:
          files: ["!$test", *leaves, *graph, *addresses, *tree, *config, &providers "${base-path}/{providers,internal/provider/kube,internal/provider/lists,internal/object/conform,internal/lang/decode}/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/state, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/storage/hosts, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/storage/tfstate, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/storage/readdress, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/value/secrets, desc: *later }
        sharing:
          files: ["!$test", *leaves, *graph, *addresses, *tree, *config, *providers, &state "${base-path}/{state,internal/storage/hosts,internal/storage/tfstate,internal/storage/readdress,internal/value/secrets}/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/storage/backend, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/storage/encryption, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/storage/delta, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/storage/history, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/storage/share, desc: *later }
        evaluation:
          files: ["!$test", *leaves, *graph, *addresses, *tree, *config, *providers, *state, &sharing "${base-path}/internal/storage/{backend,delta,encryption,history,share}/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/estate/upstream, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/lang/funcs, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/lang/hoist, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/lang/eval, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/object/resource, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/object/provision, desc: *later }
        review:
          files: ["!$test", *leaves, *graph, *addresses, *tree, *config, *providers, *state, *sharing, &evaluation "${base-path}/{internal/estate/upstream,internal/lang/funcs,internal/lang/hoist,internal/lang/eval,internal/object/resource,internal/object/provision}/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/object/change, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/review$, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/review/rules, desc: *later }
        plan:
          files: ["!$test", *leaves, *graph, *addresses, *tree, *config, *providers, *state, *sharing, *evaluation, &review "${base-path}/internal/{object/change,review,review/rules}/*.go"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/plan, desc: *later }
        after-planning:
          files: ["!$test", *leaves, *graph, *addresses, *tree, *config, *providers, *state, *sharing, *evaluation, *review, &plan "${base-path}/plan/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/apply, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/estate/joint, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/adopt/generate, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/adopt/discover, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/stack/console, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/stack/status, desc: *later }
        render:
          files: ["!$test", *leaves, *graph, *addresses, *tree, *config, *providers, *state, *sharing, *evaluation, *review, *plan, &after-planning "${base-path}/{apply,internal/estate/joint,internal/adopt/generate,internal/adopt/discover,internal/stack/console,internal/stack/status}/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/render, desc: *later }
        fetching:
          files: ["!$test", *leaves, *graph, *addresses, *tree, *config, *providers, *state, *sharing, *evaluation, *review, *plan, *after-planning, &render "${base-path}/internal/render/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/install, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/review/forge, desc: *later }
        stack:
          files: ["!$test", *leaves, *graph, *addresses, *tree, *config, *providers, *state, *sharing, *evaluation, *review, *plan, *after-planning, *render, &fetching "${base-path}/{internal/install,internal/review/forge}/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/stack$, desc: *later }
            - { pkg: github.com/plinth-iac/plinth/internal/estate/layout, desc: *later }
        estate:
          files: ["!$test", *leaves, *graph, *addresses, *tree, *config, *providers, *state, *sharing, *evaluation, *review, *plan, *after-planning, *render, *fetching, &stack "${base-path}/internal/{stack,estate/layout}/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/estate$, desc: *later }
        cli:
          files: ["!$test", *leaves, *graph, *addresses, *tree, *config, *providers, *state, *sharing, *evaluation, *review, *plan, *after-planning, *render, *fetching, *stack, "${base-path}/internal/estate/**"]
          deny:
            - { pkg: github.com/plinth-iac/plinth/internal/cli, desc: *later }
