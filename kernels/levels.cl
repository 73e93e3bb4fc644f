// Small results that follow from a histogram or a list: the host's `equalize_table`, `otsu_level`, `bin_of_rank` and
// `List::field`, with the same results.

#define MOST_ITEMS 256

// A work item has one entry of the table. Each float of the host is a rounded double here, which is the same
// for one division or multiplication, and needs nothing of the device's own floats.
kernel void equalize(PLANE(in), PLANE(out)) {
    global const uint *counts = &AT(uint, in, get_global_id(2), 0, 0);
    const uint own = get_global_id(0);
    if (own >= 256) return;
    uint lowest = 0, above = 0, so_far = 0;
    while (lowest < 255 && counts[lowest] == 0) lowest++;
    for (uint value = lowest + 1; value < 256; value++) {
        above += counts[value];
        so_far += value <= own ? counts[value] : 0;
    }
    uint entry = lowest;
    if (above != 0) {
        const Double scale = rounded_to_float(double_quotient(double_of(255), rounded_to_float(double_of(above))));
        const Double scaled = double_product(rounded_to_float(double_of(so_far)), scale);
        entry = convert_uchar_sat_rte(as_float(nearest_float_bits(scaled)));
    }
    AT(uchar, out, get_global_id(2), own, 0) = entry;
}

kernel void equalize_as_pillow(PLANE(in), PLANE(out)) {
    global const uint *counts = &AT(uint, in, get_global_id(2), 0, 0);
    const uint own = get_global_id(0);
    if (own >= 256) return;
    uint all = 0, of_highest = 0, below = 0;
    for (uint value = 0; value < 256; value++) {
        all += counts[value];
        of_highest = counts[value] != 0 ? counts[value] : of_highest;
        below += value < own ? counts[value] : 0;
    }
    const uint step = (all - of_highest) / 255;
    AT(uchar, out, get_global_id(2), own, 0) = step == 0 ? own : min((step / 2 + below) / step, 255u);
}

// The pixels up to a level: their number, and the sum of their values.
typedef struct {
    uint level, count;
    ulong sum;
} Part;

// The variance between a part and the rest is the square of a gap, over their pairs of pixels.
ulong pairs_of(Part part, Part all) {
    return max((ulong)part.count * (all.count - part.count), 1ul);
}

Wide squared_gap(Part part, Part all) {
    const Wide gap = wide_difference(wide_product(wide_of(0, all.sum), part.count),
                                     wide_product(wide_of(0, part.sum), all.count));
    const Wide high = wide_product(gap, gap.limbs[1]);
    const Wide moved = {{0, high.limbs[0], high.limbs[1], high.limbs[2]}};
    return wide_sum(wide_product(gap, gap.limbs[0]), moved, false);
}

// Of equal ones, the earlier.
Part better(Part earlier, Part later, Part all) {
    const bool is_later = wide_exceeds(wide_product(squared_gap(later, all), pairs_of(earlier, all)),
                                       wide_product(squared_gap(earlier, all), pairs_of(later, all)));
    if (is_later) return later;
    return earlier;
}

// A work group has a picture, and each of its items a piece of the histogram.
kernel void otsu(PLANE(in), PLANE(out)) {
    global const uint *counts = &AT(uint, in, get_global_id(2), 0, 0);
    const uint item = get_local_id(0), items = get_local_size(0), piece = (in_width + items - 1) / items;
    const uint start = item * piece, end = min(start + piece, in_width);
    local Part parts[MOST_ITEMS];
    Part own = {0, 0, 0}, below = own, all = own, best = own;
    for (uint value = start; value < end; value++) {
        own.count += counts[value];
        own.sum += (ulong)value * counts[value];
    }
    parts[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint other = 0; other < items; other++) {
        if (other == item) below = all;
        all.count += parts[other].count;
        all.sum += parts[other].sum;
    }
    for (below.level = start; below.level < end; below.level++) {
        below.count += counts[below.level];
        below.sum += (ulong)below.level * counts[below.level];
        if (counts[below.level] != 0) best = better(best, below, all);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    parts[item] = best;
    for (uint step = 1; step < items; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item % (2 * step) == 0 && item + step < items) parts[item] = best = better(best, parts[item + step], all);
    }
    if (item == 0 && out_step == 1) AT(uchar, out, get_global_id(2), 0, 0) = best.level;
    if (item == 0 && out_step == 2) AT(ushort, out, get_global_id(2), 0, 0) = best.level;
}

// A work group has a picture, and each of its items a piece of the histogram. One of those holds the rank.
kernel void bin_of_rank(PLANE(in), PLANE(wanted), PLANE(out)) {
    global const uint *counts = &AT(uint, in, get_global_id(2), 0, 0);
    const uint item = get_local_id(0), piece = (in_width + get_local_size(0) - 1) / get_local_size(0);
    const uint start = item * piece, end = min(start + piece, in_width);
    local uint sums[MOST_ITEMS];
    uint own = 0;
    for (uint bin = start; bin < end; bin++) own += counts[bin];
    sums[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    // If the rank lies in an earlier piece, this wraps past any count.
    uint rank = AT(uint, wanted, get_global_id(2), 1, 0), bin = start;
    for (uint before = 0; before < item; before++) rank -= sums[before];
    if (rank >= own) return;
    while (rank >= counts[bin]) rank -= counts[bin++];
    AT(uint, out, get_global_id(2), 0, 0) = bin;
    AT(uint, out, get_global_id(2), 1, 0) = rank;
}

kernel void read_field(LIST(list), uint item, uint column, uint is_whole, uint is_float, PLANE(out)) {
    item += list_starts[get_global_id(2)];
    const ulong wide = is_float ? 0 : FIELD(ulong, list, column, item);
    AT(uint, out, get_global_id(2), 0, 0) =
        is_float ? FIELD(uint, list, column, item) : nearest_float_bits(is_whole ? double_of_signed(wide) : wide);
}
