# DuckDB is linked in, so each target needs a C and C++ compiler of its own; docs/installing.md lists them.
# ASOF_TARGETS names the ids to build, and by default all are.
version: 2
project_name: asof

builds:
  - &build
    id: linux-amd64
    skip: '{{ not (contains (envOrDefault "ASOF_TARGETS" "linux-amd64") "linux-amd64") }}'
    targets: [linux_amd64]
    env: [CGO_ENABLED=1, CC=x86_64-linux-gnu-gcc, CXX=x86_64-linux-gnu-g++]
    main: ./cmd/asof
    flags: [-trimpath, -buildvcs=true] # which gives --version the tag
    tags: [minicore_disabled] # Snowflake's driver would unpack and load a library of its own at each start
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: linux-arm64
    skip: '{{ not (contains (envOrDefault "ASOF_TARGETS" "linux-arm64") "linux-arm64") }}'
    targets: [linux_arm64]
    env: [CGO_ENABLED=1, CC=aarch64-linux-gnu-gcc, CXX=aarch64-linux-gnu-g++]
  - <<: *build
    id: macos-amd64
    skip: '{{ not (contains (envOrDefault "ASOF_TARGETS" "macos-amd64") "macos-amd64") }}'
    targets: [darwin_amd64]
    env: [CGO_ENABLED=1, CC=clang, CXX=clang++]
  - <<: *build
    id: macos-arm64
    skip: '{{ not (contains (envOrDefault "ASOF_TARGETS" "macos-arm64") "macos-arm64") }}'
    targets: [darwin_arm64]
    env: [CGO_ENABLED=1, CC=clang, CXX=clang++]
  - <<: *build
    id: windows-amd64
    skip: '{{ not (contains (envOrDefault "ASOF_TARGETS" "windows-amd64") "windows-amd64") }}'
    targets: [windows_amd64]
    env: [CGO_ENABLED=1, CC=x86_64-w64-mingw32-gcc, CXX=x86_64-w64-mingw32-g++]

archives:
  - files: [LICENSE, README.md, CHANGELOG.md, docs, examples, dbt/dbt_project.yml, dbt/macros] # the examples name the package
    wrap_in_directory: true
    format_overrides:
      - goos: windows
        formats: [zip]

checksum:
  name_template: checksums.txt

# CHANGELOG.md is written for users, and commits are not.
changelog:
  disable: true

release:
  disable: true
