#!/usr/bin/env bash
# Train at quick scale on an emulated 64-bit ARM processor, and compare every variable with the
# quick reference. Nearly all of the time goes to compiling.
#
#   envs/run bash scripts/check_arm.sh [EXPERIMENT...]
#   envs/run bash scripts/check_arm.sh --python ARGUMENT...    the emulated Python, for anything else
#
# It needs micromamba and qemu-aarch64-static (Debian's qemu-user-static), but no root. ARM's Python,
# from conda-forge, and its wheels go into $ARM_ROOT, which is kept for the next run.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
arm=${ARM_ROOT:-${XDG_CACHE_HOME:-$HOME/.cache}/neuraltd-arm}
for program in micromamba qemu-aarch64-static; do
    if ! command -v "$program" >/dev/null; then
        echo "This check needs $program." >&2
        exit 1
    fi
done

if ! cmp -s "$project/envs/requirements.lock" "$arm/unpacked.lock"; then
    rm -rf "$arm/wheels" "$arm/python"
    micromamba create --quiet --yes --prefix "$arm/python" --platform linux-aarch64 --channel conda-forge \
        "python=$(<"$project/.python-version")" libstdcxx sysroot_linux-aarch64=2.28
    python -m pip install --quiet --target "$arm/wheels" --only-binary=:all: \
        --constraint "$project/envs/requirements.lock" \
        --platform manylinux2014_aarch64 --platform manylinux_2_27_aarch64 --platform manylinux_2_28_aarch64 \
        gymnasium netcdf4 numba platformdirs pydantic pyyaml scipy tqdm xarray
    cp "$project/envs/requirements.lock" "$arm/unpacked.lock"
fi

if [[ ${1:-} == --python ]]; then shift; else set -- "$project/scripts/compare_training.py" "$@"; fi
exec env -u PYTHONDONTWRITEBYTECODE -u NUMBA_CPU_NAME -u NUMBA_CPU_FEATURES -u OPENBLAS_CORETYPE \
    PYTHONPATH="$project/src:$arm/wheels" OPENBLAS_NUM_THREADS=1 \
    qemu-aarch64-static -cpu neoverse-n1 -L "$arm/python/aarch64-conda-linux-gnu/sysroot" \
    "$arm/python/bin/python3" "$@"
