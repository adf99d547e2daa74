"""Each question of the library, and its rival. Our side starts from the arrays, as theirs does."""

from functools import partial

import numpy as np
import peers
import plain
from scipy.special import softmax
from sklearn import metrics as sklearn

import rarescore as rs

THRESHOLD = 0.1
MONDAY, WEEKS, REFERENCE_WEEKS = np.datetime64("2026-01-05"), 26, 8
WATCHED = "roc_auc", "average_precision", "recall", "precision", "oe_ratio", "alert_rate", "psi"


def columns(random, rows):
    y, scores = peers.scored(random, rows, 0.01)
    return {
        "y": y,
        "s": scores,
        "t": scores * random.lognormal(0, 0.5, rows),
        "amount": random.lognormal(4, 1, rows),
        "weight": random.lognormal(0, 0.5, rows),
        "customer": random.integers(0, min(rows // 4, 50_000), rows),
        "shop": random.integers(0, min(rows // 50, 20_000), rows),
        "channel": random.integers(0, 4, rows),
        "country": np.array(list("ABCDEFGH"), object)[random.integers(0, 8, rows)],
        "day": (MONDAY + random.integers(0, 7 * WEEKS, rows)).astype("M8[s]"),
    }


def ranking(data):
    y, scores, other, customer = (data[name] for name in ("y", "s", "t", "customer"))
    ev, models = partial(rs.evaluate, y, scores), partial(rs.compare, y, {"a": scores, "b": other})
    yield (
        "`roc_curve()`",
        lambda: ev().roc_curve().tpr[-1],
        lambda: plain.counts(y, scores)[1][-1] / y.sum(),
    )
    yield (
        "`partial_auc()`",
        lambda: ev().partial_auc(0.1, True),
        lambda: sklearn.roc_auc_score(y, scores, max_fpr=0.1),
    )
    yield (
        "DeLong interval",
        lambda: ev().interval(method="delong").low,
        lambda: plain.delong(y, scores)[1],
    )
    yield (
        "DeLong interval, clusters",
        lambda: ev(cluster=customer).interval(method="delong").low,
        lambda: plain.delong(y, scores, customer)[1],
    )
    yield (
        "`test(against)`",
        lambda: ev().test(against=0.8).difference,
        lambda: plain.delong(y, scores)[0] - 0.8,
    )
    yield (
        "`compare().test()`",
        lambda: models().test("a", "b", method="delong").statistic,
        partial(plain.paired_delong, y, scores, other),
    )
    yield (
        "`compare().test(threshold)`",
        lambda: models().test("a", "b", "recall", threshold=THRESHOLD).difference,
        lambda: plain.mcnemar(y, scores, other, THRESHOLD)[0],
    )
    yield (
        "`swap_set()`",
        lambda: np.sort(models().swap_set("a", "b", approval=0.8).table()["bad_rate"]),
        lambda: np.sort(plain.swap_set(y, scores, other, 0.8)[0]),
    )


def thresholds(data):
    y, scores, amounts, customer = (data[name] for name in ("y", "s", "amount", "customer"))
    rows, ev = len(y), partial(rs.evaluate, y, scores)
    yield (
        "`at()`, with ROC AUC",
        lambda: [(each := ev()).at(THRESHOLD).recall, each.roc_auc],
        lambda: [(scores[y == 1] >= THRESHOLD).mean(), peers.rapidstats.roc_auc(y, scores)],
    )
    yield ('`choose("f1")`', lambda: ev().choose("f1").f1, partial(plain.best_f1, y, scores))
    yield (
        "`choose(min_recall)`",
        lambda: ev().choose(min_recall=0.8).precision,
        partial(plain.precision_at_recall, y, scores, 0.8),
    )
    yield (
        "`choose(max_flagged)`",
        lambda: ev().choose(max_flagged=rows // 100).tp,
        partial(plain.found_in_budget, y, scores, rows // 100),
    )
    yield (
        "`choose(cost_fn=column)`",
        lambda: ev().choose(cost_fp=1, cost_fn=amounts).cost / rows,
        lambda: plain.least_cost(y, scores, amounts) / rows,
    )
    yield (
        "`thresholds()`",
        lambda: ev().thresholds()["f1"].max(),
        lambda: plain.rates_at_corners(y, scores)["f1"].max(),
    )
    yield (
        "`value_recall()`",
        lambda: ev().at(THRESHOLD).value_recall(amounts).estimate,
        lambda: plain.value_recall(y, scores, amounts, THRESHOLD)[0],
    )
    yield (
        "`case_recall()`",
        lambda: ev().at(THRESHOLD).case_recall(customer).estimate,
        lambda: plain.case_recall(y, scores, customer, THRESHOLD)[0],
    )
    yield (
        "`review_band()`",
        lambda: ev().review_band(0.05, THRESHOLD).table()["rate"],
        lambda: plain.zones(y, scores, 0.05, THRESHOLD)[0],
    )
    yield ("`gains()`", lambda: ev().gains()["positives"], partial(plain.deciles, y, scores))
    yield (
        "`strategy()`",
        lambda: ev().strategy()["bad_rate"],
        lambda: plain.strategy(y, scores)[0],
    )


def probabilities(data):
    y, scores = data["y"], data["s"]
    ev, grades = partial(rs.evaluate, y, scores), np.digitize(scores, [0.005, 0.01, 0.02, 0.05])
    yield (
        "`calibration()`",
        lambda: [(each := ev().calibration()).brier, each.log_loss, each.slope],
        partial(plain.calibration, y, scores),
    )
    yield (
        "`calibration().curve`",
        lambda: (curve := ev().calibration().curve)["observed"] @ curve["positives"],
        partial(plain.isotonic_fit, y, scores),
    )
    yield (
        "`calibration(grade)`",
        lambda: [(table := ev().calibration(grade=grades).table)["expected"], table["observed"]],
        lambda: plain.by_grade(y, scores, grades)[:2],
    )
    yield (
        "`net_benefit()`",
        lambda: ev().net_benefit(plain.RISKS)["model"],
        partial(plain.net_benefit, y, scores),
    )
    yield (
        "`correct_probabilities()`",
        partial(rs.correct_probabilities, scores, trained_at=0.5, prevalence=0.01),
        partial(plain.corrected, scores, 0.5, 0.01),
    )


def segments(data):
    y, scores, country, channel = (data[name] for name in ("y", "s", "country", "channel"))
    amounts, weights, customer, shop = (data[n] for n in ("amount", "weight", "customer", "shop"))
    ev, theirs = partial(rs.evaluate, y, scores), partial(plain.by_segment, y, scores)

    def by(column, bins=None, **design):
        return lambda: ev(**design).by(column, bins=bins).table()["roc_auc"]

    yield ("`by()`, 8 text segments", by(country), lambda: theirs(plain.coded(country)))
    yield (
        "`by()`, 8 by 4 crossed",
        by([country, channel]),
        lambda: theirs(4 * plain.coded(country) + channel),
    )
    yield ("`by()`, 8 bins", by(amounts, 8), lambda: theirs(plain.coded(amounts)))
    for codes in channel, shop:
        yield (
            f"`by()`, {'4' if codes is channel else 'many'} segments, weights",
            by(codes, sample_weight=weights),
            partial(theirs, codes, weights),
        )
    yield (
        "`by()`, 4 segments, clusters",
        by(channel, cluster=customer),
        partial(plain.by_segment_with_clusters, y, scores, channel, customer),
    )
    searched = {name: data[name] for name in ("country", "channel", "amount", "weight")}
    # The rival makes no test, so the two have no value in common.
    yield (
        "`weak_slices()`, 4 columns",
        lambda: ev().weak_slices(searched).table(),
        partial(plain.weakest_value, y, scores, searched.values()),
        None,
    )


def drift(data):
    y, scores, other, days = (data[name] for name in ("y", "s", "t", "day"))
    yield (
        "`stability()`",
        lambda: rs.stability(scores, other).psi,
        partial(plain.psi, scores, other),
    )
    names, half = ["amount", "weight", "t"], len(y) // 2
    early, late = ({n: data[n][rows] for n in ["s", *names]} for rows in np.s_[:half, half:])
    yield (
        "`stability(features)`, 3 columns",
        lambda: np.sort(
            [
                (each := rs.stability(early, late, score="s", features=names)).psi,
                *each.features["psi"],
            ]
        ),
        lambda: np.sort([plain.psi(early[name], late[name]) for name in early]),
    )
    first = MONDAY + 7 * REFERENCE_WEEKS

    def monitored():
        seen = rs.monitor(y, scores, date=days, reference_until=str(first - 1), threshold=THRESHOLD)
        table = seen.table()
        return np.column_stack([table[name] for name in WATCHED])

    yield (
        f"`monitor()`, {WEEKS} weeks",
        monitored,
        partial(plain.by_week, y, scores, days, first, THRESHOLD),
    )


def other_ways_in(data, random):
    y, scores = data["y"], data["s"]
    counted = scores, y * data["channel"], data["channel"] + 1
    yield (
        "`from_counts()`",
        lambda: [
            (
                ev := rs.from_counts(*counted[:1], positives=counted[1], negatives=counted[2])
            ).roc_auc,
            ev.average_precision,
        ],
        partial(plain.from_counts, *counted),
    )
    batches = [np.array_split(each, max(len(y) // 50_000, 10)) for each in (y, scores)]

    def accumulated():
        accumulator = rs.Accumulator()
        for batch in zip(*batches, strict=True):
            accumulator.update(*batch)
        return (ev := accumulator.evaluate()).roc_auc, ev.average_precision

    yield ("`Accumulator`", accumulated, lambda: plain.areas(*map(np.concatenate, batches)))
    truth, by_label = y.reshape(-1, 20), scores.reshape(-1, 20)
    yield (
        "`evaluate_multilabel()`, the rows as 20 labels",
        lambda: [
            (each := rs.evaluate_multilabel(truth, by_label)).roc_auc(),
            each.average_precision(),
        ],
        partial(plain.macro_areas, truth, by_label),
    )
    classes = data["channel"][: len(y) // 4]
    one_hot = np.eye(4, dtype=bool)[classes]
    by_class = softmax(random.normal(size=one_hot.shape) + one_hot, axis=1)
    yield (
        "`evaluate_multiclass()`, the rows as 4 classes",
        lambda: [
            (each := rs.evaluate_multiclass(classes, by_class)).roc_auc(),
            each.average_precision(),
        ],
        partial(plain.macro_areas, one_hot, by_class),
    )


def every_question(random, rows):
    """Each one's name, then our call, the rival's, and the tolerance if it is not the usual one."""
    data = columns(random, rows)
    for topic in ranking, thresholds, probabilities, segments, drift:
        yield from topic(data)
    yield from other_ways_in(data, random)
