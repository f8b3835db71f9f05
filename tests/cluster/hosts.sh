#!/bin/bash
# Runs a program on three ranks, each on a host of its own: a network namespace that reaches the
# others by TCP alone, over a private bridge. All of it goes when the program ends. Needs root and
# iproute2, and exits with 77 where the hosts cannot be made.
#
#     hosts.sh run PROGRAM [ARGUMENTS...]
set -eu
export PATH=$PATH:/usr/sbin
subnet=10.77.0
hosts=("$subnet.11" "$subnet.12" "$subnet.13")

make_hosts() {
    mkdir -p /run/netns
    mount -t tmpfs none /run/netns
    ip link set lo up
    ip link add switch up type bridge
    ip address add "$subnet.1/24" dev switch
    for host in "${hosts[@]}"; do
        ip netns add "$host"
        ip link add "port${host##*.}" up master switch type veth peer name eth0 netns "$host"
        ip -n "$host" address add "$host/24" dev eth0
        ip -n "$host" link set eth0 up
        ip -n "$host" link set lo up
    done
}

step=$1
shift
case $step in
run)
    unshare --net --mount --uts "$0" try || exit 77
    exec unshare --net --mount "$0" launch "$@"
    ;;
try)
    make_hosts
    ip netns exec "${hosts[0]}" true
    ;;
launch)
    make_hosts
    exec mpirun -q --leave-session-attached --host "$(IFS=, && echo "${hosts[*]}")" -n 3 \
        --mca plm rsh --mca plm_rsh_agent "$0 enter" --mca plm_rsh_no_tree_spawn 1 --mca btl self,tcp \
        --mca oob_tcp_if_include "$subnet.0/24" --mca btl_tcp_if_include "$subnet.0/24" "$@"
    ;;
enter) # in place of ssh HOST COMMAND
    exec ip netns exec "$1" unshare --uts sh -c "hostname host${1##*.} && ${*:2}"
    ;;
esac
