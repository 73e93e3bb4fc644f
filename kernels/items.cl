// Reads, filters and copies the items of lists. It is not generated, since a stage writes one element for each pixel.
//
// A kernel that chooses items writes `positions`: from each picture's start on, where the chosen lie among its items.

#define MOST_ITEMS 256

// The values of `kinds`, and of `source`.
#define WHOLE 0
#define SINGLE 1
#define DOUBLE 2

kernel void count_rows(PLANE(in), uint pictures, global uint *counts) {
    const uint picture = get_global_id(0);
    if (picture < pictures) counts[picture] = min(AT(ulong, in, picture, 0, 0), (ulong)in_height - 1);
}

// As `Rows::read`. Each column has two words of `table`: its column in the plane, and its kind. A plane of doubles is
// packed, and so its items start in its second row.
kernel void read_rows(PLANE(in), uint source, LIST(to), global const uint *table, uint columns) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(to)) return;
    const uint picture = PICTURE_OF(to, item), row = item - to_starts[picture] + (source == DOUBLE);
    for (uint column = 0; column < columns; column++) {
        const uint pick = table[2 * column], kind = table[2 * column + 1];
        const Double number = source == SINGLE ? double_of_float(AT(uint, in, picture, pick, row))
                            : source == WHOLE ? double_of_signed(AT(long, in, picture, pick, row))
                            : AT(ulong, in, picture, pick, row);
        if (kind == SINGLE) FIELD(uint, to, column, item) = nearest_float_bits(number);
        else FIELD(ulong, to, column, item) = kind == WHOLE ? (ulong)nearest_whole(number) : number;
    }
}

// Chooses the first `most` items whose `column` is not 0. A work group has a picture.
kernel void choose_flagged(LIST(from), uint column, uint most, global uint *positions, global uint *counts) {
    const uint own = get_local_id(0), items = get_local_size(0), picture = get_global_id(2);
    const uint first = from_starts[picture], len = from_starts[picture + 1] - first;
    local uint flags[MOST_ITEMS];
    uint chosen = 0;
    for (uint base = 0; base < len && chosen < most; base += items) {
        flags[own] = base + own < len && FIELD(uint, from, column, first + base + own) << 1 != 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint slot = 0;
        for (uint n = 0; n < items; n++) {
            if (n == own) slot = chosen;
            chosen += flags[n];
        }
        if (flags[own]) positions[first + slot] = base + own;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own == 0) counts[picture] = chosen;
}

// Copies up to 64 columns of the chosen items, or else of all. `singles` has a bit for each that is F32.
kernel void take_items(LIST(from), global const uint *positions, uint are_chosen, LIST(to), uint first_column,
                       uint columns, ulong singles) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(to)) return;
    const uint picture = PICTURE_OF(to, item), first = from_starts[picture], nth = item - to_starts[picture];
    const uint source = first + (are_chosen ? positions[first + nth] : nth);
    for (uint column = first_column; column < first_column + columns; column++, singles >>= 1) {
        if (singles & 1) FIELD(uint, to, column, item) = FIELD(uint, from, column, source);
        else FIELD(ulong, to, column, item) = FIELD(ulong, from, column, source);
    }
}

kernel void count_both(STARTS(a), STARTS(b), global uint *counts) {
    const uint n = get_global_id(0);
    if (n < a_pictures) counts[n] = (a_starts[n + 1] - a_starts[n]) + (b_starts[n + 1] - b_starts[n]);
}

// Copies up to 64 columns, as `take_items` does.
kernel void take_both(LIST(a), LIST(b), LIST(to), uint first_column, uint columns, ulong singles) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(to)) return;
    const uint picture = PICTURE_OF(to, item), in_a = a_starts[picture] + (item - to_starts[picture]);
    const uint in_b = b_starts[picture] + (in_a - a_starts[picture + 1]);
    const bool is_first = in_a < a_starts[picture + 1];
    for (uint column = first_column; column < first_column + columns; column++, singles >>= 1) {
        if (singles & 1) FIELD(uint, to, column, item) = is_first ? FIELD(uint, a, column, in_a) : FIELD(uint, b, column, in_b);
        else FIELD(ulong, to, column, item) = is_first ? FIELD(ulong, a, column, in_a) : FIELD(ulong, b, column, in_b);
    }
}

kernel void write_lengths(STARTS(all), PLANE(out)) {
    const uint n = get_global_id(0);
    if (n < all_pictures) AT(uint, out, n, 0, 0) = all_starts[n + 1] - all_starts[n];
}

kernel void write_fields(LIST(from), PLANE(out)) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(from)) return;
    for (uint column = 0; column < out_width; column++) AT(uint, out, item, column, 0) = FIELD(uint, from, column, item);
}

// Each item gets `depth` words: its picture, and then that picture's own owners.
kernel void write_owners(STARTS(all), global const uint *of_pictures, uint depth, global uint *owners) {
    const size_t item = get_global_id(0);
    if (item >= ALL_ITEMS(all)) return;
    const size_t picture = PICTURE_OF(all, item);
    owners[item * depth] = picture;
    for (uint n = 1; n < depth; n++) owners[item * depth + n] = of_pictures[picture * (depth - 1) + n - 1];
}

// An item's last owner is its frame. With a `depth` of 0 it has none.
kernel void write_frame_numbers(global const uint *owners, uint depth, uint items, uint first, PLANE(out)) {
    const size_t item = get_global_id(0);
    if (item < items) AT(uint, out, item, 0, 0) = first + (depth == 0 ? 0 : owners[(item + 1) * depth - 1]);
}
