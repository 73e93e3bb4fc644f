// The points of many channels. They are found as those of a batch with a picture for each channel, and then joined.

// Copies a plane to the pictures `channel`, `channel + channels` and so on of another.
kernel void copy_channel(PLANE(in), PLANE(out), uint channel, uint channels) {
    const Picture p = PICTURE(in);
    const uint chunk = get_global_id(0) % chunks_in_row(&p), y = get_global_id(0) / chunks_in_row(&p);
    if (y < p.height) (&AT(uint4, out, get_global_id(2) * channels + channel, 0, y))[chunk] = chunk_at(&p, chunk, y);
}

kernel void count_channels(STARTS(each), uint channels, global uint *counts) {
    const uint picture = get_global_id(0);
    if (picture < each_pictures / channels) {
        counts[picture] = each_starts[(picture + 1) * channels] - each_starts[picture * channels];
    }
}

// The points of a picture lie channel after channel, so a sort by score alone leaves them in the right order.
kernel void key_channel_points(LIST(each), uint channels, global ulong *keys, STARTS(all), uint sign) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(all)) return;
    const uint picture = PICTURE_OF(all, item), source = each_starts[picture * channels] + item - all_starts[picture];
    const uint number = FLOAT ? number_of(FIELD(uint, each, 2, source), sign) : (uint)FIELD(long, each, 2, source) + sign;
    keys[item] = upsample(~number, source);
}

kernel void write_channel_points(LIST(each), uint channels, global const ulong *keys, STARTS(all), LIST(to), uint sign) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(to)) return;
    const uint picture = PICTURE_OF(to, item);
    const ulong key = keys[all_starts[picture] + item - to_starts[picture]];
    const uint source = key, number = ~key >> 32;
    FIELD(long, to, 0, item) = FIELD(long, each, 0, source);
    FIELD(long, to, 1, item) = FIELD(long, each, 1, source);
    SET_SAMPLE(to, 2, item, number, sign);
    FIELD(long, to, 3, item) = PICTURE_OF(each, source) % channels;
}
