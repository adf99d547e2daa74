"""Each positive's place among the negatives of its own group, for all groups at once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Bools, Floats, ratio
from rarescore.inputs.rows import batch_slices
from rarescore.tally.sorting import sort
from rarescore.tally.tally import Tally

_BELOW_THE_SIGN = np.iinfo(np.int64).max
_CUTS_AT_ONCE = 1 << 15


class GroupedTally(NamedTuple):
    """The first five have an entry for each positive, by ascending group and then score.

    The last two have one for each group. All but `groups` and `scores` are weights, which are
    whole numbers where the rows have none.
    """

    groups: Array
    scores: Array
    weights: Floats
    negatives_below: Floats
    negatives_tied: Floats
    positives: Floats
    negatives: Floats


def tally_within_groups(
    groups: Array, n_groups: int, is_positive: Bools, scores: Array, weights: Floats | None = None
) -> GroupedTally:
    """`groups` are codes below `n_groups`. There must be a positive, and no score may be NaN."""
    counted = None if weights is None else weights * ~is_positive
    negatives = np.bincount(groups, counted, n_groups).astype(np.float64, copy=False)
    rows = _contenders(groups, n_groups, is_positive, scores)
    groups, scores, order = _by_group_and_score(groups.take(rows), n_groups, scores.take(rows))
    is_positive = is_positive.take(rows).take(order)
    places = np.flatnonzero(is_positive)
    own_group = groups.take(places)

    running = np.zeros(len(rows) + 1)  # the negatives before each place
    if weights is None:
        own_weight, running[1:] = np.ones(len(places)), ~is_positive
    else:
        weights = weights.take(rows).take(order)
        own_weight = weights.take(places)
        # As shares of their group, lest a light group vanish in the running sum of heavy ones.
        running[1:] = ratio(weights * ~is_positive, negatives.take(groups), 0)
    np.cumsum(running, out=running)
    positives: Array = np.bincount(own_group, own_weight, n_groups)
    if weights is None:  # it was quicker to count every row
        negatives -= positives

    first_tied, past_tied = _runs_around(places, groups, scores)
    group_ends = np.cumsum(np.bincount(groups, minlength=n_groups))
    before, own_negatives = running.take(first_tied), negatives.take(own_group)
    tied = running.take(past_tied) - before
    not_below = running.take(group_ends.take(own_group)) - before
    if weights is not None:
        tied, not_below = tied * own_negatives, not_below.clip(max=1) * own_negatives
    return GroupedTally(
        own_group, scores.take(places), own_weight, own_negatives - not_below, tied,
        positives, negatives,
    )  # fmt: skip


def tallies_side_by_side(grouped: GroupedTally, most_cuts: int) -> Iterator[tuple[Array, Tally]]:
    """Groups that have about as many cuts, and their tallies along a second axis.

    A shorter tally ends with cuts at which there is no row.
    The weights must be whole numbers. Groups of one class, or of over `most_cuts`, are left out.
    """
    groups, scores = grouped.groups, grouped.scores
    starts = np.flatnonzero(np.r_[True, (groups[1:] != groups[:-1]) | (scores[1:] != scores[:-1])])
    at_cut = np.add.reduceat(grouped.weights, starts)
    below, tied = (each.take(starts).round() for each in grouped[3:5])
    n_cuts = np.bincount(groups.take(starts), minlength=len(grouped.negatives))
    strictest = np.cumsum(n_cuts) - 1
    judged = np.flatnonzero((n_cuts > 0) & (n_cuts <= most_cuts) & (grouped.negatives > 0))
    octaves = np.frexp(n_cuts[judged] - 1)[1]
    for octave in np.unique(octaves).tolist():
        alike = judged[octaves == octave]
        steps = np.arange(n_cuts[alike].max())[:, None]
        for own in np.array_split(alike, len(alike) * len(steps) // _CUTS_AT_ONCE + 1):
            places, is_own = strictest[own] - steps.clip(max=n_cuts[own] - 1), steps < n_cuts[own]
            gained, negatives = at_cut[places] * is_own, grouped.negatives[own]
            tp, fp = gained.cumsum(axis=0), negatives - below[places]
            fp_above = fp - tied[places] * is_own
            yield own, Tally(scores[starts[places]], gained, tp, fp, fp_above, tp[-1], negatives)


def _contenders(groups: Array, n_groups: int, is_positive: Bools, scores: Array) -> Array:
    """The rows that reach their group's lowest positive. The others need counting, not sorting."""
    rows = np.flatnonzero(is_positive)
    top = np.inf if scores.dtype.kind == "f" else np.iinfo(scores.dtype).max
    lowest = np.full(n_groups, top, scores.dtype)
    np.minimum.at(lowest, groups.take(rows), scores.take(rows))
    reach = [scores[part] >= lowest.take(groups[part]) for part in batch_slices(len(scores))]
    return np.flatnonzero(np.concatenate(reach))


def _by_group_and_score(groups: Array, n_groups: int, scores: Array) -> tuple[Array, Array, Array]:
    """Both in that order, and where each row came from.

    One sort of plain numbers does it: each holds a group, the leading bits of a score, and a row.
    Scores too close to be told apart by those bits are put right afterwards.
    """
    row_bits = len(scores).bit_length()
    group_from = 63 - (n_groups - 1).bit_length()
    keys = _leading_bits(scores, group_from - row_bits)
    keys <<= row_bits
    keys |= np.arange(len(keys))
    keys |= np.left_shift(groups, group_from, dtype=np.int64)
    sort(keys)
    order = keys & ((1 << row_bits) - 1)
    keys >>= row_bits
    scores = scores.take(order)
    descends = (scores[1:] < scores[:-1]) & (keys[1:] == keys[:-1])
    if descends.any():
        muddled = keys[1:][descends]
        muddled = muddled[np.r_[True, muddled[1:] != muddled[:-1]]]
        starts = keys.searchsorted(muddled)
        sizes = keys.searchsorted(muddled, "right") - starts
        places = np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
        right = places[np.lexsort((scores[places], keys[places]))]
        scores[places], order[places] = scores[right], order[right]
    keys >>= group_from - row_bits
    return keys, scores, order


def _leading_bits(scores: Array, bits: int) -> Array:
    """Whole numbers below 2**bits that never fall as the score rises, and are equal for ties."""
    with np.errstate(over="ignore"):
        keys = np.add(scores, 0.0, dtype=np.float64).view(np.int64)  # -0.0 becomes 0.0
    if (lowest := keys.min()) < 0:  # the bits of negative floats run backwards
        keys ^= (keys >> 63) & _BELOW_THE_SIGN
        lowest = keys.min()
    span = int(keys.max()) - int(lowest)
    keys -= lowest  # which may wrap round, and is then right as an unsigned number
    unsigned = keys.view(np.uint64)
    unsigned >>= max(span.bit_length() - bits, 0)
    return keys


def _runs_around(places: Array, groups: Array, scores: Array) -> tuple[Array, Array]:
    """Where the rows with each place's group and score start, and where they stop."""
    is_edge = np.ones(len(scores) + 1, bool)
    is_edge[1:-1] = (scores[1:] != scores[:-1]) | (groups[1:] != groups[:-1])
    if is_edge.all():
        return places, places + 1
    edges, following = np.flatnonzero(is_edge), np.cumsum(is_edge).take(places)
    return edges.take(following - 1), edges.take(following)
