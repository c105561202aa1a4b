TESTBED_SCRIPT := internal/testing/testbed/testbed

# The tests that exist only under the e2e tag, and their packages; `make test` runs the others.
E2E_FILES = $(shell grep -rl --include='*_test.go' '^//go:build.*e2e' .)
E2E_PACKAGES ?= $(sort $(dir $(E2E_FILES)))
E2E_TESTS ?= ^($(shell sed -n 's/^func \(Test[[:alnum:]_]*\).*/\1/p' $(E2E_FILES) | paste -sd '|' -))$$

RACE_PACKAGES ?= ./...

# Every property test runs the same cases each time. RAPID_SEED=0 tries new ones.
export RAPID_SEED ?= 1
export RAPID_NOFAILFILE ?= true

ALL_TARGETS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64
DIST_TARGETS ?= $(ALL_TARGETS)

BENCH_COUNT ?= 1
BENCH_CONFIGMAPS ?= 500
CRASH_SEED ?= 1

.PHONY: build completions dist quickstart test race crash crash-runners e2e causes survey bench bench-scale bench-floor bench-backends bench-stacks bench-kube lint generate clean help

build: ## Build bin/plinth
	CGO_ENABLED=0 go build -trimpath $(BUILD_FLAGS) -o bin/plinth .

completions: build ## Write the shells' completion scripts to bin/completions
	mkdir -p bin/completions
	bin/plinth completion bash >bin/completions/plinth.bash
	bin/plinth completion zsh >bin/completions/_plinth
	bin/plinth completion fish >bin/completions/plinth.fish
	bin/plinth completion powershell >bin/completions/plinth.ps1

# The archives take their name from what the binary reports, so a clone needs no tag and no remote.
dist: export BUILD_FLAGS := -buildvcs=auto
dist: build ## Build archives and checksums in dist (needs micromamba, or GORELEASER=PATH; DIST_TARGETS=linux_amd64)
	$(foreach target,$(filter-out $(ALL_TARGETS),$(DIST_TARGETS)),$(error $(target) is not one of $(ALL_TARGETS)))
	releaser=$(or $(GORELEASER),$$($(TESTBED_SCRIPT) releaser)) && \
		PLINTH_RELEASE=$$(bin/plinth version -json | sed -n 's/.*"plinth_version": "\(.*\)".*/\1/p') \
		DIST_SKIP='$(filter-out $(DIST_TARGETS),$(ALL_TARGETS))' "$$releaser" release --snapshot --clean --timeout 2h

quickstart: build ## Plan, apply, edit and destroy examples/quickstart in a temporary copy
	PATH="$$PWD/bin:$$PATH" sh examples/quickstart/tour.sh

test: ## Run the tests that need only Go
	go test ./...

# Reports go to files, since a plinth that is killed, or is expected to fail, cannot tell of a race by its exit code.
# The tests get the usual CGO_ENABLED back, for the test providers that they build.
race: ## Run those tests under the race detector (needs a C compiler; RACE_PACKAGES=./graph RACE_FLAGS=-short)
	reports=$$(mktemp -d) && trap 'rm -rf "$$reports"' EXIT; \
		GORACE="atexit_sleep_ms=0 log_path=$$reports/race" CGO_ENABLED=1 \
		go test -race -count=1 -timeout 30m -exec 'env CGO_ENABLED=$(shell go env CGO_ENABLED)' $(RACE_FLAGS) $(RACE_PACKAGES); \
		status=$$?; for report in "$$reports"/race.*; do [ ! -e "$$report" ] || { cat "$$report"; status=1; }; done; exit $$status

crash: ## Kill apply and destroy at random moments, and check that nothing is lost (Linux; CRASH_KILLS=500 CRASH_SEED=1)
	go test . -run '^TestKills$$' -count=1 -timeout 0 -v -kills $(or $(CRASH_KILLS),500) -kill-seed $(CRASH_SEED)

crash-runners: ## Do so on each backend, and throw the machine away after each kill (Linux; needs micromamba; CRASH_KILLS=200 CRASH_BACKENDS='pg|http')
	$(TESTBED_SCRIPT) run go test -tags e2e -count=1 -parallel 16 -timeout 0 -v -run '^TestLostRunners$$/$(if $(CRASH_BACKENDS),^($(CRASH_BACKENDS))$$)' \
		./internal/testing/e2e -kills $(or $(CRASH_KILLS),200) -kill-seed $(CRASH_SEED)

e2e: ## Test against OpenTofu, Terraform, real providers, moto and Kubernetes (needs micromamba; E2E_TESTS=TestKube E2E_FLAGS=-v)
	@$(TESTBED_SCRIPT) run go test -tags e2e -count=1 -parallel 4 -timeout 20m -run '$(E2E_TESTS)' \
		$(or $(E2E_PACKAGES),$(error no package has e2e tests)) $(E2E_FLAGS)

causes: ## Measure rename hints, and try what passes for drift, on moto (needs micromamba)
	TESTBED_SERVERS=moto $(TESTBED_SCRIPT) run go test -tags e2e -count=1 -timeout 30m -v -run '^Test(RenameHints|RefreshCauses)$$' ./internal/testing/e2e -causes

# A variable that is not set leaves its flag at the default; docs/survey.md and docs/performance.md list them.
option = $(if $($(2)),-$(1) '$($(2))')

survey: ## Try public repositories beside their home tool (needs micromamba; SURVEY=FOLDER SURVEY_PLANS=examples/)
	$(TESTBED_SCRIPT) clouds
	MOTO_IAM_LOAD_MANAGED_POLICIES=true TESTBED_CLOUDS=1 TESTBED_SERVERS=moto $(TESTBED_SCRIPT) run \
		go test -tags e2e -count=1 -timeout 0 -v -run '^TestSurvey$$' ./internal/testing/e2e \
		-survey '$(abspath $(or $(SURVEY),$(error SURVEY must name a folder of checkouts)))' \
		$(call option,survey-folders,SURVEY_FOLDERS) $(call option,survey-plans,SURVEY_PLANS) \
		$(if $(SURVEY_TOFU),-survey-tofu) $(if $(SURVEY_KEEP),-survey-keep '$(abspath $(SURVEY_KEEP))')

BENCH_OPTIONS = $(call option,workloads,BENCH) $(call option,n,BENCH_N) $(call option,rounds,BENCH_ROUNDS) \
	$(call option,plinth-rounds,BENCH_PLINTH_ROUNDS) $(call option,large-rounds,BENCH_LARGE_ROUNDS) $(call option,keep,BENCH_KEEP)
BENCH_BINARY = $(if $(PLINTH_TEST_BINARY),,build)
BENCH_SERVERS = $(if $(findstring vpc,$(or $(BENCH),vpc)),moto)

bench: $(BENCH_BINARY) ## Time plinth beside OpenTofu (needs micromamba; BENCH=indexed,vpc BENCH_N=1000 BENCH_ROUNDS=3 BENCH_KEEP=FILE)
	TESTBED_SERVERS=$(BENCH_SERVERS) $(TESTBED_SCRIPT) run go run ./internal/testing/bench compare $(BENCH_OPTIONS)

bench-scale: $(BENCH_BINARY) ## Time plinth at a size and at ten times it (needs micromamba; BENCH=indexed,set:200 BENCH_N=2000)
	TESTBED_SERVERS= $(TESTBED_SCRIPT) run go run ./internal/testing/bench scale $(BENCH_OPTIONS)

bench-floor: $(BENCH_BINARY) ## Time plinth beside a replay of its provider calls (needs micromamba; BENCH=plugin,vpc BENCH_N=1000)
	TESTBED_SERVERS=$(BENCH_SERVERS) $(TESTBED_SCRIPT) run go run ./internal/testing/bench floor $(BENCH_OPTIONS)

bench-backends: $(BENCH_BINARY) ## Measure what a remote backend costs in time and traffic (needs micromamba; BENCH=independent,chain,traffic BENCH_ROUNDS=3)
	TESTBED_SERVERS=moto $(TESTBED_SCRIPT) run go run ./internal/testing/bench backends $(call option,workloads,BENCH) $(call option,rounds,BENCH_ROUNDS)

bench-stacks: $(BENCH_BINARY) ## Time plan -all beside Terragrunt, and -changed among 500 stacks (Linux; needs micromamba; BENCH=aws,terragrunt,changed BENCH_N=20)
	TESTBED_SERVERS=moto $(TESTBED_SCRIPT) run go run ./internal/testing/bench stacks $(call option,workloads,BENCH) $(call option,n,BENCH_N) $(call option,rounds,BENCH_ROUNDS)

bench-kube: ## Time kube_object beside kubernetes_manifest (needs micromamba; BENCH_CONFIGMAPS=500 BENCH_COUNT=1)
	TESTBED_SERVERS=kube $(TESTBED_SCRIPT) run go test -tags e2e -run '^$$' -bench ConfigMaps \
		-benchtime 1x -count $(BENCH_COUNT) -timeout 0 ./internal/testing/e2e -configmaps $(BENCH_CONFIGMAPS)

# The linter caches absolute paths, so a cache shared with another checkout gives false findings.
lint: ## Run go vet and golangci-lint (needs micromamba, or GOLANGCI_LINT=PATH)
	go vet -tags e2e ./...
	linter=$(or $(GOLANGCI_LINT),$$($(TESTBED_SCRIPT) linter)) && \
		GOLANGCI_LINT_CACHE="$$PWD/bin/lint-cache" "$$linter" run --build-tags e2e ./...

generate: ## Regenerate generated code
	go generate ./...

clean: ## Remove what the build made
	rm -rf bin dist

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-14s %s\n", $$1, $$2 }' Makefile
