#!/usr/bin/env bash
# Builds a wheel, a source package, and an archive of the program and the C library. On Linux, zig links them for
# glibc 2.28, whatever this machine has. It needs Rust and Python 3.11, and installs its other tools under target/.
#
# Usage: packaging/build.sh FOLDER [PROFILE]     The profile of cargo is `release`, unless you name `dev`.
set -euo pipefail
[ $# = 1 ] || [ $# = 2 ] || { echo "usage: $0 FOLDER [PROFILE]" >&2; exit 2; }

mkdir -p "$1"
out=$(cd "$1" && pwd) profile=${2:-release}
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
host=$(rustc --print host-tuple)
version=$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml)

tools=$CARGO_TARGET_DIR/packaging
"${PYTHON:-python3}" -m venv "$tools"
export PATH=$tools/bin:$tools/Scripts:$PATH
python -m pip install --quiet --disable-pip-version-check --requirement packaging/requirements.txt

case $host in
    *-linux-gnu) wheel=(--zig --compatibility manylinux_2_28) build=(zigbuild --target "$host.2.28") ;;
    *) wheel=(--compatibility pypi) build=(build --target "$host") ;;
esac
maturin build --quiet --locked --profile "$profile" --target "$host" "${wheel[@]}" --manifest-path crates/python/Cargo.toml --out "$out"
maturin sdist --manifest-path crates/python/Cargo.toml --out "$out"

cargo "${build[@]}" --quiet --locked --profile "$profile" --package pixgraph-cli --package pixgraph-c
built=$CARGO_TARGET_DIR/$host/${profile/#dev/debug} name=pixgraph-$version-$host stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
crates/c/install.sh "$stage/$name" "$built"
mkdir -p "$stage/$name/bin" "$stage/$name/share/pixgraph"
cp "$built/pixgraph" "$stage/$name/bin"
cp -R LICENSE README.md docs graphs "$stage/$name/share/pixgraph"
# The manual links to these.
mkdir -p "$stage/$name/share/pixgraph/crates/c"
cp -R crates/c/{examples,include} "$stage/$name/share/pixgraph/crates/c"
tar -C "$stage" -czf "$out/$name.tar.gz" "$name"
