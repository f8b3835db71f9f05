#!/bin/bash
# A real Slurm of two nodes, in namespaces of its own. It prints "up", and everything in it ends when
# its standard input closes. Needs root and the `cluster` group of jobs/packages.sh, and exits with
# 77 where the namespaces cannot be made.
#
#     slurm.sh up FOLDER                  then, in another process:
#     slurm.sh run FOLDER COMMAND...
#
# Partitions: `main` and `other`; `patient`, whose jobs are pre-empted after a GraceTime; `hasty`,
# whose jobs are pre-empted at once; and `urgent`, which pre-empts those two.
set -eu
step=$1 folder=$(realpath -m "$2")
export SLURM_CONF=$folder/slurm.conf
export TMPDIR=$folder/local # Open MPI names its files by host and process, which another sandbox repeats
apart=(unshare --net --uts --pid --fork --kill-child --mount-proc)

make_network() {
    ip link set lo up
    ip link add left up type veth peer name right # Slurm and Open MPI want an address besides loopback
    ip link set right up
    ip address add 10.77.9.1/24 dev left
    hostname n1
    echo '127.0.0.1 localhost n1 n2' >"$folder/hosts"
    mount --bind "$folder/hosts" /etc/hosts
}

configure() {
    mkdir -p "$folder"/{state,spool/n1,spool/n2,local}
    echo CgroupPlugin=cgroup/v1 >"$folder/cgroup.conf"
    cat >"$SLURM_CONF" <<END
ClusterName=sandbox
SlurmctldHost=n1(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.sock,cred_expire=5
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool/%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.%n.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.%n.log
TmpFS=$folder/local
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
ReturnToService=2
MessageTimeout=30
KillWait=47
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=n1 NodeAddr=127.0.0.1 Port=16821 CPUs=8 RealMemory=20000
NodeName=n2 NodeAddr=127.0.0.1 Port=16822 CPUs=8 RealMemory=20000
PartitionName=main Nodes=n1,n2 PreemptMode=OFF Default=YES
PartitionName=other Nodes=n1,n2 PreemptMode=OFF
PartitionName=patient Nodes=n1,n2 GraceTime=600
PartitionName=hasty Nodes=n1,n2
PartitionName=urgent Nodes=n1,n2 PreemptMode=OFF PriorityTier=9
END
}

start_daemons() {
    mungekey --create --keyfile "$folder/munge.key"
    munged --force --key-file="$folder/munge.key" --socket="$folder/munge.sock" \
        --pid-file="$folder/munged.pid" --log-file="$folder/munged.log" --seed-file="$folder/munge.seed"
    slurmctld -c
    for node in n1 n2; do # each with a name, a scratch disk and shared memory of its own
        unshare --uts --mount sh -ec "hostname $node; mount -t tmpfs none '$folder/local'
            mount -t tmpfs none /dev/shm; slurmd -c -N $node"
    done
    for _ in $(seq 300); do
        [ "$(sinfo --noheader --partition=main --format=%t)" = idle ] && return
        sleep 0.2
    done
    echo "Slurm did not come up:" >&2
    tail "$folder"/slurm*.log >&2
    return 1
}

case $step in
up)
    "${apart[@]}" true || exit 77
    echo $$ >"$folder/pid"
    PATH=$PATH:/usr/sbin exec "${apart[@]}" "$0" serve "$folder"
    ;;
serve)
    make_network
    configure
    start_daemons </dev/null >&2
    echo up
    while read -r; do :; done
    ;;
run)
    pid=$(<"$folder/pid")
    exec nsenter --target "$pid" --net --uts --mount --pid="/proc/$pid/ns/pid_for_children" \
        env --chdir="$PWD" "${@:3}"
    ;;
esac
