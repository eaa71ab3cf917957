#!/usr/bin/env bash
# Install the package outside the checkout. Reproduce at quick scale in an empty folder, and build
# the example project on it.
#
#   envs/run bash scripts/check_wheel.sh [PYTHON [SOURCE]]
#
# SOURCE is anything that pip installs, such as git+file://$PWD; by default, a wheel built here.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work" "$root"
"${1:-python}" -m venv "$work/env"
"$work/env/bin/pip" install --quiet --constraint "$root/envs/requirements.lock" "${2:-$(echo "$work"/*.whl)}"
touch "$work/installed"

reproduce() { env -u PYTHONPATH -u VIRTUAL_ENV "$work/env/bin/neuraltd" reproduce "$@" --quiet all; }

mkdir "$work/empty földer"
cd "$work/empty földer"
reproduce --quick all verify
test -s quick/reports/index.html

cp -r "$root/examples/own_project" "$work/own project"
cd "$work/own project"
reproduce update_reference
reproduce all step_size verify
grep -q learned_values reports/index.html
grep -q random_walk.td_is_nearer reports/claims.json
test -s reports/sweeps/step_size.png

if find "$work/env" -newer "$work/installed" | grep .; then
    echo "The run wrote into the installation." >&2
    exit 1
fi
