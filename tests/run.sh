#!/bin/sh
# From a fresh machine to a passing suite: installs, builds and tests. Arguments go to make.
# Tests that need Slurm or Chromium skip, saying so, until jobs/packages.sh cluster browser is run.
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)
"$project/jobs/packages.sh" build test
make -s -C "$project" -j "$(nproc)" test "$@"
exec make -s -C "$project" test-python "$@"
