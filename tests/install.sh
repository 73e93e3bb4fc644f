#!/usr/bin/env bash
# Installs pixgraph in each way that the docs give, outside the checkout, and runs the main job.
#
# Usage: tests/install.sh [pip-path] [wheel] [pip-git] [cargo-path] [cargo-git] [package]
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

cargo_install() {
    cargo install --quiet --debug --force --root cargo "$@"
    cargo/bin/pixgraph run "${job[0]}" --input "before=${job[1]}" "after=${job[2]}" --output motion.png
    compare
}

[ $# -gt 0 ] || set -- pip-path wheel pip-git cargo-path cargo-git package
for check in "$@"; do
    case $check in
        pip-path) fresh_python; pip_install "$root/crates/python" ;;
        wheel)
            fresh_python
            venv/bin/pip wheel --quiet --no-deps --wheel-dir wheels "$root/crates/python"
            pip_install wheels/pixgraph-*-abi3-*.whl
            ;;
        pip-git) fresh_python; pip_install "git+file://$root@$commit#subdirectory=crates/python" ;;
        cargo-path) cargo_install --path "$root/crates/cli" ;;
        cargo-git) cargo_install --git "file://$root" --rev "$commit" pixgraph-cli ;;
        package)
            # cargo keeps what it has unpacked from a registry, so the one that it makes needs a new path.
            mkdir -p target "$CARGO_TARGET_DIR/debug"
            ln -s "$CARGO_TARGET_DIR/debug" target/debug
            CARGO_TARGET_DIR=$work/target \
                cargo package --quiet --manifest-path "$root/Cargo.toml" --allow-dirty --workspace \
                --exclude pixgraph-tests --exclude pixgraph-python --exclude pixgraph-bench \
                --exclude pixgraph-manual
            ;;
        *) echo "unknown check: $check" >&2; exit 2 ;;
    esac
    echo "ok: $check, after $SECONDS s"
done
