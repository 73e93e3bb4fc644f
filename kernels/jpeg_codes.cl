// Comes before the kernels that decode JPEG files: what they know of a file, and how they read its Huffman codes.
// The host has checked all but the codes, which may be anything.

// See `record` in `jpeg/layout.rs`.
typedef struct {
    // Where its parts start, in words of the uploaded files.
    uint tables, intervals, codes, code_words;
    uint interval_count, interval_blocks, blocks;
    // `order` has two bits for each block of an MCU: its component.
    uint components, mcu_blocks, order, mcu_columns;
    // The greatest sampling. Then each component's own, and the position of its first block in an MCU.
    uint most_across, most_down, across[3], down[3], first_block[3];
    uint width, height, is_transposed, mirrors_x, mirrors_y;
    // The MCUs that become samples. The index has all blocks of their rows.
    uint left, top, columns, rows;
    // Where its index and its samples start, both in blocks.
    uint index, samples;
    // The pixels of the upright picture that are wanted. That starts at 16 times `pixels`.
    uint x0, y0, x1, y1, pixels, pitch;
} File;

// Each component has a DC table, an AC table, and for each coefficient in zigzag order, its quantizer times 256 plus
// its place in the block. A table has 16 limits, 16 offsets, and 256 symbols of a byte.
#define TABLE_WORDS 96
#define COMPONENT_WORDS 256

// All work items of a group call it.
void load_tables(IN_LOCAL uint *tables, global const uint *words, global const File *file) {
    for (uint n = get_local_id(0); n < COMPONENT_WORDS * file->components; n += get_local_size(0)) {
        tables[n] = words[file->tables + n];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// A place in a scan, with the word that holds it and the next one.
typedef struct {
    global const uint *words;
    uint last_word, bit, high, low;
} Reader;

// Past the end, the last word repeats.
uint scan_word(const Reader *reader, uint n) {
    const uint word = reader->words[min(n, reader->last_word)];
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

Reader reader_at(global const uint *words, global const File *file, uint bit) {
    Reader reader = {words + file->codes, file->code_words - 1, bit, 0, 0};
    reader.high = scan_word(&reader, bit / 32);
    reader.low = scan_word(&reader, bit / 32 + 1);
    return reader;
}

// What a code says: so many zeros, and then a coefficient of `size` bits.
typedef struct {
    uint run, size;
    int value;
} Symbol;

// Reads one code and the bits of its value, which are 1 to 31 in all. Bits that are no code have the size 15, which no
// sound file has.
Symbol read_symbol(Reader *reader, IN_LOCAL const uint *table) {
    const uint bits = (uint)(upsample(reader->high, reader->low) << reader->bit % 32 >> 32), first = bits >> 16;
    // The limit of a length is the least pattern of 16 bits that starts with a longer code.
    uint n = first >= table[7] ? 8 : 0;
    n += first >= table[n + 3] ? 4 : 0;
    n += first >= table[n + 1] ? 2 : 0;
    n += first >= table[n] ? 1 : 0;
    const uint position = (table[16 + n] + (first >> (15 - n))) % 256;
    const uint byte = first < table[15] ? table[32 + position / 4] >> position % 4 * 8 & 255 : 15;

    const uint size = byte % 16, rest = bits << (n + 1), magnitude = rest >> 1 >> (31 - size);
    // A value that starts with a zero is negative.
    const Symbol symbol = {byte / 16, size, (int)(rest >> 31 ? magnitude : magnitude + 1 - (1u << size))};
    const uint word = reader->bit / 32;
    reader->bit += n + 1 + size;
    if (reader->bit / 32 != word) {
        reader->high = reader->low;
        reader->low = scan_word(reader, word + 2);
    }
    return symbol;
}

// The coefficients that an AC symbol has dealt with, where `next` is the first of them. One with no value is 16 zeros,
// or else ends the block.
uint coefficients_of(Symbol symbol, uint next) {
    return symbol.size == 0 && symbol.run != 15 ? 64 - next : symbol.run + 1;
}
