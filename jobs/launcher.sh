#!/bin/bash
# How a job starts its ranks: `choose_launcher ARDENT` sets the array `launcher`, and `grace`, the
# seconds that the ranks have after SIGTERM. Sourced by requeue.sh.

# After sbatch --export=LIST, srun would pass on only that list, and not what site.sh has set.
export SLURM_EXPORT_ENV=ALL
unset SRUN_EXPORT_ENV

# As many as mpirun would start. Slurm writes "4(x2),1" for 4, 4 and 1.
count_tasks() {
    local sum
    sum=$(tr -d '()' <<<"$SLURM_TASKS_PER_NODE" | tr ',x' '+*')
    echo "${SLURM_NTASKS:-$((sum))}"
}

# Only a trial shows that Slurm's PMIx is there and suits this Open MPI: one job prints one line.
srun_works() {
    local said
    said=$(trap '' USR1 && timeout 60 srun --mpi=pmix --ntasks="$SLURM_JOB_NUM_NODES" "$1" --version 2>/dev/null) &&
        [ "$(grep -c '^ardent ' <<<"$said")" = 1 ]
}

# On several nodes srun is the safer: it has no daemons for Slurm's signals to kill. A busy
# cluster can fail one trial by chance.
default_launcher() {
    if ((SLURM_JOB_NUM_NODES > 1)) && { srun_works "$1" || srun_works "$1"; }; then
        echo "srun --mpi=pmix --ntasks=$(count_tasks)"
    else
        echo mpirun
    fi
}

# At SIGTERM, mpirun and its daemons on the other nodes would kill their ranks. Open MPI 4 reads the
# OMPI_ variable, and 5 the PRTE_ one.
shield_mpirun() {
    launcher=(env --block-signal=TERM "${launcher[@]}")
    export OMPI_MCA_orte_launch_agent="env --block-signal=TERM ${OMPI_MCA_orte_launch_agent:-orted}"
    export PRTE_MCA_prte_launch_agent="env --block-signal=TERM ${PRTE_MCA_prte_launch_agent:-prted}"
}

choose_launcher() {
    read -ra launcher <<<"${ARDENT_LAUNCHER:-$(default_launcher "$1")}"
    grace=$(scontrol show config | awk '$1 == "KillWait" { print $3 }')
    grace=${grace:-2}
    if [ "${launcher[0]##*/}" = srun ]; then
        launcher+=(--kill-on-bad-exit)
    elif env --block-signal=TERM true 2>/dev/null; then
        shield_mpirun
    elif [[ $("${launcher[0]}" --version 2>&1) == *"Open MPI) 4."* ]]; then
        grace=2
    else
        grace=0.25
    fi
}
