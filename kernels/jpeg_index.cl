// Finds where each block's AC codes start, and its DC coefficient. After that, all blocks can be decoded at once.
//
// A code can only be found from the one before it. But a decoder that starts at a wrong bit soon falls into step with
// the right one. So each work item takes a piece of the scan, and guesses where its first block starts by decoding
// some bits before it. If the piece before ends elsewhere, it starts again from there, until all agree.
// (Weissenberger and Schmidt, arXiv:2111.09219.)

// A guess is mostly right after so many bits. With shorter pieces, guessing would be nearly all of the work.
#define GUESS_BITS 8192
#define LEAST_PIECE_BITS 4096
// The codes of a flat picture repeat, and a wrong decoder may stay wrong. Each round then settles only one piece. After
// rounds of so many bits, the CPU is left to do it.
#define MOST_SERIAL_BITS (1 << 22)

// The start of a block: its bit, its position in its MCU, its number, and the last DC coefficient of each component.
typedef struct {
    uint bit, phase, block, y, cb, cr;
} Cursor;

// Moves a cursor to the first block that starts at the bit `end` or later, and tells whether all codes were sound. Of
// the blocks on the way, those from `first` to below `last` are written to the index.
bool walk(Cursor *at, uint end, global const uint *words, global const File *file, IN_LOCAL const uint *tables,
          global uint2 *index, uint first, uint last) {
    const uint order = file->order, mcu_blocks = file->mcu_blocks;
    Reader reader = reader_at(words, file, at->bit);
    bool is_sound = true;
    // Each symbol takes at least one bit and one coefficient. One loop for all keeps a group's work items in step.
    for (uint next = 0; next != 0 || reader.bit < end;) {
        const uint component = order >> 2 * at->phase & 3;
        const Symbol symbol = read_symbol(&reader, tables + COMPONENT_WORDS * component + (next == 0 ? 0 : TABLE_WORDS));
        if (next == 0) {
            const uint dc = component == 0 ? (at->y += symbol.value) : component == 1 ? (at->cb += symbol.value) : (at->cr += symbol.value);
            if (at->block >= first && at->block < last) index[at->block - first] = make_uint2(reader.bit, dc);
            is_sound &= symbol.run == 0 && symbol.size <= 11 && dc + 2047 <= 2 * 2047;
            next = 1;
        } else {
            next += coefficients_of(symbol, next);
            is_sound &= symbol.size == 0 ? symbol.run == 0 || (symbol.run == 15 && next < 64) : symbol.size <= 10 && next <= 64;
        }
        if (next >= 64) {
            next = 0;
            at->block += 1;
            at->phase = at->phase + 1 == mcu_blocks ? 0 : at->phase + 1;
        }
    }
    at->bit = reader.bit;
    return is_sound;
}

// The bits in which the blocks of a restart interval start.
uint2 interval_bits(global const uint *words, global const File *file, uint interval) {
    return make_uint2(words[file->intervals + 2 * interval], words[file->intervals + 2 * interval + 1]);
}

// Writes the index from a cursor that is right, up to the bit `end` of an interval, and tells whether all is sound. The
// cursor counts blocks from the interval's start.
bool write_index(Cursor at, uint end, uint interval, global const uint *words, global const File *file,
                 IN_LOCAL const uint *tables, global uint2 *index) {
    const uint row_blocks = file->mcu_columns * file->mcu_blocks, start = interval * file->interval_blocks;
    const uint after = min(start + file->interval_blocks, file->blocks), interval_end = interval_bits(words, file, interval).y;
    const uint first = file->top * row_blocks, last = min(first + file->rows * row_blocks, after);
    at.block += start;
    const bool is_sound = walk(&at, end, words, file, tables, index + file->index, first, last);
    return is_sound && (end < interval_end || (at.block == after && at.bit <= (end + 7) / 8 * 8));
}

// A task is a file and the first of GROUP_ITEMS of its intervals. Each that is short gets one work item.
kernel void index_short(global const uint *restrict words, global const File *restrict files, global const uint2 *tasks,
                        global uint2 *index, global uint *amiss) {
    local uint tables[3 * COMPONENT_WORDS];
    const uint2 task = tasks[get_group_id(0)];
    global const File *file = files + task.x;
    load_tables(tables, words, file);
    for (uint n = task.y + get_local_id(0); n < min(task.y + GROUP_ITEMS, file->interval_count); n += get_local_size(0)) {
        const uint2 bits = interval_bits(words, file, n);
        const Cursor start = {bits.x, 0, 0, 0, 0, 0};
        if (bits.y - bits.x <= SHORT_BITS && !write_index(start, bits.y, n, words, file, tables, index)) atomic_or(amiss + task.x, 1);
    }
}

// A task is a file and one of its intervals, which a work group shares.
kernel void index_long(global const uint *restrict words, global const File *restrict files, global const uint2 *tasks,
                       global uint2 *index, global uint *amiss) {
    local uint tables[3 * COMPONENT_WORDS];
    // Where each piece ends, with its own blocks and sums.
    local Cursor ends[GROUP_ITEMS];
    // The rounds that are known to be needed.
    local uint rounds;
    const uint2 task = tasks[get_group_id(0)];
    global const File *file = files + task.x;
    const uint2 bits = interval_bits(words, file, task.y);
    const uint me = get_local_id(0), items = get_local_size(0), len = bits.y - bits.x;
    const uint piece = max((len + items - 1) / items, (uint)LEAST_PIECE_BITS), before = min(me * piece, len);
    const uint end = bits.x + min(before + piece, len), most_rounds = 4 + MOST_SERIAL_BITS / piece;
    const bool has_piece = before < len;
    if (me == 0) rounds = 1;
    load_tables(tables, words, file);

    Cursor guess = {bits.x + before - min(before, (uint)GUESS_BITS), 0, 0, 0, 0, 0};
    if (has_piece) walk(&guess, bits.x + before, words, file, tables, index, 0, 0);
    Cursor start = {guess.bit, guess.phase, 0, 0, 0, 0};
    bool is_new = has_piece;
    for (uint round = 0; round < min(rounds, most_rounds); round++) {
        if (is_new) {
            Cursor own = start;
            walk(&own, end, words, file, tables, index, 0, 0);
            ends[me] = own;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        is_new = has_piece && me > 0 && (ends[me - 1].bit != start.bit || ends[me - 1].phase != start.phase);
        if (is_new) {
            start.bit = ends[me - 1].bit;
            start.phase = ends[me - 1].phase;
            atomic_max(&rounds, round + 2);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (has_piece) {
        for (uint n = 0; n < me; n++) {
            start.block += ends[n].block;
            start.y += ends[n].y;
            start.cb += ends[n].cb;
            start.cr += ends[n].cr;
        }
        if (rounds > most_rounds || !write_index(start, end, task.y, words, file, tables, index)) atomic_or(amiss + task.x, 1);
    }
}
