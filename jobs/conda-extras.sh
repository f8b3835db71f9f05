#!/bin/bash
# Adds to the active conda environment the three small libraries that conda-forge lacks: inih, libcsv
# and Random123. make runs it once for each environment. It needs the network, but not root.
#
#     jobs/conda-extras.sh [apt|source]     the default is apt, where apt knows the packages
set -euo pipefail
prefix=${CONDA_PREFIX:?activate the environment first}
packages=(libinih1 libinih-dev libcsv3 libcsv-dev librandom123-dev)

# apt checks what it downloads against its signed index.
from_apt() {
    apt-get download -qq -o APT::Sandbox::User="$(id -un)" "${packages[@]}"
    for package in *.deb; do
        dpkg-deb --extract "$package" .
    done
    cp -P usr/lib/*/lib{inih,csv}.so* lib
    cp -R usr/include/{ini.h,csv.h,Random123} include
}

# unpack URL SHA256
unpack() {
    curl --fail --silent --show-error --location --output source.tar.gz "$1"
    if ! sha256sum --check --status <<<"$2  source.tar.gz"; then
        echo "conda-extras.sh: $1 has the wrong checksum, so nothing is installed" >&2
        exit 1
    fi
    tar -xzf source.tar.gz
}

from_source() {
    unpack https://github.com/benhoyt/inih/archive/refs/tags/r55.tar.gz \
        ba55f8ae2a8caf0653f30f48567241e14ea916acfc13481f502d8a9c8f507f68
    unpack https://downloads.sourceforge.net/project/libcsv/libcsv/libcsv-3.0.3/libcsv-3.0.3.tar.gz \
        d9c0431cb803ceb9896ce74f683e6e5a0954e96ae1d9e4028d6e0f967bebd7e4
    unpack https://github.com/DEShawResearch/random123/archive/refs/tags/v1.14.0.tar.gz \
        effafd8656b18030b2a5b995cd3650c51a7c45052e6e1c21e48b9fa7a59d926e
    gcc -O2 -fPIC -shared -DINI_MAX_LINE=8192 inih-r55/ini.c -o lib/libinih.so
    gcc -O2 -fPIC -shared libcsv-3.0.3/libcsv.c -o lib/libcsv.so
    cp -R inih-r55/ini.h libcsv-3.0.3/csv.h random123-1.14.0/include/Random123 include
}

route=${1:-$(apt-get download --print-uris "${packages[@]}" &>/dev/null && echo apt || echo source)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir include lib
echo "Adding inih, libcsv and Random123 to $prefix, from $route"
"from_$route"
cp -RP include lib "$prefix"
touch "$prefix/share/ardent-extras" # tells make that this is done
