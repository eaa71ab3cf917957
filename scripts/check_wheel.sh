#!/usr/bin/env bash
# Install the package outside the checkout, and reproduce at quick scale in an empty folder.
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

mkdir "$work/empty földer"
cd "$work/empty földer"
env -u PYTHONPATH -u VIRTUAL_ENV "$work/env/bin/neuraltd" reproduce --quick all verify --quiet all | tail -n 1
test -s quick/reports/index.html
if find "$work/env" -newer "$work/installed" | grep .; then
    echo "The run wrote into the installation." >&2
    exit 1
fi
