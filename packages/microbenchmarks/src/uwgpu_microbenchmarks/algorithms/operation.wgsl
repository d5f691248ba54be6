// How two values combine, and the value that changes no other.
#let lowest, highest = ("-0x1.fffffep127f", "0x1.fffffep127f") if scalar == "f32" else ("0u", "0xFFFFFFFFu")
#let combined = "a + b" if operation == "sum" else operation + "(a, b)"
alias T = ${scalar};
const IDENTITY = ${dict(sum="T()", min=highest, max=lowest)[operation]};

fn combine(a: T, b: T) -> T {
    return ${combined};
}

fn combine_lanes(a: vec4<T>, b: vec4<T>) -> vec4<T> {
    return ${combined};
}

// Each lane, combined with those before it.
fn running(v: vec4<T>) -> vec4<T> {
    let y = combine(v.x, v.y);
    let z = combine(y, v.z);
    return vec4(v.x, y, z, combine(z, v.w));
}
