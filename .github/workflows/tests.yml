name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  everything:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --init
    timeout-minutes: 60
    steps:
      # Without git, the checkout would be an archive.
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory '*'
      - run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: ubuntu-24.04, image: "debian:13", package: g++, compiler: g++}
          - {runner: ubuntu-24.04, image: "debian:13", package: clang, compiler: clang++}
          - {runner: ubuntu-24.04-arm, image: "debian:12", package: g++, compiler: g++}
    runs-on: ${{ matrix.runner }}
    container:
      image: ${{ matrix.image }}
      options: --init
    timeout-minutes: 40
    env:
      CXX: ${{ matrix.compiler }}
      PACKAGE: ${{ matrix.package }}
    steps:
      - uses: actions/checkout@v4
      - run: scripts/install-packages "$PACKAGE"
      - run: cmake --preset strict
      - run: scripts/test
