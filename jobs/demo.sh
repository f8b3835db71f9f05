#!/bin/sh
# From a fresh machine to a report: installs, builds, simulates data and fits them on 2 ranks.
#
#     jobs/demo.sh [FOLDER]     the results go to FOLDER, or to a new folder under runs/
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)
ardent=${ARDENT:-$project/build/ardent}
if [ -z "${ARDENT:-}" ]; then
    [ "$(command -v mpicc)" = "${CONDA_PREFIX:-none}/bin/mpicc" ] || "$project/jobs/packages.sh" build
    make -s -C "$project" -j "$(nproc)"
fi

out=${1:-$(mkdir -p runs && mktemp -d runs/demo-XXXX)}
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
"$ardent" simulate --model gplvm --rows 1000 --columns 12 --latent-dims 3 --out "$out/data.h5"
mpirun --oversubscribe -n 2 "$ardent" fit --data "$out/data.h5:/Y" --out "$out"
"$ardent" report "$out"
