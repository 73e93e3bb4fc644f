# Builds the packages for each system, and runs the main job from the wheel. It has not been run.
name: packages
on:
  workflow_dispatch:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: PYTHON=python packaging/build.sh dist
      - run: |
          python -m pip install dist/*.whl
          python -c "import pixgraph; assert pixgraph.load('graphs/motion.ron').run(before='graphs/samples/before.png', after='graphs/samples/after.png')['strong'].any()"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist
