// A counting sort into buckets, for the neighbour grid and for the depths of sprites.
//
// `cells` holds each bucket's count, each one's start and one more, two levels of sums over 64, and each point's rank in its bucket.

fn buckets() -> u32 {
    return u32(scene.buckets);
}

fn start_of(bucket: u32) -> u32 {
    return atomicLoad(&cells[buckets() + bucket]);
}

fn chunks_at() -> u32 {
    return 2u * buckets() + 1u;
}

fn blocks_at() -> u32 {
    return chunks_at() + buckets() / 64u;
}

fn rank_at(point: u32) -> u32 {
    return blocks_at() + buckets() / 4096u + point;
}

fn enrol(point: u32, bucket: u32) {
    atomicStore(&cells[rank_at(point)], atomicAdd(&cells[bucket], 1u));
}

fn place_in_order(point: u32, bucket: u32) -> u32 {
    return start_of(bucket) + atomicLoad(&cells[rank_at(point)]);
}

fn sum_of(first: u32, count: u32) -> u32 {
    var sum = 0u;
    for (var index = first; index < first + count; index++) {
        sum += atomicLoad(&cells[index]);
    }
    return sum;
}

@compute @workgroup_size(64)
fn sum_chunks(thread: Thread) {
    atomicStore(&cells[chunks_at() + thread.id.x], sum_of(64u * thread.id.x, 64u));
}

@compute @workgroup_size(64)
fn sum_blocks(thread: Thread) {
    if thread.id.x < buckets() / 4096u {
        atomicStore(&cells[blocks_at() + thread.id.x], sum_of(chunks_at() + 64u * thread.id.x, 64u));
    }
}

// This also clears the counts for the next sort.
@compute @workgroup_size(64)
fn find_starts(thread: Thread) {
    let chunk = thread.id.x;
    var start = sum_of(blocks_at(), chunk / 64u) + sum_of(chunks_at() + chunk - chunk % 64u, chunk % 64u);
    for (var bucket = 64u * chunk; bucket < 64u * chunk + 64u; bucket++) {
        start += atomicExchange(&cells[bucket], 0u);
        atomicStore(&cells[buckets() + bucket + 1u], start);
    }
}
