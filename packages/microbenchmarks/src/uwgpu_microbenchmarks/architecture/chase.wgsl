// The threads walk the same ring side by side, which costs one request a hop. They keep separate
// cursors because a compiler sends an address that it knows to be uniform past the first cache.
struct Log { start: u32, checksum: u32 }

@group(0) @binding(0) var<storage, read> links: array<u32>;
@group(0) @binding(1) var<storage, read_write> cursors: array<u32>;
@group(0) @binding(2) var<storage, read_write> logs: array<Log>;
@group(0) @binding(3) var<uniform> trips: u32;

@compute @workgroup_size(${workgroup})
fn main(@builtin(local_invocation_index) thread: u32) {
    let start = cursors[thread];
    var at = start;
    // Depends on the number of hops and on their order. No load waits for it.
    var checksum = 1u;
    for (var trip = 0u; trip < trips; trip++) {
        #for _ in range(hops)
        at = links[at]; checksum = 3u * checksum + at;
        #end
    }
    cursors[thread] = at;
    logs[thread] = Log(start, checksum);
}
