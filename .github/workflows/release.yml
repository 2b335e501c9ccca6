name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the toolchain
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: Install musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - name: Build
        run: cargo build --profile dist --locked --package frostwatch --target "$TARGET"
      - name: Check that it runs, and that its version is the tag's
        run: test "$("target/$TARGET/dist/frostwatch" --version)" = "frostwatch ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          name="frostwatch-${GITHUB_REF_NAME#v}-$TARGET"
          mkdir "$name"
          cp -R "target/$TARGET/dist/frostwatch" LICENSE README.md config dashboards deploy/systemd docs "$name"
          tar -czf "$name.tar.gz" "$name"
      - name: Build the wheel, and check that it installs and runs
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install 'maturin>=1.9,<2'
          # The Linux binary is static, so one wheel serves systems with either C library.
          tags=()
          if [ "$RUNNER_OS" = Linux ]; then tags=(--compatibility manylinux_2_17 musllinux_1_2); fi
          "$RUNNER_TEMP/venv/bin/maturin" build --target "$TARGET" --out . "${tags[@]}"
          "$RUNNER_TEMP/venv/bin/pip" install --no-index ./frostwatch-*.whl
          "$RUNNER_TEMP/venv/bin/frostwatch" --version
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            frostwatch-*.tar.gz
            frostwatch-*.whl
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Attach the archives and wheels to the release, with their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum frostwatch-*.tar.gz frostwatch-*.whl > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes frostwatch-*.tar.gz frostwatch-*.whl SHA256SUMS
