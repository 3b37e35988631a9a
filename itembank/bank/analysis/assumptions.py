"""Local dependence, a second dimension and differential item functioning, put into words."""

from collections import Counter
from itertools import compress

import numpy as np
from scipy.special import expit, logit

from itembank.domain.arrays import Ints
from itembank.domain.marked_sitting import MarkedSitting
from itembank.errors import BadInput
from itembank.formats.attributes import Attributes
from itembank.measure import assumptions as checks
from itembank.measure.arrays import defined, discoveries
from itembank.measure.findings import detectable
from itembank.measure.fit import Fit
from itembank.results.review import Assumption, DifSize, Flag, FlagKind, ItemDif
from itembank.wording import count, listing

_MODERATE, _LARGE = 1.0, 1.5
_USUAL_FACILITY = 0.7


def check_assumptions(
    marked: MarkedSitting, fitted: Fit | None, groups: Attributes | None
) -> tuple[list[Assumption], list[ItemDif]]:
    ticks = marked.responses.ticks[:, marked.measuring]
    codes = list(compress(marked.paper.codes, marked.measuring))
    assumptions, dif = [], []
    for name, fewest, run in (
        ("local dependence", checks.FEWEST_FOR_DEPENDENCE, _dependence),
        ("second dimension", checks.FEWEST_FOR_DIMENSIONS, _dimension),
    ):
        if fitted is None or len(ticks) < fewest or len(codes) < checks.FEWEST_ITEMS:
            why = (
                f"Not checked: it needs {fewest} candidates on one paper of {checks.FEWEST_ITEMS} "
                "items or more."
            )
            assumptions.append(Assumption(check=name, holds=None, finding=why))
        else:
            holds, finding, statistic = run(fitted, ticks, codes)
            assumptions.append(
                Assumption(check=name, holds=holds, finding=finding, statistic=statistic)
            )
    if groups is not None:
        marked.need_one_paper()
        for attribute, values in groups.items():
            spelt = {value.casefold(): value for value in sorted(values.values(), reverse=True)}
            labels = [
                spelt.get(values.get(candidate, "").casefold(), "")
                for candidate in marked.responses.candidates
            ]
            if not any(labels):
                raise BadInput(
                    f"The groups give no {attribute} for any candidate of {marked.sitting}."
                )
            assumption, items = _dif(attribute, labels, ticks, codes)
            assumptions.append(assumption)
            dif += items
    return assumptions, dif


def _dependence(fitted: Fit, ticks: Ints, codes: list[str]) -> tuple[bool, str, float]:
    dependence = checks.local_dependence(fitted.curves, ticks)
    if not dependence.pairs:
        return True, "No two items hang together beyond ability, so the standard errors stand.", 1.0
    pairs = listing((f"{codes[a]} with {codes[b]} ({q3:.2f})" for a, b, q3 in dependence.pairs), 5)
    finding = (
        f"These items hang together beyond ability: {pairs}. Standard errors "
        f"are understated by about {dependence.se_ratio - 1:.1%}."
    )
    return False, finding, dependence.se_ratio


def _dimension(fitted: Fit, ticks: Ints, codes: list[str]) -> tuple[bool, str, float]:
    contrast = checks.second_dimension(fitted, ticks)
    size = (
        f"{contrast.strength:.1f} items' worth of variance, where chance gives "
        f"{contrast.by_chance:.1f}"
    )
    if not contrast.found:
        return (
            True,
            f"No second dimension stands out ({size}), so one total describes a candidate.",
            contrast.strength,
        )
    order = np.argsort(contrast.loadings)
    one, other = (listing(codes[item] for item in end) for end in (order[:3], order[::-1][:3]))
    finding = (
        f"Something besides overall ability ({size}) sets {one} against {other}. The standard "
        "errors hold for papers with this same mix of content; against another mix they are too "
        "small."
    )
    return False, finding, contrast.strength


def _dif(
    attribute: str, labels: list[str], ticks: Ints, codes: list[str]
) -> tuple[Assumption, list[ItemDif]]:
    """Each group that is large enough, against the largest."""
    sizes = Counter(filter(None, labels)).most_common()
    name = f"differential functioning by {attribute}"
    large = [label for label, size in sizes if size >= checks.FEWEST_IN_A_GROUP]
    if len(large) < 2:
        why = f"Not checked: it needs two groups of {checks.FEWEST_IN_A_GROUP} candidates."
        return Assumption(check=name, holds=None, finding=why), []
    group = np.array(labels)
    items, typical = [], []
    for focal in large[1:]:
        rows = np.isin(group, [large[0], focal])
        dif = checks.mantel_haenszel(ticks[rows], group[rows] == focal)
        delta = np.where(discoveries(dif.p_value, 0.05), np.abs(dif.delta), 0)
        tested = ~np.isnan(dif.p_value)
        missable = detectable(checks.DELTAS_A_LOGIT * dif.se, int(tested.sum()), _MODERATE)
        typical.append(float(np.median(missable[tested])) if tested.any() else np.inf)
        items += [
            ItemDif(
                item=code,
                attribute=attribute,
                reference=large[0],
                focal=focal,
                odds_ratio=defined(dif.odds_ratio[n]),
                delta=defined(dif.delta[n]),
                p_value=defined(dif.p_value[n]),
                size=_size(delta[n]),
                detectable_delta=defined(missable[n]),
            )
            for n, code in enumerate(codes)
        ]
    flagged = {item.item for item in items if item.size is not DifSize.NEGLIGIBLE}
    # The check is only as good as its weakest comparison.
    missed = max(typical)
    holds = False if flagged else True if missed <= _LARGE else None
    between = f"between {listing(large)} candidates of equal total"
    if flagged:
        verb = "differs" if len(flagged) == 1 else "differ"
        finding = f"{count(len(flagged), 'item')} {verb} {between}."
    elif holds:
        finding = f"No item was found to differ {between}."
    else:
        finding = (
            f"Too few candidates to rule out a large difference {between}, though none was found."
        )
    finding += f" {_could_be_missed(missed)}"
    if untested := len(labels) - sum(size for label, size in sizes if label in large):
        finding += f" {count(untested, 'candidate')} in smaller or unknown groups were left out."
    return Assumption(check=name, holds=holds, finding=finding, detectable=defined(missed)), items


def _could_be_missed(delta: float) -> str:
    if np.isinf(delta):
        return "A difference of any size could have been missed."
    lower = expit(logit(_USUAL_FACILITY) - delta / checks.DELTAS_A_LOGIT)
    return (
        f"On a typical item, a difference smaller than {_USUAL_FACILITY:.0%} right in one group "
        f"against {lower:.0%} in another could have been missed (delta {delta:.1f}, where "
        f"{_LARGE} is large)."
    )


def _size(delta: float) -> DifSize:
    if delta >= _LARGE:
        return DifSize.LARGE
    return DifSize.MODERATE if delta >= _MODERATE else DifSize.NEGLIGIBLE


def dif_flag(item: ItemDif) -> Flag:
    favoured, other = (
        (item.reference, item.focal) if (item.delta or 0) < 0 else (item.focal, item.reference)
    )
    return Flag(
        flag=FlagKind.DIFFERENTIAL_FUNCTIONING,
        reason=f"At equal totals it is easier for {item.attribute} {favoured} than {other} "
        f"({item.size}).",
        next_step="Have it read for content that has nothing to do with what it tests.",
    )
