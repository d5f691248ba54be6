#let reductions = {operation: "T"}
#include ../collectives.wgsl

// Each tile posts first its own sum, and later the total up to its end. WGSL orders no two
// atomics, so a value travels in two halves that each carry the tag, and counts once they agree.
@group(0) @binding(2) var<storage, read_write> board: array<atomic<u32>>;
const SUM = 1u;
const TOTAL = 2u;

// Tiles go out in the order that workgroups start. The top bit flips with each run and is part
// of every tag, so what the last run posted reads as nothing, and no pass has to clear it.
@group(0) @binding(3) var<storage, read_write> tickets: atomic<u32>;
var<private> run: u32;

// An atomic, as Metal has miscompiled a plain scalar that one thread stores for the others.
var<workgroup> announced: atomic<u32>;
// Twice the distance to the nearest tile that has not posted a plain sum, plus one unless it has
// posted a total.
var<workgroup> nearest: atomic<u32>;
const NONE_NEAR = 2u * THREADS + 1u;

fn draw_tile(thread: u32, grid: vec3u) -> u32 {
    if thread == 0u {
        let drawn = atomicAdd(&tickets, 1u);
        if (drawn & 0x7FFFFFFFu) == grid.x * grid.y - 1u {
            atomicStore(&tickets, ~drawn & 0x80000000u);
        }
        atomicStore(&announced, drawn);
        atomicStore(&nearest, NONE_NEAR);
    }
    join_workgroup(thread);
    let ticket = workgroupUniformLoad(&announced);
    run = (ticket >> 31u) * 4u;
    return ticket & 0x7FFFFFFFu;
}

fn post(thread: u32, tile: u32, kind: u32, value: T) {
    if thread == 0u {
        let tag = (run | kind) << 16u;
        atomicStore(&board[2u * tile], tag | (bitcast<u32>(value) & 0xFFFFu));
        atomicStore(&board[2u * tile + 1u], tag | (bitcast<u32>(value) >> 16u));
    }
}

// What a tile has posted, as (kind, bits); kind 0 if nothing came in time.
fn poll(tile: u32) -> vec2u {
    for (var tries = 0u; tries < ${polls}u; tries++) {
        let low = atomicLoad(&board[2u * tile]);
        let high = atomicLoad(&board[2u * tile + 1u]);
        let kind = (low >> 16u) ^ run;
        if (low >> 16u) == (high >> 16u) && (kind == SUM || kind == TOTAL) {
            return vec2u(kind, (high << 16u) | (low & 0xFFFFu));
        }
    }
    return vec2u();
}

// Of a whole tile.
fn tile_sum(thread: u32, tile: u32) -> T {
    var sum = vec4(IDENTITY);
    #for k in range(loads)
    sum = combine_lanes(sum, source[tile * TILE + thread + ${k * workgroup}u]);
    #end
    return workgroup_${operation}(thread, running(sum).w);
}

// The sum of all tiles before this one. Each thread looks at one of them at a time, and the
// workgroup adds up what they see as far as the nearest that is not a plain sum.
fn look_back(thread: u32, tile: u32) -> T {
    var before = IDENTITY;
    var end = tile;
    while end > 0u {
        var seen = vec2u(TOTAL, bitcast<u32>(IDENTITY));
        if thread < end {
            seen = poll(end - 1u - thread);
        }
        if seen.x != SUM {
            atomicMin(&nearest, 2u * thread + u32(seen.x != TOTAL));
        }
        workgroupBarrier();
        let found = atomicLoad(&nearest);
        let own = select(IDENTITY, bitcast<T>(seen.y), 2u * thread <= found && seen.x != 0u);
        before = combine(before, workgroup_${operation}(thread, own));
        if thread == 0u {
            atomicStore(&announced, found);
            atomicStore(&nearest, NONE_NEAR);
        }
        let stop = workgroupUniformLoad(&announced);
        if stop % 2u == 0u {
            break;
        }
        end -= stop / 2u;
        if stop != NONE_NEAR {
            // That tile is late, and may never run while this one waits: add it up here.
            end -= 1u;
            // A loop, which takes few of the registers that the tile to be scanned is held in.
            var late = vec4(IDENTITY);
            for (var i = thread; i < TILE; i += THREADS) {
                late = combine_lanes(late, source[end * TILE + i]);
            }
            before = combine(before, workgroup_${operation}(thread, running(late).w));
        }
    }
    return before;
}
