#!/usr/bin/env bash
# Builds the C library, and installs it with its header and its files for CMake and pkg-config. They may be moved together.
#
# Usage: crates/c/install.sh PREFIX [BUILT]     BUILT is a folder in which cargo has built the libraries already.
set -euo pipefail
[ $# = 1 ] || [ $# = 2 ] || { echo "usage: $0 PREFIX [BUILT]" >&2; exit 2; }

here=$(cd "$(dirname "$0")" && pwd)
prefix=$1 built=${2:-${CARGO_TARGET_DIR:-$here/../../target}/release}
[ $# = 2 ] || cargo build --release --locked --manifest-path "$here/Cargo.toml" --target-dir "${built%/release}"
version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$here/../../Cargo.toml")

mkdir -p "$prefix"/{include,lib/pkgconfig,lib/cmake/pixgraph}
# Unlike `cp`, this leaves a running program its old library.
put() { install -m 644 "${@:2}" "$prefix/$1"; }
case $OSTYPE in
    msys* | cygwin*) mkdir -p "$prefix/bin"; put bin "$built/pixgraph.dll"; put lib "$built"/pixgraph.{lib,dll.lib} ;;
    darwin*) put lib "$built"/libpixgraph.{dylib,a} ;;
    *) put lib "$built"/libpixgraph.{so,a} ;;
esac
put include "$here/include/pixgraph.h"
for file in pkgconfig/pixgraph.pc cmake/pixgraph/pixgraph-config{,-version}.cmake; do
    sed "s/@VERSION@/$version/" "$here/package/${file##*/}" >"$prefix/lib/$file"
done
