#let t = tiling
#let lanes = 8 if scalar == "f16" else 4
#let down = t.queries // t.each
#let threads, keys = t.across * down, t.across * lanes
#let width = head_size // lanes
#let outs, own_keys = width // t.across, lanes
#let loads = -(-keys * width // threads)
#let rows, fields = range(t.each), "xyzw"
#if scalar == "f16"
enable f16;

// Hardware multiplies f16 in pairs, so a pair is the unit of every product here.
alias Unit = vec2h;
alias Wide = vec2f;
fn unit(word: u32) -> Unit { return Unit(unpack2x16float(word)); }
fn word(value: Wide) -> u32 { return pack2x16float(value); }
fn total(value: Unit) -> f32 { return f32(value.x) + f32(value.y); }
#let lane = lambda block, j: "%s.%s.%s" % (block, fields[j // 2], "xx" if j % 2 == 0 else "yy")
#let gather = lambda name: ", ".join("Unit(Wide(%s%d, %s%d))" % (name, 2 * k, name, 2 * k + 1) for k in range(4))
#else
alias Unit = f32;
alias Wide = f32;
fn unit(word: u32) -> Unit { return bitcast<f32>(word); }
fn word(value: Wide) -> u32 { return bitcast<u32>(value); }
fn total(value: Unit) -> f32 { return value; }
#let lane = lambda block, j: "%s.%s" % (block, fields[j])
#let gather = lambda name: ", ".join("%s%d" % (name, k) for k in range(4))
#end

// Sixteen bytes of a row.
struct Block { x: Unit, y: Unit, z: Unit, w: Unit }
#include attention_common.wgsl

// A workgroup takes a tile of queries through all their keys. A thread has a few queries; of a
// tile of keys it scores every few, and of the output it makes every few blocks.
// An odd pitch keeps rows off one memory bank.
var<workgroup> query_tile: array<array<array<Block, ${width + 1}>, ${down}>, ${t.each}>;
var<workgroup> tile: array<array<array<Block, ${width + 1}>, ${t.across}>, ${own_keys}>; // Keys, then values.
var<workgroup> weights: array<array<array<Block, ${t.across + 1}>, ${down}>, ${t.each}>;
var<workgroup> shares: array<array<array<f32, ${t.across}>, ${down}>, ${t.each}>;

fn block(words: vec4u) -> Block {
    return Block(unit(words.x), unit(words.y), unit(words.z), unit(words.w));
}

fn stash(thread: u32) {
    #for load in range(loads)
    {
        let key = (thread + ${load * threads}u) / ${width}u % ${keys}u;
        tile[key / ${t.across}u][key % ${t.across}u][(thread + ${load * threads}u) % ${width}u] = block(next[${load}]);
    }
    #end
}

@compute @workgroup_size(${threads})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let thread = index % ${threads}u; // This shows the compiler the range.
    let own = vec2u(thread % ${t.across}u, thread / ${t.across}u);
    let head = group.y;
    let first_query = first_query_of(group.x, ${t.queries}u);
    for (var at = thread; at < ${t.queries * width}u; at += ${threads}u) {
        let row = at / ${width}u;
        query_tile[row / ${down}u][row % ${down}u][at % ${width}u] = block(queries[row_start(head, first_query + row) + at % ${width}u]);
    }
    #for i in rows
    var peak${i} = LOWEST;
    var sum${i} = 0.0;
    var out${i}: array<Wide, ${4 * outs}>;
    #end

    let end = end_of_keys(first_query, ${t.queries}u);
    fetch_keys(thread, head, 0u);
    for (var first = 0u; first < end; first += ${keys}u) {
        stash(thread);
        workgroupBarrier();
        fetch_values(thread, head, first);
        #for i in rows
        ${" ".join("var dot%d_%d = Unit();" % (i, j) for j in range(own_keys))}
        #end
        for (var step = 0u; step < ${width // t.unroll}u; step++) {
            #for u in range(t.unroll)
            {
                let at = step * ${t.unroll}u + ${u}u;
                #for i in rows
                let query${i} = query_tile[${i}][own.y][at];
                #end
                #for j in range(own_keys)
                let key${j} = tile[${j}][own.x][at];
                #for f in fields
                ${" ".join("dot%d_%d = fma(query%d.%s, key%d.%s, dot%d_%d);" % (i, j, i, f, j, f, i, j) for i in rows)}
                #end
                #end
            }
            #end
        }
        #for i in rows
        ${" ".join("var score%d_%d = total(dot%d_%d);" % (i, j, i, j) for j in range(own_keys))}
        #end
        if first + ${keys}u > end_of_keys(first_query, 1u) {
            #for i in rows
            let seen${i} = end_of_keys(first_query + ${i * down}u + own.y, 1u);
            #for j in range(own_keys)
            score${i}_${j} = select(LOWEST, score${i}_${j}, first + ${j * t.across}u + own.x < seen${i});
            #end
            #end
        }
        #for i in rows
        var highest${i} = peak${i};
        ${" ".join("highest%d = max(highest%d, score%d_%d);" % (i, i, i, j) for j in range(own_keys))}
        shares[${i}][own.y][own.x] = highest${i};
        #end
        workgroupBarrier();

        // The online softmax: what was summed under the old peak shrinks as the peak rises.
        stash(thread);
        #for i in rows
        ${" ".join("highest%d = max(highest%d, shares[%d][own.y][%d]);" % (i, i, i, x) for x in range(t.across))}
        let shrink${i} = weight(peak${i}, highest${i});
        peak${i} = highest${i};
        ${" ".join("let weight%d_%d = weight(score%d_%d, peak%d);" % (i, j, i, j, i) for j in range(own_keys))}
        sum${i} = sum${i} * shrink${i} + (${" + ".join("weight%d_%d" % (i, j) for j in range(own_keys))});
        weights[${i}][own.y][own.x] = Block(${gather("weight%d_" % i)});
        #end
        workgroupBarrier();

        if first + ${keys}u < end {
            fetch_keys(thread, head, first + ${keys}u);
        }
        // A tile's sums are short enough for f16. They join the running ones in f32.
        #for i in rows
        ${" ".join("var part%d_%d = Unit();" % (i, k) for k in range(4 * outs))}
        #end
        for (var x = 0u; x < ${t.across}u; x++) {
            #for i in rows
            let weights${i} = weights[${i}][own.y][x];
            #end
            #for j in range(lanes)
            #for o in range(outs)
            let value${j}_${o} = tile[${j}][x][${o * t.across}u + own.x];
            #for i in rows
            ${" ".join("part%d_%d = fma(%s, value%d_%d.%s, part%d_%d);" % (i, 4 * o + k, lane("weights%d" % i, j), j, o, fields[k], i, 4 * o + k) for k in range(4))}
            #end
            #end
            #end
        }
        #for i in rows
        #for k in range(4 * outs)
        out${i}[${k}] = fma(out${i}[${k}], Wide(shrink${i}), Wide(part${i}_${k}));
        #end
        #end
        workgroupBarrier();
    }

    #for i in rows
    shares[${i}][own.y][own.x] = sum${i};
    #end
    workgroupBarrier();
    #for i in rows
    if first_query + ${i * down}u + own.y < n {
        let scale = 1.0 / (${" + ".join("shares[%d][own.y][%d]" % (i, x) for x in range(t.across))});
        let start = row_start(head, first_query + ${i * down}u + own.y) + own.x;
        #for o in range(outs)
        output[start + ${o * t.across}u] = vec4u(${", ".join("word(out%d[%d] * scale)" % (i, 4 * o + k) for k in range(4))});
        #end
    }
    #end
}
