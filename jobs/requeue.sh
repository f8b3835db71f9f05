#!/bin/bash
# What the .sbatch files share: `run_until_done COMMAND ARGUMENTS...` runs ardent inside a Slurm job,
# and requeues the job for as long as ardent stops with work left. Sourced, not run.

jobs_folder=$(dirname "${BASH_SOURCE[0]}")
warned=false    # SIGUSR1: the time is nearly up
cancelled=false # SIGTERM: scancel, or a pre-emption, after which requeueing is up to Slurm
trap 'warned=true' USR1
trap 'cancelled=true' TERM

# shellcheck source=jobs/site.sh
. "$jobs_folder/site.sh"

# The bare number of an array's last task would name the whole array.
this_job=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
this_job=${this_job:-$SLURM_JOB_ID}

say() {
    echo "job $this_job: $*" >&2
}

ask_slurm() {
    squeue --noheader --jobs="$this_job" --format="$1"
}

find_ardent() {
    if [ -n "${ARDENT:-}" ]; then
        type -P "$ARDENT"
    else
        PATH=$PATH:$jobs_folder/../build:$jobs_folder/../../../bin:build type -P ardent
    fi
}

# The time left less the margin, which takes at most half. "none" for a job with no limit.
usable_seconds() {
    local left
    if [[ $(ask_slurm %L) =~ ^(([0-9]+)-)?(([0-9]+):)?([0-9]+):([0-9]+)$ ]]; then
        local -a part=("${BASH_REMATCH[@]}")
        left=$((((10#0${part[2]} * 24 + 10#0${part[4]}) * 60 + 10#${part[5]}) * 60 + 10#${part[6]}))
        echo $((left > 2 * ARDENT_MARGIN ? left - ARDENT_MARGIN : left / 2))
    else
        echo none
    fi
}

# Sets `launcher`, and `grace`: the seconds that the ranks have after SIGTERM.
choose_launcher() {
    read -ra launcher <<<"$ARDENT_LAUNCHER"
    grace=$(scontrol show config | awk '$1 == "KillWait" { print $3 }')
    if [ "${launcher[0]##*/}" = srun ]; then
        launcher+=(--kill-on-bad-exit)
    elif env --block-signal=TERM true 2>/dev/null; then # or mpirun kills its ranks 2 s after it
        launcher=(env --block-signal=TERM "${launcher[@]}")
    else
        grace=2
    fi
}

# Runs the command and returns its status. A launcher that is still starting loses a warning, so
# the warning is repeated until it ends.
run_forwarding_warning() {
    (trap '' USR1 && exec "$@") </dev/null &
    local child=$!
    while kill -0 "$child" 2>/dev/null; do
        if $warned; then
            kill -USR1 "$child" 2>/dev/null
        fi
        sleep 1 &
        wait $! # unlike sleep itself, this ends at a signal
    done
    wait "$child"
}

run_until_done() {
    local command=$1 ardent launcher grace status
    shift
    if ! ardent=$(find_ardent); then
        say "cannot find ${ARDENT:-ardent}: run make, or set ARDENT to the program's path"
        return 2
    fi
    choose_launcher
    say "run $((${SLURM_RESTART_COUNT:-0} + 1)) begins, $(date)"
    local -a line=("$ardent" "$command" --resume --max-time "$(usable_seconds)" --grace "${grace:-2}" "$@")
    if $cancelled; then
        return 75
    fi
    run_forwarding_warning "${launcher[@]}" "${line[@]}"
    status=$?
    if $warned && [ "$status" = $((128 + $(kill -l USR1))) ]; then
        status=75 # the warning met a rank that was still loading
    fi

    if [ "$status" = 0 ]; then
        say "finished"
    elif $cancelled || [[ $(ask_slurm %T) =~ COMPLETING|CANCELLED ]]; then
        say "ended by Slurm; unless Slurm requeues it, submit the same command to go on"
    elif [ "$status" != 75 ]; then
        say "failed with status $status, so it is not requeued"
    else
        say "work is left: requeueing"
        scontrol requeue "$this_job" || say "cannot requeue; submit the same command to go on"
    fi
    return "$status"
}
