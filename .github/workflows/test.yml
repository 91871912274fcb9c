# The README's two commands, in a fresh clone, on each system.
name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  readme:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      # The Linux image has Chromium. On the other systems, a test skips if it lacks one of these.
      - name: Install the programs that some tests start
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes postgresql pgbouncer zsh
      - run: python demo.py
      - run: python run_tests.py
