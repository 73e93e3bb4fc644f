// What lists share: laying the items of a batch end to end, and sorting the keys of each picture.

#define MOST_ITEMS 64

// Turns counts into starts, in one work group. A picture has `most` items, or its count if `counted` is set and
// that is less. What passes `capacity` is cut off. Two more words say what would have been needed: the number
// of all items, and the most of one picture.
kernel void find_starts(global const uint *counts, uint counted, uint most, uint capacity, global uint *starts,
                        uint pictures) {
    const uint item = get_local_id(0), items = get_local_size(0), piece = (pictures + items - 1) / items;
    const uint start = item * piece, end = min(start + piece, pictures);
    local ulong sums[MOST_ITEMS];
    local uint longests[MOST_ITEMS];
    ulong sum = 0;
    uint longest = 0;
    for (uint n = start; n < end; n++) {
        const uint count = counted ? min(counts[n], most) : most;
        sum += count;
        longest = max(longest, count);
    }
    sums[item] = sum;
    longests[item] = longest;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (uint before = 0; before < item; before++) {
        sum += sums[before];
        longest = max(longest, longests[before]);
    }
    for (uint n = start; n < end; n++) {
        starts[n] = min(sum, (ulong)capacity);
        sum += counted ? min(counts[n], most) : most;
    }
    if (item == items - 1) {
        starts[pictures] = min(sum, (ulong)capacity);
        starts[pictures + 1] = min(sum, (ulong)UINT_MAX);
        starts[pictures + 2] = longest;
    }
}

// How many of some sorted keys are below `key`, or else up to it.
uint count_before(global const ulong *keys, uint len, ulong key, bool with_equal) {
    uint low = 0;
    while (low < len) {
        const uint middle = (low + len) / 2;
        if (keys[middle] < key || (with_equal && keys[middle] == key)) low = middle + 1; else len = middle;
    }
    return low;
}

// One pass of a stable merge sort: each `ways` sorted runs of `run` keys become one. A work item has a key,
// and finds its place by a search of each other run, so no work item waits for another.
kernel void merge_runs(global const ulong *from, global ulong *to, STARTS(all), uint run, uint ways) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(all)) return;
    const uint picture = PICTURE_OF(all, item), first = all_starts[picture], len = all_starts[picture + 1] - first;
    const uint own = (item - first) / run, runs = (len - 1) / run + 1, begin = own / ways * ways;
    const ulong key = from[item];
    uint slot = item - (own - begin) * run;
    const uint end = min(begin + ways, runs);
    if (run == 1) {
        // No load waits for another here, as those of a search do.
        for (uint other = begin; other < end; other++) {
            slot += from[first + other] < key || (other < own && from[first + other] == key);
        }
    } else {
        for (uint other = begin; other < end; other++) {
            if (other == own) continue;
            slot += count_before(from + first + other * run, min(run, len - other * run), key, other < own);
        }
    }
    to[slot] = key;
}

// How many of each picture's sorted keys are not NONE.
kernel void count_keys(global const ulong *keys, STARTS(all), global uint *counts) {
    const uint picture = get_global_id(0);
    if (picture >= all_pictures) return;
    const uint first = all_starts[picture];
    counts[picture] = count_before(keys + first, all_starts[picture + 1] - first, NONE, false);
}
