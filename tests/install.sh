#!/usr/bin/env bash
# Installs pixgraph in each way that the docs give, outside the checkout, and runs the main job.
#
# Usage: tests/install.sh [pip-path] [pip-git] [cargo-path] [cargo-git] [packages] [crates]
# The git checks install the last commit. All share one unoptimised build folder.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

export CARGO_TARGET_DIR=$root/target/install CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_INCREMENTAL=0
export MATURIN_PEP517_ARGS="--profile dev" PIP_DISABLE_PIP_VERSION_CHECK=1
commit=$(git -C "$root" rev-parse HEAD)
job=("$root/graphs/motion.ron" "$root/graphs/samples/before.png" "$root/graphs/samples/after.png")

# Every installation must write the file that the first one wrote.
compare() {
    [ -e expected.png ] || cp motion.png expected.png
    cmp motion.png expected.png
    rm motion.png
}

fresh_python() {
    "${PYTHON:-python3}" -m venv --clear venv
}

pip_install() {
    venv/bin/pip install --quiet "$1"
    venv/bin/python - "${job[@]}" <<'PYTHON'
import importlib.resources, sys, pixgraph
graph, before, after = sys.argv[1:]
strong = pixgraph.load(graph).run(before=before, after=after)["strong"]
assert strong.shape == (256, 256) and strong.any()
assert all((importlib.resources.files(pixgraph) / name).is_file() for name in ("py.typed", "ops.pyi"))
pixgraph.write_image("motion.png", strong)
PYTHON
    compare
}

run_program() {
    "$1" run "${job[0]}" --input "before=${job[1]}" "after=${job[2]}" --output motion.png
    compare
}

cargo_install() {
    cargo install --quiet --debug --force --root cargo "$@"
    run_program cargo/bin/pixgraph
}

packages() {
    "$root/packaging/build.sh" dist dev
    fresh_python
    pip_install dist/pixgraph-*-abi3-manylinux_2_28_*.whl
    tar -xzf dist/pixgraph-*-linux-gnu.tar.gz
    local prefix=$(echo pixgraph-*-linux-gnu) newest
    newest=$(objdump -T "$prefix"/{bin/pixgraph,lib/libpixgraph.so} venv/lib/*/site-packages/pixgraph/*.so |
        grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
    printf '%s\n' "$newest" GLIBC_2.28 | sort -CV || { echo "the packages need $newest" >&2; exit 1; }
    run_program "$prefix/bin/pixgraph"
    "$root/tests/c.sh" "$prefix"
    compare
    fresh_python
    # With the archive's own times, cargo would take what it has built from the checkout.
    mkdir source
    tar -xzmf dist/pixgraph-*[0-9].tar.gz -C source --strip-components 1
    pip_install ./source
}

# cargo would verify each crate by a build of its own, which takes minutes. Checking the program covers them all.
crates() {
    cargo package --quiet --no-verify --allow-dirty --target-dir . --manifest-path "$root/Cargo.toml" --workspace \
        --exclude pixgraph-tests --exclude pixgraph-python --exclude pixgraph-c --exclude pixgraph-bench --exclude pixgraph-manual
    local crate name patches=()
    for crate in package/*.crate; do
        tar -xzf "$crate"
        name=$(basename "$crate" .crate)
        [[ $name = pixgraph-cli-* ]] || patches+=(--config "patch.crates-io.${name%-*}.path='$work/$name'")
    done
    cargo check --quiet "${patches[@]}" --manifest-path pixgraph-cli-*/Cargo.toml
}

[ $# -gt 0 ] || set -- pip-path pip-git cargo-path cargo-git packages crates
for check in "$@"; do
    case $check in
        pip-path) fresh_python; pip_install "$root/crates/python" ;;
        pip-git) fresh_python; pip_install "git+file://$root@$commit#subdirectory=crates/python" ;;
        cargo-path) cargo_install --path "$root/crates/cli" ;;
        cargo-git) cargo_install --git "file://$root" --rev "$commit" pixgraph-cli ;;
        packages) packages ;;
        crates) crates ;;
        *) echo "unknown check: $check" >&2; exit 2 ;;
    esac
    echo "ok: $check, after $SECONDS s"
done
