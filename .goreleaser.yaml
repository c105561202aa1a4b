# `make dist` runs this. Go itself stamps each binary with its release and commit.
version: 2
project_name: plinth

before:
  hooks: [make completions]

snapshot:
  version_template: "{{ .Env.PLINTH_RELEASE }}"

# One build for each target, since only a whole build can be skipped.
builds:
  - &build
    id: linux_amd64
    targets: [linux_amd64]
    skip: '{{ contains (envOrDefault "DIST_SKIP" "") "linux_amd64" }}'
    env: [CGO_ENABLED=0]
    flags:
      - -trimpath
      - -buildvcs=auto
      - '{{ if ne .Os .Runtime.Goos }}{{ envOrDefault "DIST_FOREIGN_FLAG" "" }}{{ end }}'
    ldflags: [-s -w]
  - <<: *build
    id: linux_arm64
    targets: [linux_arm64]
    skip: '{{ contains (envOrDefault "DIST_SKIP" "") "linux_arm64" }}'
  - <<: *build
    id: darwin_amd64
    targets: [darwin_amd64]
    skip: '{{ contains (envOrDefault "DIST_SKIP" "") "darwin_amd64" }}'
  - <<: *build
    id: darwin_arm64
    targets: [darwin_arm64]
    skip: '{{ contains (envOrDefault "DIST_SKIP" "") "darwin_arm64" }}'
  - <<: *build
    id: windows_amd64
    targets: [windows_amd64]
    skip: '{{ contains (envOrDefault "DIST_SKIP" "") "windows_amd64" }}'

archives:
  - name_template: "plinth_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    files:
      - LICENSE
      - README.md
      - docs
      - examples/quickstart/main.tf
      - examples/quickstart/tour.sh
      - { src: bin/completions/*, dst: completions, strip_parent: true }

checksum:
  name_template: checksums.txt

changelog:
  disable: true
