#!/bin/sh
# Prints the simulated counts of docs/tutorial.md as CSV: 900 cells x 400 genes.
# The genes A1 to A12 mark cell type A, and so on for B and C. Three batches each scale every gene,
# depth varies sixfold, and 1 cell in 25 failed. The generator is Lehmer's, so that any awk agrees.
exec awk '
function uniform() { state = state * 48271 % 2147483647; return state / 2147483647 }
function normal(    radius) { radius = sqrt(-2 * log(uniform())); return radius * cos(6.2831853 * uniform()) }
function poisson(rate,    count, waited) {
    for (count = 0; (waited -= log(uniform())) < rate; count++);
    return count
}
BEGIN {
    state = 20240229; genes = 400; markers = 12; split("A B C", types)
    printf "cell,batch,type,qc"
    for (g = 0; g < genes; g++) {
        marks[g] = g < 3 * markers ? 1 + int(g / markers) : 0
        base[g] = marks[g] ? 0.3 * normal() - 1 : 1.2 * normal() - 0.5
        for (b = 1; b <= 3; b++) effect[g, b] = 0.35 * normal()
        printf ",%s%d", marks[g] ? types[marks[g]] : "G", marks[g] ? 1 + g % markers : 1 + g - 3 * markers
    }
    for (n = 1; n <= 900; n++) {
        type = 1 + int(3 * uniform()); b = 1 + int((n - 1) / 300); failed = n % 25 == 0
        depth = 1.8 * uniform() - (failed ? 4 : 0.5); strength = 1.6 + 1.2 * uniform()
        printf "\ncell%d,run%d,%s,%s", n, b, types[type], failed ? "fail" : "pass"
        for (g = 0; g < genes; g++)
            printf ",%d", poisson(exp(depth + base[g] + effect[g, b] + (marks[g] == type) * strength))
    }
    print ""
}'
