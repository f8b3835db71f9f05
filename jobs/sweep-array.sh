#!/bin/bash
# Submits a sweep as a Slurm array of TASKS shares, and a job that then does what is left and
# collects. Run it on the login node. sbatch's options hold for each task and for the last job.
#
#     jobs/sweep-array.sh 20 -n 4 -- --model gplvm --data y.csv --latent-dims 1-8 --out runs/y
#
# Modules, partition and launcher are set in site.sh.
set -eo pipefail
jobs_folder=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=jobs/site.sh
. "$jobs_folder/site.sh"

tasks=$1
options=()
while shift && [ $# -gt 0 ] && [ "$1" != -- ]; do
    options+=("$1")
done
if ! [[ $tasks =~ ^[1-9][0-9]{0,6}$ ]] || [ $# -lt 2 ]; then
    echo "usage: $0 TASKS [sbatch's options] -- ardent sweep's arguments" >&2
    exit 2
fi
shift
sweep=("$jobs_folder/sweep.sbatch" "$@")

# Prints the job's number, less the cluster's name.
submit() {
    sbatch --parsable "${options[@]}" "$@" "${sweep[@]}" | cut -d';' -f1
}

array=$(submit --array="0-$((tasks - 1))")
if ! collector=$(submit --dependency="afterany:$array"); then
    unset "${!SCANCEL_@}" # these would spare the array
    scancel "$array"
    echo "The collecting job was refused, so array $array is cancelled." >&2
    exit 1
fi
echo "Array $array does $tasks shares; job $collector then collects."
echo "To cancel: scancel $collector $array"
