#!/bin/bash
# A sweep as one MPI job, which requeues itself until it is done. The arguments go to ardent sweep:
#
#     sbatch -n 64 jobs/sweep.sbatch --model gplvm --data y.csv --latent-dims 1-8 --out runs/y
#
# As a task of an array it does one share: see sweep-array.sh.
# Modules, partition and launcher are set in site.sh.
#
#SBATCH --job-name=ardent-sweep
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append

trap '' USR1 # until requeue.sh can act on it

# Slurm runs a copy of this file, so look beside the original, and then beside the program.
unset "${!SQUEUE_@}" SLURM_CLUSTERS # these would filter the reply
original=$(squeue --noheader --all --jobs="${SLURM_JOB_ID:?submit this file with sbatch}" --format=%o | head -1)
program=$(readlink -e "$(type -P "${ARDENT:-ardent}")")
for folder in "$(dirname "${original%%.sbatch*}")" "${program%/*}"/../{share/ardent/jobs,jobs} jobs; do
    [ -f "$folder/requeue.sh" ] && break
done
# shellcheck source=jobs/requeue.sh
. "$folder/requeue.sh" || exit 2

if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
    first=${SLURM_ARRAY_TASK_MIN:?} last=${SLURM_ARRAY_TASK_MAX:?}
    set -- --task "$((SLURM_ARRAY_TASK_ID - first))/$((last - first + 1))" "$@"
fi
run_until_done sweep "$@"
