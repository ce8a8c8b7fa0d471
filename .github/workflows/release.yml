name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    name: ${{ matrix.target }}
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os != 'Linux'
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: .ci/package dist "$TARGET"
      - name: Check that the tag is the packages' version
        run: test -f "dist/click-receipts-${GITHUB_REF_NAME#v}.tgz"
      - name: Install the wheel and start it
        if: matrix.target != 'aarch64-unknown-linux-musl'
        run: python -m pip install --no-index dist/*.whl && click --version
      - name: Keep one copy of the npm package that all systems share
        if: matrix.target != 'x86_64-unknown-linux-musl'
        run: rm "dist/click-receipts-${GITHUB_REF_NAME#v}.tgz"
      - name: Pack the bare binary
        run: |
          name=click-$GITHUB_REF_NAME-$TARGET
          mkdir "$name"
          cp README.md LICENSE "$name"
          case $RUNNER_OS in
          Windows) cp "target/$TARGET/release/click.exe" "$name" && 7z a "dist/$name.zip" "$name" ;;
          macOS) cp "target/$TARGET/release/click" "$name" && tar -czf "dist/$name.tar.gz" "$name" ;;
          Linux) cp "target/cross/$TARGET/release/click" "$name" && tar -czf "dist/$name.tar.gz" "$name" ;;
          esac
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum click* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes click* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
