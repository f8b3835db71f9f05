#!/bin/bash
# One fit, which requeues itself until it is done. The arguments go to ardent fit:
#
#     sbatch -n 64 jobs/fit.sbatch configs/gplvm.ini --data y.csv --out runs/y
#
# Modules, partition and launcher are set in site.sh.
#
#SBATCH --job-name=ardent-fit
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

run_until_done fit "$@"
