name: Checks

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: ${{ matrix.task }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
        task: [tests, install]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Make room for torch, and install the window's libraries
        if: runner.os == 'Linux'
        # The launcher would ask before it used sudo, and there is nobody to answer.
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet
          cd packaging
          sudo python3 -B -c 'import launch; launch.install_system_packages(developing=True)'
      - name: Give the window OpenGL, which the runner lacks
        if: runner.os == 'Windows'
        uses: pyvista/setup-headless-display-action@v3
        with:
          pyvista: false

      - name: Keep SAM's weights between runs
        if: matrix.task == 'tests'
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface/hub
          key: sam-${{ runner.os }}-${{ hashFiles('cropviewer/ears/sam_download.py') }}
      - name: Lint, check types and test
        if: matrix.task == 'tests' && runner.os == 'Linux'
        run: .ci/run
      - name: Test
        if: matrix.task == 'tests' && runner.os != 'Linux'
        run: python packaging/launch.py test

      - name: Install the wheel, and from git, and run both jobs
        if: matrix.task == 'install'
        shell: bash
        env:
          PYTHONIOENCODING: utf-8
        run: ${{ runner.os == 'Linux' && 'xvfb-run --auto-servernum' || '' }} python packaging/try_install.py
