    // Moves `at` by a random permutation of 0 to count - 1 that reads no table: three Feistel
    // rounds on the enclosing power of two, repeated until they land in range.
    let low_bits = bits / 2u;
    let low_mask = (1u << low_bits) - 1u;
    let high_mask = (1u << (bits - low_bits)) - 1u;
    loop {
        var low = at & low_mask;
        var high = (at >> low_bits) ^ (scramble(low, ${keys[0]}) & high_mask);
        low ^= scramble(high, ${keys[1]}) & low_mask;
        high ^= scramble(low, ${keys[2]}) & high_mask;
        at = (high << low_bits) | low;
        if at < count {
            break;
        }
    }
