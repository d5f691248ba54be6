// What both kernels of a pass share. A pass sorts by one byte of the keys.
const THREADS = ${workgroup}u;
const TILE = ${held * workgroup}u; // keys
const DIGITS = 256u;

struct Pass { n: u32, tiles: u32, shift: u32 }
@group(0) @binding(0) var<uniform> this_pass: Pass;

fn digit(key: u32) -> u32 {
    #if floats
    // With the sign flipped, and the other bits too if it was set, floats order as integers do.
    let ordered = key ^ (bitcast<u32>(bitcast<i32>(key) >> 31u) | 0x80000000u);
    return (ordered >> this_pass.shift) % DIGITS;
    #else
    return (key >> this_pass.shift) % DIGITS;
    #end
}
