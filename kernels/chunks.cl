// Comes before the collectives that read a plane: loads of 16 bytes, whatever the plane's layout.
// SIZE is the bytes of a sample: 1, 2 or 4.

#define PER_CHUNK (16 / SIZE)

typedef struct {
    global const uchar *first;
    uint pitch, step, width, height;
} Picture;

// The picture of a plane that this work item has: the third axis of a launch is the batch.
#define PICTURE(p) \
    {p + p##_start + get_global_id(2) * p##_picture, p##_pitch, p##_step, p##_width, p##_height}

uint chunks_in_row(const Picture *p) {
    return (p->width + PER_CHUNK - 1) / PER_CHUNK;
}

// How many samples of a chunk lie in the picture.
uint samples_in_chunk(const Picture *p, uint chunk) {
    return min(p->width - chunk * PER_CHUNK, (uint)PER_CHUNK);
}

// The four bytes from column x on, for a channel that is interleaved, or at the end of a row.
uint word_by_bytes(const Picture *p, global const uchar *row, uint x) {
    uint word = 0;
    for (uint byte = 0; byte < 4 && x + byte / SIZE < p->width; byte++) {
        word |= (uint)row[(x + byte / SIZE) * p->step + byte % SIZE] << (8 * byte);
    }
    return word;
}

// The samples from column `chunk * PER_CHUNK` on. Those past the end of the row are 0.
uint4 chunk_at(const Picture *p, uint chunk, uint y) {
    global const uchar *row = p->first + (ulong)y * p->pitch;
    const uint x = chunk * PER_CHUNK;
    if (p->step == SIZE && x + PER_CHUNK <= p->width) {
        return ((global const uint4 *)row)[chunk];
    }
    return make_uint4(word_by_bytes(p, row, x), word_by_bytes(p, row, x + 4 / SIZE),
                      word_by_bytes(p, row, x + 8 / SIZE), word_by_bytes(p, row, x + 12 / SIZE));
}

uint sample_of(uint4 chunk, uint n) {
    const uint byte = n * SIZE;
    const uint word = byte < 8 ? (byte < 4 ? chunk.x : chunk.y) : (byte < 12 ? chunk.z : chunk.w);
    return (word >> (8 * (byte % 4))) & (UINT_MAX >> (32 - 8 * SIZE));
}

// A bit for each byte of a word that is not 0. The product moves the top bits of the four together.
uint nonzero_in_word(uint word) {
    return ((((word & 0x7f7f7f7fu) + 0x7f7f7f7fu) | word) & 0x80808080u) * 0x00204081u >> 28;
}

// A bit for each of the 16 bytes that shares a bit with its byte of `mask`.
uint nonzero_bytes(uint4 chunk, uint mask) {
    return nonzero_in_word(chunk.x & mask) | nonzero_in_word(chunk.y & mask) << 4
         | nonzero_in_word(chunk.z & mask) << 8 | nonzero_in_word(chunk.w & mask) << 12;
}

uint lowest_bit(uint bits) {
    return bits & -bits;
}

uint position_of(uint bit) {
    return 31 - clz(bit);
}

// As `SampleOrder::number`. FLOAT says that samples are F32.
uint number_of(uint bits, uint sign) {
    return FLOAT && (bits & sign) != 0 ? ~bits : bits ^ sign;
}
