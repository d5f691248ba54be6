// The harness gives SALT a new value for each compilation. Every line below depends on it.
const SALT = 0u;

struct Report { salt: u32, value: u32 }

@group(0) @binding(0) var<storage, read_write> reports: array<Report>;

@compute @workgroup_size(${workgroup})
fn main(@builtin(local_invocation_index) thread: u32) {
    var x = thread;
    var y = SALT;
    #let new, old = "y", "x"
    #for constant in constants
    #let new, old = old, new
    ${new} += (${old} ^ ${"0x%08X" % constant}u) * ${old};
    #end
    reports[thread] = Report(SALT, ${new});
}
