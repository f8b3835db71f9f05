"""The pair loop as a share of the core's dgemm rate, counting 4Q + 22 multiply-adds a pair."""

from support.program import BUILD, ardent


def measure():
    cases = {}
    for line in ardent(program=BUILD / "tests/bench/pair_loop").splitlines():
        name, Q, _, pair, multiply_add = line.split()
        cases.setdefault(name, {}).setdefault(int(Q), []).append(float(pair))
    best = list(cases)[-1]
    for Q, times in cases[best].items():
        shares = [f"{(4 * Q + 22) * float(multiply_add) / time:.0%} ({time:.1f} ns a pair)" for time in times]
        yield (f"Pair loop ({best}) against dgemm, Q={Q}",
               f"{shares[0]} with small variances, {shares[1]} with large", "70%")
    if "avx2" in cases:
        ratios = [f"{slow / fast:.1f}" for slow, fast in zip(cases["portable"][10], cases["avx2"][10])]
        yield "Portable kernel's time over the AVX2 one's, Q=10", " and ".join(ratios), ""
