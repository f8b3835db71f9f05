#!/bin/bash
# Runs a program on up to three hosts: network namespaces that reach each other by TCP alone, over a
# private bridge. All of it goes when the program ends. Needs root and iproute2, and exits with 77
# where the hosts cannot be made.
#
#     LAYOUT="2 2 2" hosts.sh run PROGRAM [ARGUMENTS...]     ranks on each host; the default is 1 1 1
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
    slots='' ranks=0 index=0
    for count in ${LAYOUT:-1 1 1}; do
        slots+=,${hosts[index++]}:$count
        ranks=$((ranks + count))
    done
    # Open MPI 4 reads the OMPI_ variables, and 5 the PRTE_ ones.
    export OMPI_MCA_plm=rsh OMPI_MCA_plm_rsh_agent="$0 enter" OMPI_MCA_plm_rsh_no_tree_spawn=1
    export PRTE_MCA_plm=ssh PRTE_MCA_plm_ssh_agent="$0 enter" PRTE_MCA_plm_ssh_no_tree_spawn=1
    export OMPI_MCA_oob_tcp_if_include=$subnet.0/24 PRTE_MCA_prte_if_include=$subnet.0/24
    export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=$subnet.0/24
    exec mpirun --leave-session-attached --host "${slots#,}" -n "$ranks" "$@"
    ;;
enter) # in place of ssh HOST COMMAND
    exec ip netns exec "$1" unshare --uts sh -c "hostname host${1##*.} && ${*:2}"
    ;;
esac
