// Computes the columns of a list. What comes before it defines PARAMETERS and STATEMENTS, from `Formulas`.

#define OF_SINGLE(column) FIELD(uint, from, column, item)
#define OF_DOUBLE(column) nearest_float_bits(FIELD(ulong, from, column, item))
#define OF_WHOLE(column) as_uint(convert_float(FIELD(long, from, column, item)))
#define NEAREST(T, p, x, y) AT(T, p, picture, replicate(x, p##_width), replicate(y, p##_height))

kernel void compute_columns(LIST(from), global uchar *to, ulong to_column_bytes PARAMETERS) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(from)) return;
    const uint picture = PICTURE_OF(from, item), x = item - from_starts[picture];
    STATEMENTS
}
