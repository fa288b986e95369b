"""Agreement of two raters on the units that both scored."""

import numpy as np
from scipy import sparse

from ..language import phrase
from .estimate import Estimate, FloatArray, IntArray, ratio
from .ratings import present
from .resampling import Bootstrap, centred_midranks, clustered_mean, packed, summing, tally


def weighted_kappa(x: FloatArray, y: FloatArray, cluster: IntArray, bootstrap: Bootstrap) -> Estimate:
    """Cohen's (1968) kappa with quadratic weights: 1 − n·Σ_i (x_i − y_i)² / Σ_i Σ_j (x_i − y_j)².

    Distances are between the scores themselves, so a level that nobody used still counts.
    """
    both = np.concatenate([x, y])
    x, y = ((side - both.mean()) / (np.ptp(both) or 1) for side in (x, y))
    columns = np.column_stack([np.ones(len(x)), x, y, x**2 + y**2, (x - y) ** 2])
    sums = np.asarray(summing(cluster, bootstrap.clusters) @ columns).T

    def statistic(counts: FloatArray) -> FloatArray:
        n, sum_x, sum_y, squares, observed = sums @ counts
        return 1 - ratio(n * observed, n * squares - 2 * sum_x * sum_y)[None]

    return bootstrap.estimates(statistic, len(present(cluster)), phrase("both judges gave one score throughout"))[0]


def spearman(x: FloatArray, y: FloatArray, cluster: IntArray, bootstrap: Bootstrap) -> Estimate:
    """Spearman's (1904) rho: Σ x·y / √(Σ x²·Σ y²) on centred midranks, which each resample has its own of."""
    (x_values, x_code), (y_values, y_code) = (np.unique(side, return_inverse=True) for side in (x, y))
    cells, cell = np.unique(x_code * len(y_values) + y_code, return_inverse=True)
    seen = tally(cell, cluster, np.ones(len(x)), (len(cells), bootstrap.clusters))
    x_cell, y_cell = np.divmod(cells, len(y_values))
    x_seen, y_seen = packed(summing(x_cell, len(x_values)) @ seen), packed(summing(y_cell, len(y_values)) @ seen)
    both_seen = packed(seen)

    def ranked(sums: sparse.csr_array | FloatArray, counts: FloatArray) -> tuple[FloatArray, FloatArray]:
        each = sums @ counts
        ranks = centred_midranks(each)[0]
        return ranks, np.einsum("vb,vb,vb->b", each, ranks, ranks)

    def statistic(counts: FloatArray) -> FloatArray:
        (x_ranks, x_squares), (y_ranks, y_squares) = ranked(x_seen, counts), ranked(y_seen, counts)
        product = np.einsum("cb,cb,cb->b", both_seen @ counts, x_ranks[x_cell], y_ranks[y_cell])
        return ratio(product, np.sqrt(x_squares * y_squares))[None]

    undefined = phrase("one of the judges gave one score throughout")
    found = bootstrap.estimates(statistic, len(present(cluster)), undefined, len(cells))[0]
    return found if found.low is None else Estimate(found.value, max(found.low, -1.0), found.high)


def exact_agreement(x: FloatArray, y: FloatArray, cluster: IntArray, bootstrap: Bootstrap) -> Estimate:
    return clustered_mean((x == y).astype(float), cluster, bootstrap, (0, 1))
