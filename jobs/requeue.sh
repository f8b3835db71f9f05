#!/bin/bash
# What the .sbatch files share: `run_until_done COMMAND ARGUMENTS...` runs ardent inside a Slurm job,
# and requeues the job for as long as ardent stops with work left. Sourced, not run.

jobs_folder=$(dirname "${BASH_SOURCE[0]}")
warned=false     # SIGUSR1: the time is nearly up
terminated=false # SIGTERM: scancel, the time limit, or the end of a pre-emption
trap 'warned=true' USR1
trap 'terminated=true' TERM

# shellcheck source=jobs/site.sh
. "$jobs_folder/site.sh"
# shellcheck source=jobs/launcher.sh
. "$jobs_folder/launcher.sh"

# The bare number of an array's last task would name the whole array.
this_job=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
this_job=${this_job:-$SLURM_JOB_ID}

# The user's own defaults for these commands would filter or reshape their replies.
unset "${!SQUEUE_@}" "${!SCONTROL_@}" SLURM_CLUSTERS

say() {
    echo "job $this_job: $*" >&2
}

# One field of squeue's --Format. Times come as seconds since 1970.
ask_slurm() {
    SLURM_TIME_FORMAT=%s squeue --noheader --all --jobs="$this_job" --Format="$1:"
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
    if [[ $(ask_slurm TimeLeft) =~ ^(([0-9]+)-)?(([0-9]+):)?([0-9]+):([0-9]+)$ ]]; then
        local -a part=("${BASH_REMATCH[@]}")
        left=$((((10#0${part[2]} * 24 + 10#0${part[4]}) * 60 + 10#${part[5]}) * 60 + 10#${part[6]}))
        echo $((left > 2 * ARDENT_MARGIN ? left - ARDENT_MARGIN : left / 2))
    else
        echo none
    fi
}

# Whether Slurm has told this run of the job to make way for another.
is_preempted() {
    local since
    since=$(ask_slurm PreemptTime)
    [[ $since =~ ^[0-9]+$ ]] && ((since >= $(ask_slurm StartTime)))
}

requeue() {
    say "$1: requeueing"
    scontrol requeue "$this_job" || {
        say "cannot requeue; submit the same command to go on"
        return 1
    }
}

# Sets ARDENT_STATUS_FILE, which is empty until ardent writes its exit status there, and
# `timeout_mark`, a file that tells the job's next run that this one reached its time limit.
prepare_records() {
    local folder name
    for folder in "$PWD" "$HOME"; do # the root rank may be on another node
        name=$folder/.ardent-${SLURM_CLUSTER_NAME:-job}-$this_job
        if : 2>/dev/null >"$name.status"; then
            export ARDENT_STATUS_FILE=$name.status
            trap 'rm -f "$ARDENT_STATUS_FILE"' EXIT
            timeout_mark=$name.timeout
            timed_out_before=false
            rm "$timeout_mark" 2>/dev/null && timed_out_before=true
            return 0
        fi
    done
    return 1
}

# Called at SIGTERM and not when the ranks have ended, since Slurm may kill this script with them.
# A step that is longer than the limit would requeue for ever, so twice in a row is the end.
requeue_at_time_limit() {
    $limit_checked && return
    limit_checked=true
    if [ "$(ask_slurm Reason)" != TimeLimit ] || [[ $(<"$ARDENT_STATUS_FILE") =~ ^[012]$ ]]; then
        return
    elif $timed_out_before; then
        say "reached its time limit twice in a row: give it more time or a larger ARDENT_MARGIN"
    elif touch "$timeout_mark" && requeue "reached its time limit"; then
        requeued=true
    else
        rm -f "$timeout_mark"
    fi
}

# Runs the command and returns its status. A launcher that is still starting loses a warning, so
# the warning is repeated until it ends.
run_watching_signals() {
    (trap '' USR1 && exec "$@") </dev/null &
    local child=$!
    while kill -0 "$child" 2>/dev/null; do
        if $terminated; then
            requeue_at_time_limit
        fi
        if $warned; then
            kill -USR1 "$child" 2>/dev/null
        fi
        sleep 1 &
        wait $! # unlike sleep itself, this ends at a signal
    done
    wait "$child"
}

# Acts on how the run ended, given the launcher's status, and returns the job's. That status proves
# nothing: Open MPI 5's mpirun gives 0 when its daemons are killed.
conclude() {
    local launched=$1 recorded
    recorded=$(<"$ARDENT_STATUS_FILE")
    # The warning kills a rank that is still loading, and srun then ends the others with SIGTERM.
    if [ -z "$recorded" ] && $warned && ((launched == 128 + $(kill -l USR1) || launched == 128 + $(kill -l TERM))); then
        recorded=75
    fi

    if [ "$recorded" = 0 ]; then
        say "finished"
    elif [[ $recorded =~ ^[12]$ ]]; then
        say "failed with status $recorded, so it is not requeued"
    elif $terminated || [[ $(ask_slurm State) =~ COMPLETING|CANCELLED ]]; then
        requeue_at_time_limit
        $requeued || say "ended by Slurm; unless Slurm requeues it, submit the same command to go on"
        return 75
    elif [ "$recorded" = 75 ]; then
        requeue "work is left"
    elif is_preempted; then
        requeue "pre-empted"
        return 75
    else
        say "ardent did not record its end (launcher status $launched), so it is not requeued"
        return $((launched == 0 || launched == 75 ? 1 : launched))
    fi
    return "$recorded"
}

run_until_done() {
    local command=$1 ardent launcher grace timeout_mark timed_out_before limit_checked=false requeued=false
    shift
    if ! ardent=$(find_ardent); then
        say "cannot find ${ARDENT:-ardent}: run make, or set ARDENT to the program's path"
        return 2
    fi
    choose_launcher "$ardent"
    if ! prepare_records; then
        say "cannot write in $PWD or $HOME, where ardent would record how it ended"
        return 1
    fi
    say "run $((${SLURM_RESTART_COUNT:-0} + 1)) begins, $(date), with: ${launcher[*]}"
    local -a line=("$ardent" "$command" --resume --max-time "$(usable_seconds)" --grace "$grace" "$@")
    $terminated || run_watching_signals "${launcher[@]}" "${line[@]}"
    conclude $?
}
