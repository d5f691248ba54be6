#let t = tiling
#let tasks = t.queries // t.each
#let threads, keys, width = tasks * subgroup_size, t.keys, head_size // 8
#let lefts = t.each // shape.m
#let loads = -(-keys * width // threads)
#let per_row = max(threads // t.queries, 1)
#let own_blocks = keys // 8 // per_row
#let tile_pitch, score_pitch, weight_pitch = width + 1, keys // 4 + 1, keys // 8 + 1
#let outs, chunk = head_size // shape.n, min(keys, head_size)
#include units.wgsl

#include attention_common.wgsl

// A workgroup takes a tile of queries through all their keys, and a subgroup keeps its queries and
// their output in matrices. The elements of a matrix cannot be reached, so the scores pass through
// workgroup memory, where threads turn them into weights.
var<workgroup> tile: array<vec4u, ${keys * tile_pitch}>; // Keys, then values.
var<workgroup> scores: array<array<vec4f, ${t.each * score_pitch}>, ${tasks}>;
var<workgroup> weights: array<array<vec4u, ${t.each * weight_pitch}>, ${tasks}>;
var<workgroup> shares: array<array<f32, ${per_row}>, ${t.queries}>;
// One more than the first key of the last tile in which a score outgrew its row's peak.
var<workgroup> outgrown_at: atomic<u32>;

// Rescaling the output takes a trip through memory too. So a row keeps its peak until a weight
// would pass this, which an f16 holds with ease; the final division makes up for it.
const MOST_WEIGHT = ${most_weight}f;

// This thread's row, among its subgroup's, and its part of that row.
var<private> task: u32;
var<private> row: u32;
var<private> part: u32;

fn stash(thread: u32) {
    #for load in range(loads)
    tile[(thread + ${load * threads}u) / ${width}u % ${keys}u * ${tile_pitch}u + (thread + ${load * threads}u) % ${width}u] = next[${load}];
    #end
}

// Four scores of this thread's row, from the key `4 * at` of the tile, of which `seen` count.
fn scores_at(at: u32, seen: u32, masked: bool) -> vec4f {
    let four = scores[task][row * ${score_pitch}u + at];
    return select(four, vec4f(LOWEST), vec4(masked) & (4u * at + vec4u(0u, 1u, 2u, 3u) >= vec4u(seen)));
}

// Stores this thread's weights, and returns their sum.
fn weigh(peak: f32, seen: u32, masked: bool) -> f32 {
    let offset = vec4f(-peak * TO_EXPONENT);
    var sum = vec4f();
    #for b in range(own_blocks)
    {
        let at = part * ${own_blocks}u + ${b}u;
        let low = exp2(fma(scores_at(2u * at, seen, masked), vec4f(TO_EXPONENT), offset));
        let high = exp2(fma(scores_at(2u * at + 1u, seen, masked), vec4f(TO_EXPONENT), offset));
        sum += low + high;
        weights[task][row * ${weight_pitch}u + at] = packed(low, high);
    }
    #end
    return sum.x + sum.y + sum.z + sum.w;
}

fn packed(low: vec4f, high: vec4f) -> vec4u {
    return vec4u(pack2x16float(low.xy), pack2x16float(low.zw), pack2x16float(high.xy), pack2x16float(high.zw));
}

@compute @workgroup_size(${threads})
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) index: u32,
    @builtin(subgroup_id) subgroup: u32,
) {
    // The remainders show the compiler the ranges. A device that forms smaller subgroups than it
    // may has several of them do the same task.
    let thread = index % ${threads}u;
    let own = subgroup % ${tasks}u;
    task = thread % ${t.queries}u / ${t.each}u;
    row = thread % ${t.each}u;
    part = thread / ${t.queries}u;
    let head = group.y;
    let first_query = first_query_of(group.x, ${t.queries}u);
    let query = first_query + thread % ${t.queries}u;
    // The buffer is padded, so that the last tile may reach past the last head.
    let first_cell = (head * n + first_query + own * ${t.each}u) * ${width}u;
    #for i in range(lefts)
    #for k in range(head_size // shape.k)
    let query${i}_${k} = subgroupMatrixLoad<Left, row_major>(&queries, first_cell + ${i * shape.m * width + k * shape.k // 8}u, ${width}u);
    #end
    ${" ".join("var out%d_%d = Sums();" % (i, j) for j in range(outs))}
    #end
    var peak = LOWEST;
    var sum = 0.0;

    let end = end_of_keys(first_query, ${t.queries}u);
    fetch_keys(thread, head, 0u);
    for (var first = 0u; first < end; first += ${keys}u) {
        stash(thread);
        workgroupBarrier();
        fetch_values(thread, head, first);
        #for i in range(lefts)
        ${" ".join("var score%d_%d = Sums();" % (i, j) for j in range(keys // shape.n))}
        #end
        #for k in range(head_size // shape.k)
        #for j in range(keys // shape.n)
        let key${j}_${k} = subgroupMatrixLoad<Right, col_major>(&tile, ${j * shape.n * tile_pitch + k * shape.k // 8}u, ${tile_pitch}u);
        #for i in range(lefts)
        score${i}_${j} = subgroupMatrixMultiplyAccumulate(query${i}_${k}, key${j}_${k}, score${i}_${j});
        #end
        #end
        #end
        #for i in range(lefts)
        #for j in range(keys // shape.n)
        subgroupMatrixStore<row_major>(&scores[own], ${i * shape.m * score_pitch + j * shape.n // 4}u, score${i}_${j}, ${score_pitch}u);
        #end
        #end
        workgroupBarrier();

        stash(thread);
        let seen = max(end_of_keys(query, 1u), first) - first;
        var added = 2.0 * MOST_WEIGHT;
        if first > 0u && first + ${keys}u <= end_of_keys(first_query, 1u) {
            added = weigh(peak, seen, false);
        }
        // A sum that has overflowed may be anything, so the test is for the sums that are fine.
        if !(added <= MOST_WEIGHT) {
            atomicStore(&outgrown_at, first + 1u);
        }
        if workgroupUniformLoad(&outgrown_at) == first + 1u {
            // The first tile, a tile with a mask, or a rare high score: find the true peak.
            var highest = vec4f(peak);
            for (var at = 0u; at < ${keys // 4}u; at++) {
                highest = max(highest, scores_at(at, seen, true));
            }
            let new_peak = max(max(highest.x, highest.y), max(highest.z, highest.w));
            let shrink = weight(peak, new_peak);
            peak = new_peak;
            sum *= shrink;
            added = weigh(peak, seen, true);
            #for start in range(0, outs, chunk // shape.n)
            #let places = [("out%d_%d" % (i, start + j), i * shape.m * score_pitch + j * shape.n // 4) for i in range(lefts) for j in range(chunk // shape.n)]
            workgroupBarrier();
            #for name, offset in places
            subgroupMatrixStore<row_major>(&scores[own], ${offset}u, ${name}, ${score_pitch}u);
            #end
            workgroupBarrier();
            for (var at = part; at < ${chunk // 4}u; at += ${per_row}u) {
                scores[task][row * ${score_pitch}u + at] *= shrink;
            }
            workgroupBarrier();
            #for name, offset in places
            ${name} = subgroupMatrixLoad<Sums, row_major>(&scores[own], ${offset}u, ${score_pitch}u);
            #end
            #end
        }
        sum += added;

        if first + ${keys}u < end {
            fetch_keys(thread, head, first + ${keys}u);
        }
        #for k in range(keys // shape.k)
        #for i in range(lefts)
        let weight${i}_${k} = subgroupMatrixLoad<Left, row_major>(&weights[own], ${i * shape.m * weight_pitch + k * shape.k // 8}u, ${weight_pitch}u);
        #end
        #for j in range(outs)
        let value${j}_${k} = subgroupMatrixLoad<Right, row_major>(&tile, ${k * shape.k * tile_pitch + j * shape.n // 8}u, ${tile_pitch}u);
        #for i in range(lefts)
        out${i}_${j} = subgroupMatrixMultiplyAccumulate(weight${i}_${k}, value${j}_${k}, out${i}_${j});
        #end
        #end
        #end
        workgroupBarrier();
    }

    shares[thread % ${t.queries}u][part] = sum;
    #for start in range(0, outs, chunk // shape.n)
    #for i in range(lefts)
    #for j in range(chunk // shape.n)
    subgroupMatrixStore<row_major>(&scores[own], ${i * shape.m * score_pitch + j * shape.n // 4}u, out${i}_${start + j}, ${score_pitch}u);
    #end
    #end
    workgroupBarrier();
    if query < n {
        let scale = 1.0 / (${" + ".join("shares[thread %% %du][%d]" % (t.queries, p) for p in range(per_row))});
        for (var at = part; at < ${chunk // 8}u; at += ${per_row}u) {
            let low = scores[task][row * ${score_pitch}u + 2u * at];
            let high = scores[task][row * ${score_pitch}u + 2u * at + 1u];
            output[row_start(head, query) + ${start * shape.n // 8}u + at] = packed(low * scale, high * scale);
        }
    }
    workgroupBarrier();
    #end
}
