name: Release wheels

on:
  release:
    types: [published]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # A wheel needs a glibc as new as its builder's, so this is the oldest system that builds npuemu.
    container: debian:12
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: scripts/wheel
      - name: Follow the tutorial with it
        run: |
          python3 -m venv /tmp/trial
          /tmp/trial/bin/pip install dist/*.whl ethos-u-vela==5.2.0
          PATH=/tmp/trial/bin:$PATH python -m tools.manual.pages docs/tutorial.md
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl

  attach:
    if: github.event_name == 'release'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release upload "$GITHUB_REF_NAME" ./*.whl --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
