// A block is 16 bytes: some columns of B or C, or the factors from four rows of A.
#if scalar == "f32"
alias Block = vec4f;

fn factors(rows: vec4f) -> Block { return rows; }
#if aligned
fn unpacked(words: vec4u) -> Block { return bitcast<Block>(words); }
fn packed(block: Block) -> vec4u { return bitcast<vec4u>(block); }
#else
fn block_of(lanes: array<f32, 4>) -> Block { return Block(lanes[0], lanes[1], lanes[2], lanes[3]); }
#end
#let lanes = ["x", "y", "z", "w"]
#let multiply_add = lambda a, b, sum: ["%s = fma(Block(%s), %s, %s);" % (sum, a, b, sum)]
#else
// Hardware multiplies f16 in pairs, and fastest when no operand has to be rearranged. So a block
// is four pairs, and each factor is stored twice.
struct Block { x: vec2h, y: vec2h, z: vec2h, w: vec2h }

fn factors(rows: vec4h) -> Block { return Block(rows.xx, rows.yy, rows.zz, rows.ww); }
#if aligned
fn unpacked(words: vec4u) -> Block {
    return Block(${", ".join("vec2h(unpack2x16float(words.%s))" % k for k in "xyzw")});
}
fn packed(block: Block) -> vec4u {
    return vec4u(${", ".join("pack2x16float(vec2f(block.%s))" % k for k in "xyzw")});
}
#else
fn block_of(lanes: array<f16, 8>) -> Block {
    return Block(${", ".join("vec2h(lanes[%d], lanes[%d])" % (k, k + 1) for k in (0, 2, 4, 6))});
}
#end
#let lanes = [pair + "." + half for pair in "xyzw" for half in "xy"]
#let multiply_add = lambda a, b, sum: ["%s.%s = fma(%s, %s.%s, %s.%s);" % (sum, k, a, b, k, sum, k) for k in "xyzw"]
#end
