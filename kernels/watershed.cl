// The watershed of `Collective::Watershed`. It is not generated, since a pixel may depend on any other.
//
// A cost has its level in the high half, and its steps in the low. Costs only fall, and have one fixed point, whatever
// the order. Each pass reads one copy of them and writes the other. In it, a work group settles one tile.

#define TILE 16
#define WIDE (TILE + 2)
#define UNREACHED ULONG_MAX
#define OWN(pixels, i) pixels[(size_t)get_global_id(2) * relief_width * relief_height + (i)]
#define ACROSS(n) ((int)(0x20201201u >> 4 * (n) & 3) - 1)
#define DOWN(n) ((int)(0x22002110u >> 4 * (n) & 3) - 1)

kernel void start_costs(PLANE(relief), PLANE(markers), global ulong *costs) {
    const uint x = get_global_id(0) % relief_width, y = get_global_id(0) / relief_width;
    if (y >= relief_height) return;
    const uint level = AT(uint, relief, get_global_id(2), x, y);
    OWN(costs, get_global_id(0)) = level != UINT_MAX && AT(uint, markers, get_global_id(2), x, y) != 0 ? upsample(level, 0u) : UNREACHED;
}

// `rested` and `rests` say of each tile that the pass before, or this one, changed nothing in it.
kernel void lower_costs(PLANE(relief), uint neighbours, global const ulong *from, global ulong *to,
                        global const uint *rested, global uint *rests, uint pass, global uint *last_change) {
    const int across = (relief_width + TILE - 1) / TILE, down = (relief_height + TILE - 1) / TILE;
    const int column = get_group_id(0) % across, row = get_group_id(0) / across;
    const size_t first_tile = get_global_id(2) * across * down;
    const uint own = get_local_id(0), items = get_local_size(0);
    local ulong costs[2][WIDE * WIDE];
    local uint last_round;
    bool is_quiet = true;
    for (int y = max(row - 1, 0); y < min(row + 2, down); y++) {
        for (int x = max(column - 1, 0); x < min(column + 2, across); x++) is_quiet = is_quiet && rested[first_tile + y * across + x];
    }
    if (own == 0) last_round = 0;
    for (uint i = own; i < WIDE * WIDE && !is_quiet; i += items) {
        const uint x = column * TILE + i % WIDE - 1, y = row * TILE + i / WIDE - 1;
        costs[0][i] = costs[1][i] = x < relief_width && y < relief_height ? OWN(from, y * relief_width + x) : UNREACHED;
    }
    uint round = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (bool goes_on = !is_quiet; goes_on;) {
        round++;
        for (uint i = own; i < TILE * TILE; i += items) {
            const uint x = column * TILE + i % TILE, y = row * TILE + i / TILE, at = (i / TILE + 1) * WIDE + i % TILE + 1;
            const uint level = x < relief_width && y < relief_height ? AT(uint, relief, get_global_id(2), x, y) : UINT_MAX;
            if (level == UINT_MAX) continue;
            ulong least = UNREACHED;
            for (uint n = 0; n < neighbours; n++) least = min(least, costs[~round & 1][at + DOWN(n) * WIDE + ACROSS(n)]);
            const ulong cost = least == UNREACHED ? least : max(least + 1, upsample(level, 0u)), old = costs[~round & 1][at];
            costs[round & 1][at] = min(cost, old);
            if (cost < old) atomic_max(&last_round, round);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        goes_on = last_round == round;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint i = own; i < TILE * TILE && !is_quiet; i += items) {
        const uint x = column * TILE + i % TILE, y = row * TILE + i / TILE;
        if (x < relief_width && y < relief_height) OWN(to, y * relief_width + x) = costs[0][(i / TILE + 1) * WIDE + i % TILE + 1];
    }
    if (own == 0) rests[first_tile + get_group_id(0)] = round < 2;
    if (own == 0 && round >= 2) atomic_max(last_change, pass);
}

// Each pixel points to the neighbour whose label it takes, or else to itself.
kernel void find_sources(PLANE(relief), PLANE(markers), uint neighbours, global const ulong *costs, global uint *sources) {
    const uint own = get_global_id(0), x = own % relief_width, y = own / relief_width;
    if (y >= relief_height) return;
    ulong least = OWN(costs, own);
    uint source = own;
    if (least == UNREACHED || AT(uint, markers, get_global_id(2), x, y) != 0) neighbours = 0;
    for (uint n = 0; n < neighbours; n++) {
        const uint other = own + DOWN(n) * relief_width + ACROSS(n);
        if (x + ACROSS(n) < relief_width && y + DOWN(n) < relief_height && OWN(costs, other) < least) {
            least = OWN(costs, other), source = other;
        }
    }
    OWN(sources, own) = source;
}

// Each pixel comes to point `hops` times as far.
kernel void skip_sources(PLANE(relief), uint hops, global const uint *from, global uint *to) {
    uint source = get_global_id(0);
    if (source >= relief_width * relief_height) return;
    for (; hops > 0 && OWN(from, source) != source; hops--) source = OWN(from, source);
    OWN(to, get_global_id(0)) = source;
}

kernel void write_basins(PLANE(relief), PLANE(markers), global const uint *sources, PLANE(out)) {
    const uint own = get_global_id(0), x = own % relief_width, y = own / relief_width, picture = get_global_id(2);
    if (y >= relief_height) return;
    const uint label = AT(uint, markers, picture, OWN(sources, own) % relief_width, OWN(sources, own) / relief_width);
    AT(uint, out, picture, x, y) = AT(uint, relief, picture, x, y) == UINT_MAX ? 0 : label;
}
