    // The row, and this thread's place among those on it.
    #if team == workgroup
    let row = id.y * grid.x + id.x;
    let thread = index;
    if row >= row_count() {
        return;
    }
    join_workgroup(thread);
    #else
    // A team past the last row must meet the barriers too. It repeats that row, and stores nothing.
    let row = (id.y * grid.x + id.x) * ${workgroup // team}u + index / THREADS;
    let thread = index % THREADS;
    team_start = index - thread;
    #end
