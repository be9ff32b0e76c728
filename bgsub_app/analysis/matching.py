"""The assignment problem."""

from collections.abc import Sequence

import numpy as np

from bgsub_app.images import Array


def best_pairs(gains: Array) -> list[tuple[int, int]]:
    """The rows and columns, each used at most once, whose gains are above 0 and have the greatest sum."""
    [rows] = (gains.max(axis=1) > 0).nonzero()
    columns = gains.argmax(axis=1)[rows]
    if len(set(columns.tolist())) < len(rows):  # else each has its first choice, as in most frames
        from scipy.optimize import linear_sum_assignment  # a third of a second, which a quiet run is spared

        rows, columns = linear_sum_assignment(np.maximum(gains, 0), maximize=True)
        is_gain = gains[rows, columns] > 0
        rows, columns = rows[is_gain], columns[is_gain]
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def best_links(links: Sequence[tuple[int, int, float]], count: int) -> dict[int, int]:
    """The same for a sparse square of side `count`, given as rows, columns and gains above 0."""
    chosen = {row: column for row, column, _ in sorted(links, key=lambda link: link[2])}
    if len(set(chosen.values())) == len(chosen):
        return chosen
    from scipy.sparse import csgraph, csr_matrix

    # Every row must be matched, so each has a column of its own that stands for none.
    rows, columns, gains = np.array([*links, *((row, count + row, 0) for row in range(count))]).T
    costs = (1000 * (gains.max() + 1 - gains)).round()  # whole numbers, with which the search surely ends
    matrix = csr_matrix((costs, (rows.astype(np.int32), columns.astype(np.int32))))
    rows, columns = csgraph.min_weight_full_bipartite_matching(matrix)
    return {
        row: column for row, column in zip(rows.tolist(), columns.tolist(), strict=True) if column < count
    }
