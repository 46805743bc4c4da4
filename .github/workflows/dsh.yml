# dsh changes every few days, and the other workflows only run fixed versions.
name: Later dsh

on:
  schedule:
    - cron: '23 3 * * *'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  e2e:
    strategy:
      fail-fast: false
      matrix:
        dsh: [latest, next]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/tools
      - run: npm run e2e -- --max-failures 20 --grep-invert @long
        env:
          DSH_VERSION: ${{ matrix.dsh }}
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: test-results-dsh-${{ matrix.dsh }}
          path: test-results
          if-no-files-found: ignore
