#!/bin/bash
# A real one-node Slurm on loopback. Needs root and Debian's slurmctld, slurmd, slurm-client and
# munge. Every parent of FOLDER must be searchable by all users.
#
#     slurm.sh up FOLDER PORT PORT      then: export SLURM_CONF=FOLDER/slurm.conf
#     slurm.sh down FOLDER
set -eu
folder=$(realpath -m "$2")
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin

if [ "$1" = down ]; then
    for daemon in slurmd slurmctld munged; do
        if pid=$(cat "$folder/$daemon.pid" 2>/dev/null) && kill "$pid" 2>/dev/null; then
            for _ in $(seq 80); do
                [ -e "/proc/$pid/exe" ] || break
                sleep 0.1
            done
        fi
    done
    exit 0
fi

host=$(hostname -s)
mkdir -p "$folder/state" "$folder/spool"
chmod 755 "$folder"
mungekey --create --keyfile "$folder/munge.key"
echo CgroupPlugin=cgroup/v1 >"$folder/cgroup.conf"
cat >"$SLURM_CONF" <<END
ClusterName=sandbox
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$3
SlurmdPort=$4
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$folder/munge.sock,cred_expire=5
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
ReturnToService=2
KillWait=17
NodeName=$host NodeAddr=127.0.0.1 CPUs=8 RealMemory=20000
PartitionName=main Nodes=$host Default=YES
PartitionName=other Nodes=$host
END
munged --key-file="$folder/munge.key" --socket="$folder/munge.sock" --pid-file="$folder/munged.pid" \
    --log-file="$folder/munged.log" --seed-file="$folder/munge.seed"
slurmctld -c
slurmd -c
for _ in $(seq 150); do
    [ "$(sinfo --noheader --partition=main --format=%t)" = idle ] && exit 0
    sleep 0.2
done
echo "Slurm did not come up:" >&2
tail "$folder"/slurm*.log >&2
exit 1
