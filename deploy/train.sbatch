#!/bin/bash
# Runs a training command of meda on Slurm, and goes on in a new turn when the time runs out:
#   sbatch deploy/train.sbatch pretrain shards --out adapted
# sbatch's own options override these. See docs/clusters.md.
#SBATCH --job-name=meda
#SBATCH --ntasks-per-node=1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=12:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

fail() {
  echo "Error: $1" >&2
  exit 1
}

# Waits for the last background process and gives its status. A trap ends a plain `wait` early.
finish() {
  while kill -0 $! 2>/dev/null; do wait $! || true; done
  wait $!
}

# Runs on each node. Some clusters signal every process of a task, and SIGTERM would end the one
# that serves Apptainer's file system. SIGURG harms none, and becomes a SIGTERM for meda alone.
# shellcheck disable=SC2317,SC2329 # srun calls it.
task() {
  PET_NODE_RANK=$SLURM_NODEID "$@" &
  trap 'kill -TERM $!' URG TERM
  finish
}

image=${MEDA_IMAGE-meda.sif}
(($#)) || fail "Name a command, as in: sbatch train.sbatch pretrain shards --out adapted"
[[ " $* " != *" --overwrite "* ]] ||
  fail "With --overwrite, each turn would start from nothing. Name a new folder instead."
[[ -z $image || -e $image ]] || fail "There is no image $image. Name yours in MEDA_IMAGE."

container=()
if [[ $image ]]; then
  container=(env -u PYTHONPATH apptainer exec --nv --bind "$PWD" "$image")
fi

launcher=(meda)
gpus=${SLURM_GPUS_ON_NODE:-1}
if [[ $1 != pretrain && "$1 ${2:-}" != @(classify|ner)" train" ]]; then
  ((SLURM_JOB_NUM_NODES == 1)) || fail "meda $1 runs on one node."
elif ((SLURM_JOB_NUM_NODES * gpus > 1)); then
  nodes=$(scontrol show hostnames "$SLURM_JOB_NODELIST")
  launcher=(
    torchrun --nnodes "$SLURM_JOB_NUM_NODES" --nproc-per-node "$gpus"
    --master-addr "${nodes%%$'\n'*}" --master-port $((20000 + SLURM_JOB_ID % 10000)) -m meda
  )
  export TORCH_ELASTIC_SHUTDOWN_TIMEOUT=240 # Its default leaves 30 seconds for the checkpoint.
fi

srun --export=ALL --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
  bash -c "$(declare -f finish task); task \"\$@\"" task \
  ${container[@]+"${container[@]}"} "${launcher[@]}" "$@" &
warned=false
trap 'warned=true; scancel --signal=URG "$SLURM_JOB_ID" || true' USR1
status=0
finish || status=$?

# torchrun exits with 1 after a signal as after an error, so only the warning tells them apart.
if ((status)) && $warned; then
  [[ $1 != embed ]] || fail "Word vectors have no checkpoint. Submit again with a longer --time."
  ((${SLURM_RESTART_COUNT:-0} < ${MEDA_MAX_REQUEUES:-20})) ||
    fail "The job has had all its turns. Submit it again to go on, or raise MEDA_MAX_REQUEUES."
  echo "The time is nearly up, so the job returns to the queue." >&2
  exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
