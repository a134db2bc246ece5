#!/usr/bin/env bash
# Builds the Linux artifacts inside one of PyPA's manylinux or musllinux images.
set -euo pipefail

if command -v apk > /dev/null; then
    apk add --no-cache maven openjdk17-jdk
    # Rust links musl statically by default, which a shared library cannot be.
    library_flags="-C target-feature=-crt-static"
else
    dnf install --assumeyes maven-openjdk17 java-17-openjdk-devel
    library_flags=""
fi

curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs |
    sh -s -- -y --profile minimal --default-toolchain "$RUSTUP_TOOLCHAIN"
export PATH="$HOME/.cargo/bin:/opt/python/cp312-cp312/bin:$PATH"

cargo xtask dist cli
RUSTFLAGS="$library_flags" cargo xtask dist python kotlin
