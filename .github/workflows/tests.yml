name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # Every check, with the servers and browsers that Debian has. No test may skip for want of one.
  debian:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: python:3.11-bookworm
      options: --init --shm-size=4g --security-opt seccomp=unconfined --security-opt apparmor=unconfined # for Chromium's sandbox
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  # The README's two commands, as a new user runs them.
  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Give macOS the loopback addresses that the tests serve on
        if: runner.os == 'macOS'
        run: for n in $(seq 2 254); do sudo ifconfig lo0 alias "127.0.0.$n" up; done
      - name: Let Chromium have its sandbox on Ubuntu
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: python run.py sample
      - run: python run.py test
        env:
          CI: "" # a test skips if the system lacks a program that it needs
