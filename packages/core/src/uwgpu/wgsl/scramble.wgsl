// Well-mixed bits from an index: for each key, a permutation of all u32.
fn scramble(index: u32, key: u32) -> u32 {
    var x = (index * 0x9E3779B1u) ^ key;
    x = (x ^ (x >> 16u)) * 0x85EBCA6Bu;
    x = (x ^ (x >> 13u)) * 0xC2B2AE35u;
    return x ^ (x >> 16u);
}
