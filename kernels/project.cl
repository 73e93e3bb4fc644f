// Joins the pictures of a plane into one. It is not generated, since a stage sees one picture.
// SAMPLE and TOTAL are the types of the two planes, and JOIN(total, next) is the `Projection`.

#define GREATEST(total, next) ((next) > (total) || (next) != (next) ? (next) : (total))
#define LEAST(total, next) ((next) < (total) || (next) != (next) ? (next) : (total))
#define SUM(total, next) ((total) + (next))

kernel void project(PLANE(in), uint pictures, PLANE(out)) {
    const ulong x = get_global_id(0) % in_width, y = get_global_id(0) / in_width;
    if (y >= in_height) return;
    TOTAL total = AT(SAMPLE, in, 0, x, y);
    for (uint picture = 1; picture < pictures; picture++) {
        const TOTAL next = AT(SAMPLE, in, picture, x, y);
        total = JOIN(total, next);
    }
    AT(TOTAL, out, 0, x, y) = total;
}
