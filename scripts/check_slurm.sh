#!/usr/bin/env bash
# Run the pipeline on a private one-node Slurm, and check Slurm's own record of every job.
# As root, with Debian's slurmctld, slurmd, slurm-client and munge:
#     scripts/check_slurm.sh FOLDER [options for the demo's run, such as --max_epochs 1]
# No GPU is needed: the node only declares one. PROFILE=apptainer adds a profile to the demo's run.
set -euo pipefail
project=$(realpath "$(dirname "$0")/..")
mkdir "$1" && cd "$1" && shift
nextflow=${NEXTFLOW:-$project/.venv/bin/nextflow}
export SLURM_CONF=$PWD/slurm.conf NXF_ANSI_LOG=false

mkdir state spool
mknod gpu0 c 1 3
echo "Name=gpu File=$PWD/gpu0" > gres.conf
cat > slurm.conf <<CONF
ClusterName=check
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=86400
GresTypes=gpu
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000 Gres=gpu:1
PartitionName=cpu Nodes=node Default=YES
PartitionName=gpu Nodes=node
CONF

trap 'kill $(jobs -p); wait' EXIT
mungekey --create --keyfile "$PWD/munge.key"
munged --foreground --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" \
    --pid-file "$PWD/munged.pid" --seed-file "$PWD/munge.seed" > munged.log 2>&1 &
timeout 60 bash -c 'until [ -S munge.socket ]; do sleep 1; done'
slurmctld -D > slurmctld.log 2>&1 &
slurmd -D -N node > slurmd.log 2>&1 &
timeout 120 bash -c 'until sinfo --noheader --format %t 2> /dev/null | grep -qx idle; do sleep 1; done'

echo "executor.pollInterval = '1s'" > quick.config
"$nextflow" run "$project" -c quick.config -stub-run -profile test,slurm,gpu --queue cpu --gpu_queue gpu
squeue --states all --noheader --Format Name:90,Partition:6,tres-per-node:14,State | tee jobs.txt
awk '
    { wants = $1 ~ /_(BENCHMARK_TRAIN|BENCHMARK_CONTINUE|INTEGRATE|MAP_STUDY)(_\(|$)/; gpus += wants }
    ($2 == "gpu") != wants || ($3 ~ /gpu:1/) != wants { print "Misplaced: " $0; bad = 1 }
    END { print gpus " of " NR " jobs asked for a GPU."; exit bad || gpus != 4 }
' jobs.txt

"$nextflow" run "$project" -c quick.config -profile "test,slurm${PROFILE:+,$PROFILE}" --queue cpu "$@"
test -s results/atlas.h5ad
if grep ,failed, results/benchmark/ranking.csv; then exit 1; fi
echo "Every job went where it should, and the demo completed."
