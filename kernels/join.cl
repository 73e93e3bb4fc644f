// The points of all levels of a pyramid as one list, as `join_levels` of the host makes it. FLOAT says that
// scores are F32.
//
// Each level is in order already, so a point finds its place by a search of each other level.

// A point that comes earlier has a lower `rank`, or else a lower `place`: its row and column at full size.
typedef struct {
    ulong rank, place, score;
    uint x, y;
} Point;

uint at_full_size(uint at, Double ratio) {
    const Double centre = nearest_double(0, 2 * (ulong)at + 1, -1), half_back = nearest_double(DOUBLE_SIGN, 1, -1);
    return nearest_float_bits(double_sum(double_product(centre, ratio), half_back));
}

// Copies the points of one level to `all`, from `first` on. `table` gets a row with their starts there.
kernel void gather_level(LIST(points), Double x_ratio, Double y_ratio, global Point *all, uint first,
                         global uint *table, uint level) {
    const uint item = get_global_id(0);
    if (item <= points_pictures) table[level * (points_pictures + 1) + item] = first + points_starts[item];
    if (item >= ALL_ITEMS(points)) return;
    Point point;
    point.x = FIELD(long, points, 0, item);
    point.y = FIELD(long, points, 1, item);
    point.place = upsample(at_full_size(point.y, y_ratio), at_full_size(point.x, x_ratio));
    point.score = FLOAT ? FIELD(uint, points, 2, item) : FIELD(ulong, points, 2, item);
    point.rank = !FLOAT ? point.score ^ LONG_MAX : point.score >> 31 ? point.score : point.score ^ 0x7fffffff;
    all[first + item] = point;
}

kernel void count_levels(global const uint *table, uint levels, uint pictures, global uint *counts) {
    const uint picture = get_global_id(0);
    if (picture >= pictures) return;
    uint count = 0;
    for (uint level = 0; level < levels; level++, table += pictures + 1) count += table[picture + 1] - table[picture];
    counts[picture] = count;
}

kernel void join_levels(global const Point *all, global const uint *table, uint levels, LIST(joined)) {
    const uint item = get_global_id(0), row = joined_pictures + 1;
    uint own = levels - 1;
    while (table[own * row] > item) own--;
    if (item >= table[own * row + joined_pictures]) return;
    const uint picture = picture_of(table + own * row, joined_pictures, item);
    const Point point = all[item];
    uint slot = joined_starts[picture] + (item - table[own * row + picture]);
    for (uint level = 0; level < levels; level++) {
        const uint first = table[level * row + picture];
        uint low = first, high = level == own ? first : table[level * row + picture + 1];
        while (low < high) {
            const uint middle = (low + high) / 2;
            const ulong rank = all[middle].rank, place = all[middle].place;
            const bool is_earlier = rank != point.rank ? rank < point.rank
                                  : place != point.place ? place < point.place : level < own;
            if (is_earlier) low = middle + 1; else high = middle;
        }
        slot += low - first;
    }
    if (slot >= joined_starts[picture + 1]) return;
    FIELD(uint, joined, 0, slot) = point.place;
    FIELD(uint, joined, 1, slot) = point.place >> 32;
    if (FLOAT) FIELD(uint, joined, 2, slot) = point.score; else FIELD(ulong, joined, 2, slot) = point.score;
    FIELD(long, joined, 3, slot) = own;
    FIELD(long, joined, 4, slot) = point.x;
    FIELD(long, joined, 5, slot) = point.y;
}
