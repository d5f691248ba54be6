// Sorts each tile by the pass's digit in workgroup memory, and writes its runs to their places.
#include sort_digits.wgsl

@group(0) @binding(1) var<storage, read> keys: array<u32>;
@group(0) @binding(2) var<storage, read> starts: array<u32>; // the exclusive scan of the counts
@group(0) @binding(3) var<storage, read_write> sorted_keys: array<u32>;
#if values
@group(0) @binding(4) var<storage, read> values: array<u32>;
@group(0) @binding(5) var<storage, read_write> sorted_values: array<u32>;
#end

// Sixteen neighbouring threads are a team, which ranks a stretch of the tile, 16 keys a round.
// Teams work through atomics and barriers alone, so the size of a subgroup does not matter.
#let teams, own_digits = workgroup // 16, range(256 // workgroup)
const TEAM = 16u;
// Past the end, a key that sorts last, and is never stored.
const LAST = ${"0x7FFFFFFFu" if floats else "0xFFFFFFFFu"};

// At first a cell for each team and digit. Its high half counts that digit in earlier rounds, and
// its low half has a bit for each thread that holds it in this round. Later, the sorted tile.
var<workgroup> cells: array<atomic<u32>, ${max(256 * teams, held * workgroup)}>;
// For each digit, first its count, and in the end how far its run moves from the tile to the output.
var<workgroup> by_digit: array<u32, DIGITS + 16u>;
var<workgroup> by_sixteen: array<u32, 16>;

// A gap after every 16 digits keeps `count_smaller_digits` off one memory bank.
fn padded(d: u32) -> u32 {
    return d + d / 16u;
}

// Turns the counts into running totals within each 16 digits, and those of the sixteens too.
fn count_smaller_digits(thread: u32) {
    workgroupBarrier();
    if thread < 16u {
        var total = 0u;
        #for i in range(16)
        { let count = by_digit[17u * thread + ${i}u]; by_digit[17u * thread + ${i}u] = total; total += count; }
        #end
        by_sixteen[thread] = total;
    }
    workgroupBarrier();
}

// Where a digit's run starts in the sorted tile.
fn start_in_tile(d: u32) -> u32 {
    var start = by_digit[padded(d)];
    #for i in range(15)
    start += select(0u, by_sixteen[${i}], d >= ${16 * i + 16}u);
    #end
    return start;
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let tile = id.y * grid.x + id.x;
    if tile >= this_pass.tiles {
        return;
    }
    let first = tile * TILE + thread / TEAM * (TEAM * ${held}u) + thread % TEAM;
    let last = this_pass.n - 1u;
    #for k in range(held)
    let key${k} = select(LAST, keys[min(first + ${16 * k}u, last)], first + ${16 * k}u <= last);
    #end
    #for j in own_digits
    let own${j} = thread + ${j}u * THREADS;
    let start${j} = starts[own${j} * this_pass.tiles + tile];
    #end
    #for i in range(16)
    atomicStore(&cells[thread + ${i}u * THREADS], 0u);
    #end
    workgroupBarrier();

    // A key's rank among its team's equal digits: those of earlier rounds, and of lower threads.
    let row = thread / TEAM * DIGITS;
    let bit = 1u << (thread % TEAM);
    #for k in range(held)
    let cell${k} = row + digit(key${k});
    atomicAdd(&cells[cell${k}], bit);
    workgroupBarrier();
    let seen${k} = atomicLoad(&cells[cell${k}]);
    let rank${k} = (seen${k} >> 16u) + countOneBits(seen${k} & (bit - 1u));
    workgroupBarrier();
    atomicAdd(&cells[cell${k}], 0x10000u - bit);
    #end
    workgroupBarrier();

    // Each cell becomes the place in the sorted tile of its team's first key with that digit.
    #for j in own_digits
    var count${j} = 0u;
    #for team in range(teams)
    let before${j}_${team} = count${j};
    count${j} += atomicLoad(&cells[${256 * team}u + own${j}]) >> 16u;
    #end
    by_digit[padded(own${j})] = count${j};
    #end
    count_smaller_digits(thread);
    #for j in own_digits
    let in_tile${j} = start_in_tile(own${j});
    by_digit[padded(own${j})] = start${j} - in_tile${j};
    #for team in range(teams)
    atomicStore(&cells[${256 * team}u + own${j}], in_tile${j} + before${j}_${team});
    #end
    #end
    workgroupBarrier();
    #for k in range(held)
    let place${k} = atomicLoad(&cells[cell${k}]) + rank${k};
    #end
    workgroupBarrier();
    #for k in range(held)
    atomicStore(&cells[place${k}], key${k});
    #end
    #if values
    #for k in range(held)
    let value${k} = values[min(first + ${16 * k}u, last)];
    #end
    #end
    workgroupBarrier();

    // Neighbouring threads now take neighbouring keys, so that the stores coalesce.
    let present = this_pass.n - tile * TILE;
    #for k in range(held)
    let at${k} = thread + ${k}u * THREADS;
    let sorted${k} = atomicLoad(&cells[at${k}]);
    let goal${k} = at${k} + by_digit[padded(digit(sorted${k}))];
    if at${k} < present { sorted_keys[goal${k}] = sorted${k}; }
    #end
    #if values
    workgroupBarrier();
    #for k in range(held)
    atomicStore(&cells[place${k}], value${k});
    #end
    workgroupBarrier();
    #for k in range(held)
    if at${k} < present { sorted_values[goal${k}] = atomicLoad(&cells[at${k}]); }
    #end
    #end
}
