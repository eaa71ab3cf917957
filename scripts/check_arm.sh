#!/usr/bin/env bash
# Train at quick scale on an emulated 64-bit ARM processor, and compare every variable with the
# quick reference. Nearly all of the time goes to compiling.
#
#   envs/run bash scripts/check_arm.sh [EXPERIMENT...]
#   envs/run bash scripts/check_arm.sh --python ARGUMENT...    the emulated Python, for anything else
#
# It needs Debian with the package qemu-user-static. It installs nothing, and needs no root: ARM's
# Python and wheels are unpacked into $ARM_ROOT, which is kept for the next run.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
arm=${ARM_ROOT:-${XDG_CACHE_HOME:-$HOME/.cache}/neuraltd-arm}
if ! command -v qemu-aarch64-static >/dev/null; then
    echo "This check needs the Debian package qemu-user-static." >&2
    exit 1
fi

if ! cmp -s "$project/envs/requirements.lock" "$arm/unpacked.lock"; then
    rm -rf "$arm/wheels"
    mkdir -p "$arm"/apt/{lists,archives}/partial
    touch "$arm/apt/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
        -o "Dir::State=$arm/apt" -o "Dir::State::status=$arm/apt/status" -o "Dir::Cache=$arm/apt")
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends python3 libstdc++6
    for package in "$arm"/apt/archives/*.deb; do dpkg -x "$package" "$arm/system"; done
    version=$(readlink "$arm/system/usr/bin/python3")
    python -m pip install --quiet --target "$arm/wheels" --only-binary=:all: \
        --python-version "${version#python}" --constraint "$project/envs/requirements.lock" \
        --platform manylinux2014_aarch64 --platform manylinux_2_27_aarch64 --platform manylinux_2_28_aarch64 \
        gymnasium netcdf4 numba platformdirs pydantic pyyaml scipy tqdm xarray
    cp "$project/envs/requirements.lock" "$arm/unpacked.lock"
fi

if [[ ${1:-} == --python ]]; then shift; else set -- "$project/scripts/compare_training.py" "$@"; fi
exec env -u PYTHONDONTWRITEBYTECODE -u NUMBA_CPU_NAME -u NUMBA_CPU_FEATURES -u OPENBLAS_CORETYPE \
    PYTHONHOME="$arm/system/usr" PYTHONPATH="$project/src:$arm/wheels" OPENBLAS_NUM_THREADS=1 \
    qemu-aarch64-static -cpu neoverse-n1 -L "$arm/system" "$arm/system/usr/bin/python3" "$@"
