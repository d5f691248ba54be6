#let half = side // 2
#let reach = -(-half // lanes)
#let pixel = lambda at: "cell%d" % (at // lanes + reach) + ("." + "xyzw"[at % 4]) * (lanes > 1)
alias Cell = ${"vec4f" if lanes > 1 else "f32"};

@group(0) @binding(0) var<storage, read> image: array<Cell>;
@group(0) @binding(1) var<uniform> weights: array<vec4f, ${-(-side * side // 4)}>;
@group(0) @binding(2) var<storage, read_write> result: array<Cell>;
@group(0) @binding(3) var<uniform> n: u32;

// Zero outside the image. Left of it or above it, a position wraps around to beyond its size.
fn load(x: u32, y: u32) -> Cell {
    let width = n / ${lanes}u;
    return select(Cell(), image[min(y, n - 1u) * width + min(x, width - 1u)], x < width && y < n);
}

// One row of the image as a thread sees it: its cell, shifted by each column of the kernel.
fn shifts(x: u32, y: u32) -> array<Cell, ${side}> {
    #for k in range(2 * reach + 1)
    let cell${k} = load(x + ${k}u - ${reach}u, y);
    #end
    return array<Cell, ${side}>(
        #for i in range(side)
        Cell(${", ".join(pixel(lane + half - i) for lane in range(lanes))}),
        #end
    );
}

#for j in range(side)
fn weigh${j}(row: array<Cell, ${side}>) -> Cell {
    return ${" + ".join("weights[%d].%s * row[%d]" % ((j * side + i) // 4, "xyzw"[(j * side + i) % 4], i) for i in range(side))};
}
#end

// A thread makes several cells of a column, so that each row that it loads serves many.
@compute @workgroup_size(${workgroup[0]}, ${workgroup[1]})
fn main(@builtin(global_invocation_id) id: vec3u) {
    let width = n / ${lanes}u;
    let y = id.y * ${rows}u;
    if id.x >= width {
        return;
    }
    #for r in range(rows + side - 1)
    let row${r} = shifts(id.x, y + ${r}u - ${half}u);
    #end
    #for r in range(rows)
    let sum${r} = ${" + ".join("weigh%d(row%d)" % (j, r + side - 1 - j) for j in range(side))};
    #end
    #for r in range(rows)
    if y + ${r}u < n { result[(y + ${r}u) * width + id.x] = sum${r}; }
    #end
}
