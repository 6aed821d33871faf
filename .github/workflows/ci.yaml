name: CI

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
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/setup-go@v6
        with:
          go-version-file: e2e/conformance/go.mod
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Test and check conformance on kind, with a live cert-manager
        run: .ci/run
        env:
          PLIMSOLL_CLUSTER_DRIVER: kind
          PLIMSOLL_E2E_CERT_MANAGER: '1'
      - name: Keep the conformance suite's log and report
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: conformance
          path: |
            hack/.state/conformance/*.log
            hack/.state/conformance/*.yaml
          include-hidden-files: true
          if-no-files-found: ignore
