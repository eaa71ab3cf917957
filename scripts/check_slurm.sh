#!/usr/bin/env bash
# Run quick experiments and the example project through a real single-node Slurm, and compare them
# with local runs.
#
#   apt-get install slurmctld slurmd slurm-client munge iproute2
#   envs/run bash scripts/check_slurm.sh [EXPERIMENT...]        # as root
#
# The daemons live in namespaces of their own: they see loopback alone, and end with this script.
set -euo pipefail
if [[ ${1:-} != --inside ]]; then
    exec unshare --net --pid --fork --kill-child --mount-proc bash "$0" --inside "$@"
fi
shift
experiments=$(IFS=, && echo "${*:-baird,beta_grid}")
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir bin state spool

ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm's address look-ups fail without a second address
host=$(hostname -s)
export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=check
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
AccountingStorageType=accounting_storage/none
MinJobAge=3600
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=check Nodes=$host Default=YES MaxTime=INFINITE State=UP
CONF

# The executor plugin clears SLURM_CONF before its inner srun.
printf '#!/bin/sh\nSLURM_CONF=%q exec %q "$@"\n' "$SLURM_CONF" "$(command -v srun)" >bin/srun
chmod +x bin/srun
export PATH=$work/bin:$PATH

mungekey --create --keyfile munge.key
munged --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --log-file "$work/munge.log" --seed-file "$work/munge.seed"
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &
for _ in {1..30}; do
    [[ $(sinfo --noheader --format %T 2>/dev/null) == idle ]] && ready=yes && break
    sleep 1
done
[[ ${ready:-} ]] || { cat ./*.log && exit 1; }

slurm=(--profile "$root/workflow/profiles/slurm" --slurm-status-command squeue --slurm-no-account
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2
    --default-resources mem_mb=1000 runtime=5)
quick=(--snakefile "$root/Snakefile" --configfile "$root/workflow/quick.yaml")
snakemake "${quick[@]}" --config outdir=cluster "experiments=[$experiments]" "${slurm[@]}"
snakemake "${quick[@]}" --config outdir=local "experiments=[$experiments]" --cores 2 --quiet all
cp -r "$root/examples/own_project" own
(cd own && snakemake --config outdir=../cluster "${slurm[@]}")
(cd own && snakemake --config outdir=../local --cores 2 --quiet all)

submitted=$(squeue --noheader --states COMPLETED | wc -l)
batches=$(find cluster/results/jobs -name '*.nc' | wc -l)
echo "Slurm ran $submitted jobs, for $batches batches of training and the example's own rule."
[[ $submitted == $((batches + 1)) ]]

python - <<'PYTHON'
from pathlib import Path

import xarray as xr

from neuraltd import load_runs

files = sorted(Path("local/results").glob("*.nc"))
assert files
for file in files:
    xr.testing.assert_identical(load_runs(file), load_runs(Path("cluster/results", file.name)))
print(f"All {len(files)} datasets are identical to the local run's.")
PYTHON
