// How a work group finds its item, in a generated kernel for a batch of unlike items.
//
// The work groups of all items are numbered in one sequence. Each item has a record of `vectors` uint4 in the
// constants. The first holds the number of the item's first group, the groups in a row, the groups in a picture,
// and where the item's own constants start. The fields follow: for each buffer its start and its picture's size, in
// units of 16 bytes, and then the words of the kernel.

typedef struct {
    global const uint4 *fields;
    uint constants, picture, column, row;
} Share;

// `records` and `guide` are places among `words`. Entry n of the guide is the item that has group
// `n << guide_shift`, so that the search is between two neighbouring entries and seldom takes two steps.
Share find_share(global const uint *words, uint records, uint vectors, uint guide, uint guide_shift,
                 uint first_group) {
    global const uint4 *all = (global const uint4 *)(words + records);
    uint group = first_group + get_group_id(0);
    uint low = words[guide + (group >> guide_shift)], high = words[guide + (group >> guide_shift) + 1];
    while (low < high) {
        const uint middle = (low + high + 1) / 2;
        if (all[middle * vectors].x <= group) low = middle; else high = middle - 1;
    }
    const uint4 head = all[low * vectors];
    group -= head.x;
    Share share;
    share.fields = all + low * vectors + 1;
    share.constants = head.w;
    share.picture = group < head.z ? 0 : group / head.z;
    group -= share.picture * head.z;
    const uint row = group / head.y;
    share.column = (group - row * head.y) * get_local_size(0) + get_local_id(0);
    share.row = row * get_local_size(1) + get_local_id(1);
    return share;
}
