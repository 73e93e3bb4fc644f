// From the index to pixels, with the integer arithmetic of libjpeg's defaults: its accurate inverse DCT, its triangle
// filter for chroma, and its colour matrix. The third axis of a launch picks a file, and any number of work items
// covers it.

// The inverse DCT of eight values that lie `step` apart, by the method of Loeffler, Ligtenberg and Moschytz. Factors have
// 13 bits after the point, and the results drop `shift` bits. It is unsigned so that a damaged file may overflow it.
void inverse_dct(uint *v, uint step, uint shift) {
    const uint rounding = 1u << (shift - 1), turned = (v[2 * step] + v[6 * step]) * 4433;
    const uint sum = ((v[0] + v[4 * step]) << 13) + rounding, difference = ((v[0] - v[4 * step]) << 13) + rounding;
    const uint outer = turned + v[2 * step] * 6270, inner = turned - v[6 * step] * 15137;
    const uint even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};

    const uint a = v[step], b = v[3 * step], c = v[5 * step], d = v[7 * step], all = (a + b + c + d) * 9633;
    const uint ad = (a + d) * 7373, bc = (b + c) * 20995, bd = all - (b + d) * 16069, ac = all - (a + c) * 3196;
    const uint odd[4] = {a * 12299 - ad + ac, b * 25172 - bc + bd, c * 16819 - bc + ac, d * 2446 - ad + bd};
#pragma unroll
    for (uint n = 0; n < 4; n++) {
        v[n * step] = (int)(even[n] + odd[n]) >> shift;
        v[(7 - n) * step] = (int)(even[n] - odd[n]) >> shift;
    }
}

uint to_byte(int value) {
    return clamp(value, 0, 255);
}

uint four_samples(const uint *v) {
    return pack_bytes(to_byte((int)v[0] + 128), to_byte((int)v[1] + 128), to_byte((int)v[2] + 128), to_byte((int)v[3] + 128));
}

// Where the samples of a component start, in bytes. Its rows cover the decoded MCUs.
ulong plane_start(global const File *file, uint component) {
    return 64 * (file->samples + (ulong)file->columns * file->rows * file->first_block[component]);
}

// Each work item turns the codes of a block into its samples.
kernel void decode_blocks(global const uint *restrict words, global const File *restrict files, global const uint2 *restrict index,
                          global const uint *restrict amiss, global uchar *samples, global uint *overflows) {
    local uint tables[3 * COMPONENT_WORDS];
    global const File *file = files + get_global_id(2);
    load_tables(tables, words, file);
    const uint count = amiss[get_global_id(2)] ? 0 : file->columns * file->rows * file->mcu_blocks;
    for (uint n = get_global_id(0); n < count; n += get_global_size(0)) {
        const uint mcu = n / file->mcu_blocks, phase = n % file->mcu_blocks, component = file->order >> 2 * phase & 3;
        const uint row = mcu / file->columns, column = mcu % file->columns;
        const uint2 entry = index[file->index + (row * file->mcu_columns + file->left + column) * file->mcu_blocks + phase];
        IN_LOCAL const uint *table = tables + COMPONENT_WORDS * component + TABLE_WORDS, *quantizers = table + TABLE_WORDS;

        // Decoders that keep 16 bits differ on larger values than these checks allow, which no picture has.
        short coefficients[64];
        for (uint k = 0; k < 64; k++) coefficients[k] = 0;
        uint value = entry.y * (quantizers[0] >> 8), excess = (value + 4096) >> 13;
        coefficients[0] = value;
        Reader reader = reader_at(words, file, entry.x);
        for (uint next = 1; next < 64;) {
            const Symbol symbol = read_symbol(&reader, table);
            next += coefficients_of(symbol, next);
            const uint quantizer = quantizers[min(next, 64u) - 1];
            value = symbol.value * (quantizer >> 8);
            excess |= (value + 4096) >> 13;
            coefficients[quantizer % 64] = value;
        }

        uint v[64];
#pragma unroll
        for (uint k = 0; k < 64; k++) v[k] = coefficients[k];
#pragma unroll
        for (uint x = 0; x < 8; x++) inverse_dct(v + x, 8, 11);
#pragma unroll
        for (uint k = 0; k < 64; k++) excess |= (v[k] + 16384) >> 15;
        if (excess != 0) atomic_or(overflows + get_global_id(2), 1);

        const uint across = file->across[component], own = phase - file->first_block[component], pitch = 8 * across * file->columns;
        const uint block_row = row * file->down[component] + own / across, block_column = column * across + own % across;
        global uchar *corner = samples + plane_start(file, component) + 8 * ((ulong)block_row * pitch + block_column);
#pragma unroll
        for (uint y = 0; y < 8; y++) {
            inverse_dct(v + 8 * y, 1, 18);
            *(global uint2 *)(corner + y * pitch) = make_uint2(four_samples(v + 8 * y), four_samples(v + 8 * y + 4));
        }
    }
}

// For a pixel on an axis with `len` samples for twice as many pixels: the sample that is next to its own, on its side.
uint neighbour(uint pixel, uint len) {
    return replicate(pixel / 2 + (pixel % 2 ? 1 : -1), len);
}

// A component's value at a pixel of the stored picture.
int component_at(global const uchar *samples, global const File *file, uint component, uint x, uint y) {
    const uint across = file->across[component], down = file->down[component], pitch = 8 * across * file->columns;
    const uint is_narrow = across < file->most_across, is_low = down < file->most_down;
    const uint left = 8 * across * file->left, top = 8 * down * file->top, columns = (file->width + is_narrow) >> is_narrow;
    global const uchar *plane = samples + plane_start(file, component);
    global const uchar *own_row = plane + (ulong)((y >> is_low) - top) * pitch;
    const uint own_x = (x >> is_narrow) - left;
    // libjpeg repeats the samples of a very narrow picture.
    if (is_narrow ? columns <= 2 : !is_low) return own_row[own_x];

    const uint other_x = is_narrow ? neighbour(x, columns) - left : own_x;
    if (!is_low) return (3 * own_row[own_x] + own_row[other_x] + 1 + x % 2) >> 2;
    global const uchar *other_row = plane + (ulong)(neighbour(y, (file->height + 1) / 2) - top) * pitch;
    const uint own_column = 3 * own_row[own_x] + other_row[own_x];
    if (!is_narrow) return (own_column + 1 + y % 2) >> 2;
    return (3 * own_column + 3 * own_row[other_x] + other_row[other_x] + 8 - x % 2) >> 4;
}

// The bytes of a pixel of the upright picture, the first one lowest.
uint pixel_at(global const uchar *samples, global const File *file, uint column, uint row) {
    uint x = file->is_transposed ? row : column, y = file->is_transposed ? column : row;
    x = file->mirrors_x ? file->width - 1 - x : x;
    y = file->mirrors_y ? file->height - 1 - y : y;
    const int luma = component_at(samples, file, 0, x, y);
    if (file->components == 1) return luma;
    const int cb = component_at(samples, file, 1, x, y) - 128, cr = component_at(samples, file, 2, x, y) - 128;
    return to_byte(luma + ((91881 * cr + 32768) >> 16)) | to_byte(luma + ((32768 - 22554 * cb - 46802 * cr) >> 16)) << 8
         | to_byte(luma + ((116130 * cb + 32768) >> 16)) << 16;
}

// Each work item writes four pixels, which are whole words. Beside the wanted ones, the nearest of those repeats.
kernel void write_pixels(global const File *restrict files, global const uint *restrict amiss, global const uchar *restrict samples,
                         global uchar *pictures) {
    global const File *file = files + get_global_id(2);
    const uint first = file->x0 / 4, in_row = (file->x1 + 3) / 4 - first;
    const uint count = amiss[get_global_id(2)] ? 0 : in_row * (file->y1 - file->y0);
    for (uint n = get_global_id(0); n < count; n += get_global_size(0)) {
        const uint y = file->y0 + n / in_row, x = 4 * (first + n % in_row), byte = x * file->components;
        uint p[4];
#pragma unroll
        for (uint k = 0; k < 4; k++) p[k] = pixel_at(samples, file, clamp(x + k, file->x0, file->x1 - 1), y);
        global uint *to = (global uint *)(pictures + 16 * (ulong)file->pixels + (ulong)y * file->pitch + byte);
        if (file->components == 1) {
            to[0] = pack_bytes(p[0], p[1], p[2], p[3]);
        } else {
            to[0] = p[0] | p[1] << 24;
            if (byte + 4 < file->pitch) to[1] = p[1] >> 8 | p[2] << 16;
            if (byte + 8 < file->pitch) to[2] = p[2] >> 16 | p[3] << 8;
        }
    }
}
