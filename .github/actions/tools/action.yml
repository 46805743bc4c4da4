name: Tools
description: Node and Rust, with their caches

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: 24
        # The newest dsh needs a recent 24, and a runner may have an older one at hand.
        check-latest: true
        cache: npm
    # The sandbox of dsh. Ubuntu denies it user namespaces by default.
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -y -qq bubblewrap
        sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 || true
    # Pinned, because a new Clippy brings new warnings.
    - uses: dtolnay/rust-toolchain@1.95.0
      with:
        components: clippy, rustfmt
    - uses: Swatinem/rust-cache@v2
      with:
        workspaces: engine
