// Fills a buffer with generated words.
struct Fill {
    parameters: vec4u,
    key: u32,
    words: u32,      // How many the buffer gets.
    first_word: u32, // The data starts at this word of the generator,
    first_byte: u32, // and at this byte of that word.
    row_bytes: u32,  // After each row of so many bytes, the buffer has a gap up to `pitch`.
    pitch: u32,
}

@group(0) @binding(0) var<uniform> fill: Fill;
@group(0) @binding(1) var<storage, read_write> words: array<u32>;

#include ../wgsl/scramble.wgsl

fn word(i: u32, key: u32, p: vec4u) -> u32 {
    ${body}
}

// The buffer's word `i`.
fn contents(i: u32) -> u32 {
    #if has_gaps
    let column = 4u * i % fill.pitch;
    if column >= fill.row_bytes {
        return 0u;
    }
    let byte = fill.first_byte + 4u * i / fill.pitch * fill.row_bytes + column;
    let low = word(fill.first_word + byte / 4u, fill.key, fill.parameters);
    let shift = 8u * (byte % 4u);
    if shift == 0u {
        return low;
    }
    let high = word(fill.first_word + byte / 4u + 1u, fill.key, fill.parameters);
    return (low >> shift) | (high << (32u - shift));
    #else
    return word(i, fill.key, fill.parameters);
    #end
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    var i = (group.y * groups.x + group.x) * ${256 * per_thread}u + thread;
    #for _ in range(per_thread)
    if i < fill.words { words[i] = contents(i); }
    i += 256u;
    #end
}
