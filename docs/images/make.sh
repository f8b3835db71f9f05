#!/bin/bash
# Draws the guide's pictures again, by running the examples of its pages. Run `make` first.
# The two diagrams of clusters.md are plain SVG, and are edited directly.
set -eu
images=$(dirname "$(realpath "$0")") project=$(realpath "$images/../..")
PATH=$project/build:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# draw PAGE FIGURE=PICTURE...
draw() {
    mkdir "$work/$1" && cd "$work/$1" && ln -s "$project/jobs" jobs
    awk '/^```/ { inside = $0 == "```sh"; next } inside' "$project/docs/guide/$1.md" | bash -eu > log 2>&1 || { cat log; exit 1; }
    for pair in "${@:2}"; do
        cp "${pair%=*}.svg" "$images/$1-${pair#*=}.svg"
    done
}

draw tables figures/latents=latents joint/views=views
draw counts by-type/latents=latents by-type/leading-columns=markers
draw batches figures/batches=mixed
draw spikes figures/rings=ring
draw time figures/time-courses=courses
draw linear figures/rivals=rivals
