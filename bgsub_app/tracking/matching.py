"""The assignment problem."""

import numpy as np

from bgsub_app.images import Array


def best_pairs(gains: Array) -> tuple[Array, Array]:
    """The rows and columns, each used at most once, whose gains are above 0 and have the greatest sum."""
    [rows] = (gains.max(axis=1, initial=0) > 0).nonzero()
    columns = gains.argmax(axis=1)[rows] if len(rows) else rows
    if len(set(columns.tolist())) < len(rows):  # else each has its first choice, as in most frames
        from scipy.optimize import linear_sum_assignment  # a third of a second, which a quiet run is spared

        rows, columns = linear_sum_assignment(np.maximum(gains, 0), maximize=True)
        is_gain = gains[rows, columns] > 0
        rows, columns = rows[is_gain], columns[is_gain]
    return rows, columns


def best_links(before: Array, after: Array, gains: Array, count: int) -> Array:
    """The same for a sparse square of side `count`. Returns each row's column, or -1."""
    order = np.flatnonzero(gains > 0)[gains[gains > 0].argsort()]
    chosen = np.full(count, -1)
    chosen[before[order]] = after[order]
    if len(np.unique(chosen[chosen >= 0])) < np.count_nonzero(chosen >= 0):
        own = np.arange(count)  # each row has a column of its own that stands for none
        chosen = _full_matching((before[order], after[order], gains[order]), (own, count + own, 0))
    return np.where(chosen < count, chosen, -1)


def best_paths(
    before: Array, after: Array, gains: Array, rewards: Array, starts: Array, ends: Array, paths: int
) -> Array:
    """Up to so many disjoint `paths` with the greatest sum of their links' gains and their nodes' rewards.

    A path leads from one of the `starts` to one of the `ends`. This flow is solved as an assignment, in
    which a node that is left out links to itself. Returns each node's successor, or -1 at a path's end.
    """
    count = len(rewards)
    nodes, outside = np.arange(count), count + np.arange(paths)
    chosen = _full_matching(
        (before, after, gains),
        (nodes, nodes, -rewards),
        (outside[:, None], starts, 0),
        (ends, outside[:, None], 0),
        (outside, outside, 0),
    )[:count]
    return np.where(chosen < count, chosen, -1)


def _full_matching(*edges: tuple[Array, Array, Array | int]) -> Array:
    """Each row's column. An edge is a row, a column and a gain, in arrays that broadcast together."""
    from scipy.sparse import csgraph, csr_matrix

    rows, columns, gains = np.hstack([np.reshape(np.broadcast_arrays(*each), (3, -1)) for each in edges])
    costs = (1000 * (gains.max() + 1 - gains)).round()  # whole numbers, with which the search surely ends
    matrix = csr_matrix((costs, (rows.astype(np.int32), columns.astype(np.int32))))
    return np.asarray(csgraph.min_weight_full_bipartite_matching(matrix)[1])
