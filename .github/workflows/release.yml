name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install build twine
      - run: python -m build
      - name: Check that the tag matches the version
        run: ls "dist/agent_telemetry-${GITHUB_REF_NAME#v}.tar.gz"
      - run: python -m twine check --strict dist/*
      - name: Install and run each file outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          for file in "$GITHUB_WORKSPACE"/dist/*; do
            python -m venv --clear trial
            trial/bin/python -m pip install "$file"
            AI_AGENT=codex trial/bin/agent-telemetry --check codex
          done
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  # This job stands apart, so that no build tool runs with the right to publish.
  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
