// Adds the values of a plane to a row of counts. It is not generated, since it writes where its values say.

#define COPIES 4

// Each work group counts bytes in local memory first, in several tables, since neighbours are often equal.
kernel void count_values(PLANE(in), PLANE(out)) {
    const Picture p = PICTURE(in);
    global uint *counts = &AT(uint, out, get_global_id(2), 0, 0);
    const uint chunks = chunks_in_row(&p);
    local uint near[256 * COPIES];
    for (uint n = get_local_id(0); n < 256 * COPIES; n += get_local_size(0)) near[n] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < chunks * p.height; i += get_global_size(0)) {
        const uint4 chunk = chunk_at(&p, i % chunks, i / chunks);
        for (uint n = 0; n < samples_in_chunk(&p, i % chunks); n++) {
#if SIZE == 1
            atomic_inc(near + sample_of(chunk, n) * COPIES + get_local_id(0) % COPIES);
#else
            atomic_inc(counts + sample_of(chunk, n));
#endif
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint value = get_local_id(0); value < 256; value += get_local_size(0)) {
        uint count = 0;
        for (uint copy = 0; copy < COPIES; copy++) count += near[value * COPIES + copy];
        if (count != 0) atomic_add(counts + value, count);
    }
}
