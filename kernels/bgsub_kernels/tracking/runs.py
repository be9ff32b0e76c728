"""Connected components of a mask, as runs: rows of (y, first x, x after the last, component)."""

from bgsub_kernels.jit import Array, Scalar, inline, kernel


@inline
def _root(runs: Array, run: Scalar) -> Scalar:
    while runs[run, 3] != run:
        runs[run, 3] = runs[runs[run, 3], 3]
        run = runs[run, 3]
    return run


@kernel
def find(mask: Array, runs: Array) -> tuple[int, int]:
    """Fill `runs` with those of a uint8 mask, 8-connected. Returns the counts of runs and of components."""
    count = above = 0
    for y in range(len(mask)):
        row, first = mask[y], count
        pixels = 0
        for x in range(len(row)):
            pixels += row[x] != 0
        x = 0
        while pixels:
            while not row[x]:
                x += 1
            start = x
            while x < len(row) and row[x]:
                x += 1
            pixels -= x - start
            runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = y, start, x, count
            while above < first and runs[above, 2] < start:
                above += 1
            for other in range(above, first):
                if runs[other, 1] > x:
                    break
                one, two = _root(runs, other), _root(runs, count)
                runs[max(one, two), 3] = min(one, two)
            count += 1
        above = first
    components = 0
    for run in range(count):  # a run's parent comes before it, and so has its number already
        parent = runs[run, 3]
        runs[run, 3] = components if parent == run else runs[parent, 3]
        components += parent == run
    return count, components


@kernel
def measure(runs: Array, posterior: Array, planes: Array, arenas: Array, regions: Array) -> None:
    """Fill zeros with each component's body. `arenas` has each pixel's arena."""
    for run in range(len(runs)):
        y, start, stop, region = runs[run, 0], runs[run, 1], runs[run, 2], regions[runs[run, 3]]
        if not region.area:
            region.left, region.top, region.arena = start, y, arenas[y, start]
        region.left, region.right, region.bottom = min(region.left, start), max(region.right, stop), y + 1
        for x in range(start, stop):
            region.probability += posterior[y, x]
        count, middle = stop - start, (start + stop - 1) / 2
        region.area += count
        region.x, region.y = region.x + count * middle, region.y + count * y
        region.xx += count * (middle * middle + count * count / 12)
        region.xy, region.yy = region.xy + count * middle * y, region.yy + count * (y * y + 1 / 12)
        luma, inward = planes[y, 0], min(1, (count - 1) // 2)
        for inside, outside in (start + inward, start - 2), (stop - 1 - inward, stop + 1):
            if 0 <= outside < len(luma):
                step = float(luma[inside]) - luma[outside]
                region.outline, region.brightness = region.outline + abs(step), region.brightness + step
                region.own += 1
    for index in range(len(regions)):
        region = regions[index]
        area, ends = region.area, max(region.own, 1)
        x, y = region.x, region.y = region.x / area, region.y / area
        region.xx, region.xy, region.yy = (
            region.xx / area - x * x,
            region.xy / area - x * y,
            region.yy / area - y * y,
        )
        region.probability /= area
        region.outline, region.brightness = region.outline / ends, region.brightness / ends
        region.own = region.shown = 1


@kernel
def paint(runs: Array, numbers: Array, labels: Array) -> None:
    """Give each component's pixels its number."""
    for run in range(len(runs)):
        row, number = labels[runs[run, 0]], numbers[runs[run, 3]]
        for x in range(runs[run, 1], runs[run, 2]):
            row[x] = number
