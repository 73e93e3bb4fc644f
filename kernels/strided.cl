// Copies between a caller's pictures, which may have any strides, and our own rows, which are padded to 16 bytes.
// It is not generated, since generated kernels rely on that padding. INWARD says that the caller's are read.

// Pictures of one size. `start` and the four strides are the caller's, in bytes. Our rows follow each other from
// `own` on: `height` of them for each plane, and `planes` for each picture. Only planar pictures have several.
typedef struct {
    long start, picture, row, column, channel, own;
    uint pictures, planes, height, row_bytes, pitch, size, channels, has_packed_rows;
} Piece;

#define MOVE(T, own, callers) \
    if (INWARD) *(global T *)(own) = *(global T *)(callers); else *(global T *)(callers) = *(global T *)(own)

// The 16 bytes at any address, out of the five aligned words that hold them.
uint4 unaligned_chunk(global const uchar *bytes, long at) {
    global const uint *words = (global const uint *)(bytes + (at & ~3l));
    const uint first = at & 3, a = words[0], b = words[1], c = words[2], d = words[3], e = words[4];
    return make_uint4(bytes_from(a, b, first), bytes_from(b, c, first), bytes_from(c, d, first), bytes_from(d, e, first));
}

// Moves 16 bytes of one of our rows, from its byte `x` on, or what is left of it. The caller's row is at `row`.
void copy_chunk(const Piece *p, global uchar *own, global uchar *callers, long row, uint x) {
    const uint len = min(p->row_bytes - x, 16u);
    const long at = row + x;
    if (p->has_packed_rows && len == 16 && at % 16 == 0) {
        MOVE(uint4, own, callers + at);
    } else if (p->has_packed_rows && len == 16 && at % 4 == 0) {
        for (uint n = 0; n < 16; n += 4) MOVE(uint, own + n, callers + at + n);
    } else if (INWARD && p->has_packed_rows && x > 0 && x + 20 <= p->row_bytes) {
        *(global uint4 *)own = unaligned_chunk(callers, at);
    } else {
        for (uint n = 0; n < len; n += p->size) {
            const uint sample = (x + n) / p->size, column = sample / p->channels;
            global uchar *theirs = callers + row + column * p->column + (sample - column * p->channels) * p->channel;
            if (p->size == 1) { MOVE(uchar, own + n, theirs); }
            if (p->size == 2) { MOVE(ushort, own + n, theirs); }
            if (p->size == 4) { MOVE(uint, own + n, theirs); }
            if (p->size == 8) { MOVE(ulong, own + n, theirs); }
        }
    }
}

// Work items lie along a row, and down the rows. Any number of them covers a piece.
void copy_piece(const Piece *p, global uchar *own, global uchar *callers) {
    const uint rows = p->pictures * p->planes * p->height;
    for (uint y = get_global_id(1); y < rows; y += get_global_size(1)) {
        const uint plane = y / p->height, picture = plane / p->planes;
        const long row = p->start + picture * p->picture + (plane - picture * p->planes) * p->channel
                       + (y - plane * p->height) * p->row;
        for (uint x = 16 * get_global_id(0); x < p->row_bytes; x += 16 * get_global_size(0)) {
            copy_chunk(p, own + p->own + (ulong)y * p->pitch + x, callers, row, x);
        }
    }
}

// The third axis of the launch picks a piece.
kernel void copy_pieces(global uchar *own, global uchar *callers, global const Piece *pieces) {
    const Piece piece = pieces[get_global_id(2)];
    copy_piece(&piece, own, callers);
}

// One piece alone needs no table to be uploaded.
kernel void copy_one(global uchar *own, global uchar *callers, long start, long picture, long row, long column,
                     long channel, long own_start, uint pictures, uint planes, uint height, uint row_bytes,
                     uint pitch, uint size, uint channels, uint has_packed_rows) {
    const Piece piece = {start, picture, row, column, channel, own_start,
                         pictures, planes, height, row_bytes, pitch, size, channels, has_packed_rows};
    copy_piece(&piece, own, callers);
}
