// Connected sets of non-zero pixels, for components and for hysteresis. It is not generated, since a pixel
// may depend on any other. It is union-find without locks, in a fixed number of launches.
//
// A work item has one word of a bitmap: 32 pixels. Each run of set bits within a word is a node, numbered
// in raster order. A root is only ever put under a lower node, so a set's root is its first run, whatever
// the timing. Node 0 stands for every strong pixel.

// In place of its parent, a root may hold its number among the roots, with this bit.
#define NUMBERED 0x80000000u

// The bitmap and the parents of this work item's picture.
typedef struct {
    global uint *bits;
    volatile global uint *parents;
    uint row_words, words;
} Forest;

#define FOREST global uint *bits, global uint *parents, uint row_words, uint words
#define OWN_FOREST \
    {bits + get_global_id(2) * words, parents + get_global_id(2) * words * 16, row_words, words}

// The node of the run of a word that has this bit. A word has at most 16 runs.
uint node_at(uint word, uint pixels, uint bit) {
    return 16 * (word + 1) + popcount(pixels & ~(pixels << 1) & (bit | (bit - 1))) - 1;
}

uint first_run(uint pixels) {
    return pixels & ~(pixels + lowest_bit(pixels));
}

// Most words have one run or none, so the first runs of all words lie together.
volatile global uint *parent_slot(const Forest *f, uint node) {
    return f->parents + (node % 16 * f->words + node / 16 - 1);
}

uint parent_of(const Forest *f, uint node) {
#if PTX
    return *parent_slot(f, node); // there, a volatile load is atomic
#else
    return atomic_or(parent_slot(f, node), 0u);
#endif
}

// Halves the path as it goes, so that many items on one long chain shorten it for each other.
uint root_of(const Forest *f, uint node) {
    while (node != 0) {
        const uint parent = parent_of(f, node);
        if (parent >= node) return node;
        if (parent == 0) return 0;
        const uint grandparent = parent_of(f, parent);
        if (grandparent >= parent) return parent;
        atomic_min(parent_slot(f, node), grandparent);
        node = grandparent;
    }
    return 0;
}

void join(const Forest *f, uint a, uint b) {
    for (;;) {
        a = root_of(f, a);
        b = root_of(f, b);
        const uint high = max(a, b);
        if (a == b || atomic_cmpxchg(parent_slot(f, high), high, min(a, b)) == high) return;
    }
}

// This work item's word of the bitmap, or 0 past its end.
uint own_pixels(const Forest *f) {
    return get_global_id(0) < f->words ? f->bits[get_global_id(0)] : 0;
}

// Makes the bitmap, with each run a root. One with a pixel that has a `strong` bit starts under node 0.
kernel void plant(FOREST, PLANE(in), uint strong) {
    const Forest f = OWN_FOREST;
    const Picture p = PICTURE(in);
    const uint word = get_global_id(0);
    if (word >= words) return;
    const uint chunk = word % row_words * 2, y = word / row_words;
    const uint4 low = chunk_at(&p, chunk, y);
    const uint4 high = chunk + 1 < chunks_in_row(&p) ? chunk_at(&p, chunk + 1, y) : make_uint4(0, 0, 0, 0);
    const uint pixels = f.bits[word] = nonzero_bytes(low, UINT_MAX) | nonzero_bytes(high, UINT_MAX) << 16;
    if (pixels == 0) return;
    const uint seeds = nonzero_bytes(low, strong) | nonzero_bytes(high, strong) << 16;
    for (uint rest = pixels, node = 16 * (word + 1); rest != 0; rest ^= first_run(rest), node++) {
        *parent_slot(&f, node) = (first_run(rest) & seeds) != 0 ? 0 : node;
    }
}

// Joins each run to those that touch it on the left and above, unless a neighbour's joins imply it.
kernel void link(FOREST, uint diagonal) {
    const Forest f = OWN_FOREST;
    const uint word = get_global_id(0), pixels = own_pixels(&f), last = 1u << 31;
    if (pixels == 0) return;
    const uint column = word % row_words, over = word - row_words;
    const bool has_above = word >= row_words;
    const uint left = column > 0 ? f.bits[word - 1] : 0;
    const uint above = has_above ? f.bits[over] : 0;
    const uint above_left = has_above && column > 0 ? f.bits[over - 1] : 0;
    const uint above_right = has_above && column + 1 < row_words ? f.bits[over + 1] : 0;
    if (pixels & left >> 31) {
        join(&f, node_at(word, pixels, 1), node_at(word - 1, left, last));
    }
    const uint implied = pixels & (left & above_left) >> 31;
    for (uint rest = pixels, node = 16 * (word + 1); rest != 0; rest ^= first_run(rest), node++) {
        const uint run = first_run(rest), touched = above & (diagonal ? run | run << 1 | run >> 1 : run);
        for (uint starts = touched & ~(touched << 1) & ~implied; starts != 0; starts &= starts - 1) {
            join(&f, node, node_at(over, above, lowest_bit(starts)));
        }
    }
    if (diagonal && (pixels & ~above & (above_left & ~left) >> 31)) {
        join(&f, node_at(word, pixels, 1), node_at(over - 1, above_left, last));
    }
    if (diagonal && (pixels & ~above & above_right << 31)) {
        join(&f, node_at(word, pixels, last), node_at(over + 1, above_right, 1));
    }
}

// 255 or 0 for each of the low 4 bits.
uint word_of(uint bits) {
    return ((bits & 15u) * 0x00204081u & 0x01010101u) * 255u;
}

uint4 bytes_of(uint bits) {
    return make_uint4(word_of(bits), word_of(bits >> 4), word_of(bits >> 8), word_of(bits >> 12));
}

// Writes 255 on the sets that are under node 0.
kernel void write_strong(FOREST, PLANE(out)) {
    const Forest f = OWN_FOREST;
    const uint word = get_global_id(0), x = word % row_words * 32;
    if (word >= words) return;
    uint kept = 0;
    for (uint rest = f.bits[word], node = 16 * (word + 1); rest != 0; rest ^= first_run(rest), node++) {
        if (root_of(&f, node) == 0) kept |= first_run(rest);
    }
    AT(uint4, out, get_global_id(2), x, word / row_words) = bytes_of(kept);
    if (x + 16 < out_width) AT(uint4, out, get_global_id(2), x + 16, word / row_words) = bytes_of(kept >> 16);
}

// Counts the roots of each picture, and numbers them in any order.
kernel void number_roots(FOREST, global uint *counts) {
    const Forest f = OWN_FOREST;
    uint node = 16 * (get_global_id(0) + 1);
    for (uint rest = own_pixels(&f); rest != 0; rest ^= first_run(rest), node++) {
        if (*parent_slot(&f, node) == node) {
            *parent_slot(&f, node) = NUMBERED | atomic_inc(counts + get_global_id(2));
        }
    }
}

// What is summed over a component. It starts as zeros, so the least column is kept inverted.
typedef struct {
    uint root, inverted_left, right, bottom, area, sum_x[2], sum_y[2];
} Measures;

// How many set bits follow a word in its row with no gap.
uint length_after(const Forest *f, uint word) {
    uint length = 0, pixels = UINT_MAX;
    for (uint left = f->row_words - 1 - word % f->row_words; left > 0 && pixels == UINT_MAX; left--) {
        pixels = f->bits[++word];
        length += popcount(pixels & ~(pixels + 1));
    }
    return length;
}

// The item in whose word a run of pixels starts adds all of it, so a large blob costs one sum a row.
kernel void measure(FOREST, STARTS(roots), global Measures *all) {
    const Forest f = OWN_FOREST;
    const uint word = get_global_id(0), column = word % row_words, y = word / row_words;
    for (uint rest = own_pixels(&f), node = 16 * (word + 1); rest != 0; rest ^= first_run(rest), node++) {
        const uint run = first_run(rest);
        if ((run & 1) && column > 0 && f.bits[word - 1] >> 31) continue;
        const uint x = 32 * column + position_of(lowest_bit(run));
        const uint length = popcount(run) + (run >> 31 ? length_after(&f, word) : 0);
        const uint root = root_of(&f, node);
        const uint number = roots_starts[get_global_id(2)] + (parent_of(&f, root) & ~NUMBERED);
        if (number >= roots_starts[get_global_id(2) + 1]) continue;
        global Measures *own = all + number;
        if (root == node) own->root = root;
        atomic_max(&own->inverted_left, ~x);
        atomic_max(&own->right, x + length - 1);
        atomic_max(&own->bottom, y);
        atomic_add(&own->area, length);
        add_wide(own->sum_x, (ulong)(2 * x + length - 1) * length / 2);
        add_wide(own->sum_y, (ulong)y * length);
    }
}

// Roots are nodes, and so in raster order. Each key has a root above the position of its measures.
kernel void key_components(global const Measures *all, STARTS(roots), ulong min_area, global ulong *keys) {
    const uint item = get_global_id(0);
    if (item < ALL_ITEMS(roots)) keys[item] = all[item].area >= min_area ? upsample(all[item].root, item) : NONE;
}

// Writes the first keys of each picture as `Blob::item` does.
kernel void write_components(global const ulong *keys, STARTS(roots), LIST(blobs), global const Measures *all,
                             uint row_words) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(blobs)) return;
    const uint picture = PICTURE_OF(blobs, item);
    const ulong key = keys[roots_starts[picture] + (item - blobs_starts[picture])];
    // Only in a list that was cut short, which is then made again.
    if (key == NONE) return;
    const Measures own = all[(uint)key];
    const uint left = ~own.inverted_left, top = (own.root / 16 - 1) / row_words;
    FIELD(long, blobs, 0, item) = left;
    FIELD(long, blobs, 1, item) = top;
    FIELD(long, blobs, 2, item) = own.right - left + 1;
    FIELD(long, blobs, 3, item) = own.bottom - top + 1;
    FIELD(long, blobs, 4, item) = own.area;
    FIELD(Double, blobs, 5, item) = double_quotient(double_of(upsample(own.sum_x[1], own.sum_x[0])), double_of(own.area));
    FIELD(Double, blobs, 6, item) = double_quotient(double_of(upsample(own.sum_y[1], own.sum_y[0])), double_of(own.area));
}

// The kernels from here on number the sets in raster order. This one counts the roots of each word.
kernel void count_roots(FOREST, global uint *counts) {
    const Forest f = OWN_FOREST;
    uint node = 16 * (get_global_id(0) + 1), count = 0;
    for (uint rest = own_pixels(&f); rest != 0; rest ^= first_run(rest), node++) count += *parent_slot(&f, node) == node;
    if (get_global_id(0) < words) counts[get_global_id(2) * words + get_global_id(0)] = count;
}

// Replaces each count with the sum of those before it in its run of `len`, and gives the total of each run.
kernel void sum_runs(global uint *counts, uint all, uint len, global uint *totals) {
    const uint run = get_global_id(0), runs = (all + len - 1) / len;
    if (run >= runs) return;
    uint sum = 0;
    for (uint n = run * len; n < min(all, (run + 1) * len); n++) {
        const uint count = counts[get_global_id(2) * all + n];
        counts[get_global_id(2) * all + n] = sum;
        sum += count;
    }
    totals[get_global_id(2) * runs + run] = sum;
}

// Adds to each sum the one that stands for its run.
kernel void add_runs(global uint *sums, uint all, uint len, global const uint *of_runs) {
    const uint n = get_global_id(0), runs = (all + len - 1) / len;
    if (n < all) sums[get_global_id(2) * all + n] += of_runs[get_global_id(2) * runs + n / len];
}

kernel void number_in_order(FOREST, global const uint *before) {
    const Forest f = OWN_FOREST;
    if (get_global_id(0) >= words) return;
    uint node = 16 * (get_global_id(0) + 1), number = before[get_global_id(2) * words + get_global_id(0)];
    for (uint rest = own_pixels(&f); rest != 0; rest ^= first_run(rest), node++) {
        if (*parent_slot(&f, node) == node) *parent_slot(&f, node) = NUMBERED | ++number;
    }
}

kernel void write_labels(FOREST, PLANE(out)) {
    const Forest f = OWN_FOREST;
    const uint word = get_global_id(0), left = word % row_words * 32;
    if (word >= words) return;
    const uint pixels = f.bits[word], starts = pixels & ~(pixels << 1);
    uint node = 16 * (word + 1), label = 0;
    for (uint x = left; x < min(left + 32, out_width); x += 4) {
        uint four[4];
        for (uint n = 0; n < 4; n++) {
            if (starts >> (x - left + n) & 1) label = parent_of(&f, root_of(&f, node++)) & ~NUMBERED;
            four[n] = pixels >> (x - left + n) & 1 ? label : 0;
        }
        AT(uint4, out, get_global_id(2), x, word / row_words) = make_uint4(four[0], four[1], four[2], four[3]);
    }
}
