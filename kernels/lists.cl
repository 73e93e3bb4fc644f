// Comes before the kernels that read or write lists.
//
// The items of all pictures lie one after another. `starts` has the first item of each picture, and then the
// end of the last. A list keeps each column apart, as `long`, `float` or the bits of a double.

#define NONE ULONG_MAX

#define STARTS(s) global const uint *s##_starts, uint s##_pictures
#define LIST(l) global uchar *l, ulong l##_column_bytes, STARTS(l)
#define FIELD(T, l, column, item) (((global T *)(l + (column) * l##_column_bytes))[item])

#define ALL_ITEMS(s) s##_starts[s##_pictures]
#define PICTURE_OF(s, item) picture_of(s##_starts, s##_pictures, item)

uint picture_of(global const uint *starts, uint pictures, uint item) {
    uint low = 0, high = pictures - 1;
    while (low < high) {
        const uint middle = (low + high + 1) / 2;
        if (starts[middle] <= item) low = middle; else high = middle - 1;
    }
    return low;
}

// Writes the sample that has this number, as `SampleOrder::value` gives it, to a column of its own kind.
#define SET_SAMPLE(l, column, item, number, sign) \
    if (FLOAT) FIELD(uint, l, column, item) = (number) >> 31 ? (number) ^ (sign) : ~(number); \
    else FIELD(long, l, column, item) = (long)(number) - (sign)
