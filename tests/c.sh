#!/usr/bin/env bash
# Builds C and C++ programs against an installed C library, outside the checkout, and runs them.
#
# Usage: tests/c.sh PREFIX     It leaves the result of the main job in motion.png.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd) prefix=$(cd "$1" && pwd)
work=$(mktemp -d) start=$PWD
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root"/crates/c/{examples,tests/*.[ch]} .
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
strict=(-Wall -Wextra -Wpedantic -Werror)

read -ra flags <<<"$(pkg-config --cflags --libs pixgraph)"
cc -std=c11 -g "${strict[@]}" api.c "${flags[@]}" -Wl,-rpath,"$prefix/lib" -pthread -o api
cc -std=c11 "${strict[@]}" devices.c "${flags[@]}" -Wl,-rpath,"$prefix/lib" -lOpenCL -ldl -o devices
valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite \
    --fair-sched=yes --suppressions="$root/.ci/valgrind.supp" ./api
./devices opencl
if [ -n "${PIXGRAPH_TEST_CUDA:-}" ]; then ./devices cuda; else echo "skipped: CUDA tensors need a GPU, and PIXGRAPH_TEST_CUDA"; fi

# The camera pans by (3, 2) in each frame.
cmake -S examples/track -B track --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_FLAGS="${strict[*]}" >/dev/null
cmake --build track >/dev/null
track/track "$root/graphs/track.ron" | tee tracks.txt
[ "$(grep -cE ': 100 tracks, (9.|100) followed, by \(-3.0, -2.0\)' tracks.txt)" = 4 ]

cat >CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.18)
project(motion C)
find_package(pixgraph REQUIRED)
add_executable(motion examples/motion.c)
target_link_libraries(motion pixgraph::static)
CMAKE
cmake -S . -B static -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build static >/dev/null
static/motion "$root"/graphs/{motion.ron,samples/before.png,samples/after.png} "$start/motion.png"
