// A counting sort of points into buckets, which serves the SPH neighbour grid and the depth order of sprites.
//
// A kernel first calls `count_in_bucket` for each point. The three kernels here then make the prefix sum of the counts, in chunks of
// 64 buckets and blocks of 64 chunks. After that, `sorted_index` gives each point's place in the order.
//
// `sort_memory` holds these arrays one after another: the buckets' counts; the buckets' starts, followed by the total; the chunks'
// sums; the blocks' sums; and each point's rank within its bucket.

// The sorted index of the first point of a bucket. The bucket after the last gives the number of points that were sorted.
fn bucket_start(bucket: u32) -> u32 {
    return atomicLoad(&sort_memory[scene.bucket_count + bucket]);
}

// The index in `sort_memory` of the first chunk's sum.
fn chunk_sums_offset() -> u32 {
    return 2u * scene.bucket_count + 1u;
}

// The index in `sort_memory` of the first block's sum.
fn block_sums_offset() -> u32 {
    return chunk_sums_offset() + scene.bucket_count / 64u;
}

// The index in `sort_memory` of a point's rank within its bucket.
fn rank_offset(point: u32) -> u32 {
    return block_sums_offset() + scene.bucket_count / 4096u + point;
}

// Counts a point in a bucket, and records its rank there.
fn count_in_bucket(point: u32, bucket: u32) {
    atomicStore(&sort_memory[rank_offset(point)], atomicAdd(&sort_memory[bucket], 1u));
}

// A point's index in the sorted order. `bucket` must be the bucket in which the point was counted.
fn sorted_index(point: u32, bucket: u32) -> u32 {
    return bucket_start(bucket) + atomicLoad(&sort_memory[rank_offset(point)]);
}

// The sum of `count` consecutive words of `sort_memory`.
fn sum_words(first: u32, count: u32) -> u32 {
    var sum = 0u;
    for (var index = first; index < first + count; index++) {
        sum += atomicLoad(&sort_memory[index]);
    }
    return sum;
}

// Adds up the counts of each chunk of 64 buckets.
@compute @workgroup_size(64)
fn sum_chunks(thread: Thread) {
    atomicStore(&sort_memory[chunk_sums_offset() + thread.id.x], sum_words(64u * thread.id.x, 64u));
}

// Adds up the sums of each block of 64 chunks.
@compute @workgroup_size(64)
fn sum_blocks(thread: Thread) {
    if thread.id.x < scene.bucket_count / 4096u {
        atomicStore(&sort_memory[block_sums_offset() + thread.id.x], sum_words(chunk_sums_offset() + 64u * thread.id.x, 64u));
    }
}

// Writes the start of each bucket, and clears the counts for the next sort. Each thread takes one chunk.
@compute @workgroup_size(64)
fn find_bucket_starts(thread: Thread) {
    let chunk = thread.id.x;
    var start = sum_words(block_sums_offset(), chunk / 64u) + sum_words(chunk_sums_offset() + chunk - chunk % 64u, chunk % 64u);
    for (var bucket = 64u * chunk; bucket < 64u * chunk + 64u; bucket++) {
        start += atomicExchange(&sort_memory[bucket], 0u);
        atomicStore(&sort_memory[scene.bucket_count + bucket + 1u], start);
    }
}
