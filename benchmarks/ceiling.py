"""The best accuracy that per-group thresholds reach on the test rows themselves, at a given disparate impact."""

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import ConvexHull


def ceiling(score, is_good, attributes, ratios):
    """A linear program over each cell's concave curve of right decisions against people selected.

    `attributes` holds each attribute's group codes, and `ratios` the lowest ratio that it must reach.
    """
    cells = np.unique(np.column_stack(attributes), axis=0, return_inverse=True)
    lengths, slopes, owners = [], [], []
    for cell in range(len(cells[0])):
        rows = cells[1].ravel() == cell
        _, ties = np.unique(-score[rows], return_inverse=True)
        curve = np.column_stack([np.bincount(ties), np.bincount(ties, 2.0 * is_good[rows] - 1)]).cumsum(0)
        floor = -2.0 * rows.sum()
        points = np.vstack([[0, 0], curve, [0, floor], [rows.sum(), floor]])
        upper = points[sorted(i for i in ConvexHull(points).vertices if i <= len(curve))]
        steps = np.diff(upper, axis=0)
        lengths += list(steps[:, 0])
        slopes += list(steps[:, 1] / steps[:, 0])
        owners += [cell] * len(steps)
    limits = []
    for position, (codes, ratio) in enumerate(zip(attributes, ratios, strict=True)):
        rates = [(cells[0][owners, position] == group) / np.mean(codes == group) for group in np.unique(codes)]
        limits += [ratio * high - low for high in rates for low in rates if high is not low]
    best = linprog(-np.array(slopes), A_ub=limits, b_ub=np.zeros(len(limits)), bounds=[(0, size) for size in lengths])
    return (np.sum(~is_good) - best.fun) / len(score)
