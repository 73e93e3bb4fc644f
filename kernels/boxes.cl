// Greedy suppression of boxes, as `Candidate` defines it. It is not generated, since each box depends on those before.

#define CHUNK 64

typedef struct {
    float left, top, right, bottom, kind, overlap;
} Box;

// The box of an item, whose `Candidate` starts at `column`.
#define BOX(l, column, item) \
    {FIELD(float, l, column, item), FIELD(float, l, column + 1, item), FIELD(float, l, column + 2, item), \
     FIELD(float, l, column + 3, item), FIELD(float, l, column + 5, item), FIELD(float, l, column + 6, item)}

float least(float a, float b) { return a < b ? a : b; }
float greatest(float a, float b) { return a > b ? a : b; }

bool yields_to(Box own, Box better) {
    const float width = greatest(least(better.right, own.right) - greatest(better.left, own.left), 0.0f);
    const float height = greatest(least(better.bottom, own.bottom) - greatest(better.top, own.top), 0.0f);
    const float areas = (better.right - better.left) * (better.bottom - better.top)
                      + (own.right - own.left) * (own.bottom - own.top);
    return better.kind == own.kind && divide(width * height, areas - width * height) > own.overlap;
}

kernel void key_boxes(LIST(boxes), uint column, global ulong *keys) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(boxes)) return;
    const uint bits = FIELD(uint, boxes, column + 4, item), size = bits & 0x7fffffff;
    const uint rank = size > 0x7f800000 ? UINT_MAX : bits == size || size == 0 ? 0x7fffffff - size : bits;
    keys[item] = upsample(rank, item - boxes_starts[PICTURE_OF(boxes, item)]);
}

// Chooses up to `most` boxes, as the kernels of `items.cl` choose. A work group has a picture, and goes through its
// sorted keys a chunk at a time. All tests of a chunk run side by side, and only their bits are then read in order.
kernel void choose_boxes(LIST(boxes), uint column, global const ulong *keys, uint most, global uint *positions,
                         global uint *counts) {
    const uint own = get_local_id(0), items = get_local_size(0), picture = get_global_id(2);
    const uint first = boxes_starts[picture], len = boxes_starts[picture + 1] - first;
    local Box chunk[CHUNK];
    local uint places[CHUNK], is_suppressed[CHUNK];
    local ulong yields[CHUNK];
    uint chosen = 0;
    for (uint base = 0; base < len && chosen < most; base += CHUNK) {
        const uint size = min(len - base, (uint)CHUNK);
        for (uint i = own; i < size; i += items) {
            places[i] = keys[first + base + i];
            const Box next = BOX(boxes, column, first + places[i]);
            chunk[i] = next;
            is_suppressed[i] = 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        // The two loops start at opposite ends of the work group, so that a short list keeps both ends busy.
        for (uint k = items - 1 - own; k < chosen; k += items) {
            const Box better = BOX(boxes, column, first + positions[first + k]);
            for (uint i = 0; i < size; i++) {
                if (yields_to(chunk[i], better)) is_suppressed[i] = 1;
            }
        }
        for (uint i = own; i < size; i += items) {
            ulong bits = 0;
            for (uint j = 0; j < i; j++) bits |= (ulong)yields_to(chunk[i], chunk[j]) << j;
            yields[i] = bits;
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        ulong kept = 0;
        for (uint i = 0; i < size && chosen < most; i++) {
            if (is_suppressed[i] || (yields[i] & kept) != 0) continue;
            if (own == 0) positions[first + chosen] = places[i];
            kept |= 1ul << i;
            chosen++;
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
    if (own == 0) counts[picture] = chosen;
}
