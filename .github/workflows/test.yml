name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  everything:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/tools
      - run: npm test
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: test-results-${{ matrix.os }}
          path: test-results
          if-no-files-found: ignore

  # The other engine tests, and the end-to-end tests, need a Unix shell and Unix file modes.
  windows:
    runs-on: windows-2025
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/tools
      - working-directory: engine
        run: |
          cargo clippy --locked --all-features -- -D warnings
          cargo test --locked --all-features --doc
          cargo test --locked --all-features --lib --test portable -- --include-ignored
        env:
          FILESNAP_TEST_SHARE: \\localhost\C$\Windows\Temp
      - run: npm ci && npm pack
      - run: bash .github/try-package.sh dsh-filesnap-timeline-*.tgz
      - run: bash .github/try-start.sh

  platforms:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/tools
      - run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends libfuse2t64 fuse3 wine wine64 gcc-mingw-w64-x86-64-win32
      - run: npm run check:platforms
