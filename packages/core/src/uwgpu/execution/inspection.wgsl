// Looks at every word of a resource, and leaves one word of findings for each tile of them:
// a digest of the tile, or the place of a word that is still what it was before the iteration.
struct Pass {
    parameters: vec4u,  // Of the generator that made the earlier contents,
    key: u32,           // and its key.
    first: u32,         // This dispatch looks at the resource's words from `first` up to `end`.
    end: u32,
    origin: u32,        // The word of the resource that `words` starts with.
    row_bytes: u32,     // Rows of this size lie `pitch` bytes apart. That is 0 if there are no gaps.
    pitch: u32,
    last: u32,          // The resource's last word, and the bits of it that hold data.
    last_mask: u32,
    slot: u32,          // Where in `findings` the resource's first tile is.
    salt: u32,          // Decides between equal suspects.
    period: u32,        // The words after which `masks` repeats.
    halves: u32,        // Whether half a word can be stored on its own.
}

@group(0) @binding(0) var<uniform> given: Pass;
@group(0) @binding(1) var<storage, read> words: array<u32>;
@group(0) @binding(2) var<storage, read_write> findings: array<atomic<u32>>;
// The bits of a struct that are not padding.
@group(0) @binding(3) var<storage, read> masks: array<u32>;

#include ../wgsl/scramble.wgsl

fn mask(i: u32) -> u32 {
    var bits = select(0xFFFFFFFFu, given.last_mask, i == given.last);
    #if irregular
    bits &= masks[i % given.period];
    #end
    return bits;
}

fn current(i: u32) -> u32 {
    var at = i - given.origin;
    #if bytewise
    var word = 0u;
    #for lane in range(4)
    {
        let byte = 4u * at + ${lane}u;
        let place = byte / given.row_bytes * given.pitch + byte % given.row_bytes;
        let holder = words[min(place / 4u, arrayLength(&words) - 1u)];
        word |= extractBits(holder, 8u * (place % 4u), 8u) << ${8 * lane}u;
    }
    #end
    return word;
    #else
    #if irregular
    if given.pitch != 0u {
        let row_words = given.row_bytes / 4u;
        at = at / row_words * (given.pitch / 4u) + at % row_words;
    }
    #end
    return words[at];
    #end
}

#if earlier
// Earlier contents that no generator can make again, from the word `first` on.
@group(0) @binding(4) var<storage, read> uploaded: array<u32>;

fn earlier(i: u32, key: u32, p: vec4u) -> u32 {
    ${earlier}
}

fn unchanged(i: u32) -> bool {
    let changes = current(i) ^ earlier(i, given.key, given.parameters);
    let bits = mask(i);
    let low = bits & select(0xFFFFFFFFu, 0xFFFFu, given.halves != 0u);
    let high = bits & ~low;
    return (low != 0u && (changes & low) == 0u) || (high != 0u && (changes & high) == 0u);
}

// A lone word may be unchanged by chance, so the start of a run of them is the better suspect.
fn finding(i: u32) -> u32 {
    if !unchanged(i) {
        return 0u;
    }
    var run = 1u;
    while run < 8u && i + run < given.end && unchanged(i + run) {
        run++;
    }
    return run * ${tile}u + (i ^ given.salt) % ${tile}u;
}
#end

@compute @workgroup_size(${threads})
fn inspect(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let tile = given.first / ${tile}u + group.y * groups.x + group.x;
    let end = min((tile + 1u) * ${tile}u, given.end);
    var found = 0u;
    var i = tile * ${tile}u + thread;
    #if earlier
    for (; i < end; i += ${threads}u) {
        if i >= given.first {
            found = max(found, finding(i));
        }
    }
    if found != 0u {
        atomicMax(&findings[given.slot + tile], found);
    }
    #else
    // For each place, `scramble` is a permutation of the words, so one changed word always shows.
    while i < end {
        #for _ in range(4)
        if i >= given.first && i < end {
            found += scramble(i, current(i) & mask(i));
        }
        i += ${threads}u;
        #end
    }
    if found != 0u {
        atomicAdd(&findings[given.slot + tile], found);
    }
    #end
}
