//! Parallel loops. The work is always divided in the same way, so the results never depend on the number of threads.

/// Runs two closures, in parallel if the caller is already in a rayon thread pool. The library starts no threads
/// itself.
#[inline]
pub fn join(first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    #[cfg(feature = "threads")]
    if rayon::current_thread_index().is_some() {
        rayon::join(first, second);
        return;
    }
    first();
    second();
}

/// A parallel for-each: calls `visit` with each item and its index.
pub fn each<T: Send>(items: &mut [T], visit: &(dyn Fn(usize, &mut T) + Sync)) {
    fn from<T: Send>(first: usize, items: &mut [T], visit: &(dyn Fn(usize, &mut T) + Sync)) {
        match items {
            [] => {}
            [item] => visit(first, item),
            _ => {
                let half = items.len() / 2;
                let (left, right) = items.split_at_mut(half);
                join(|| from(first, left, visit), || from(first + half, right, visit));
            }
        }
    }
    from(0, items, visit);
}

/// Calls `visit` with each chunk of the items and the index of its first item, perhaps on several threads.
pub fn each_chunk<T: Send>(items: &mut [T], visit: &(dyn Fn(usize, &mut [T]) + Sync)) {
    const MAX_CHUNKS: usize = 16;
    const MIN_CHUNK_LENGTH: usize = 512;
    let length = items.len().div_ceil(MAX_CHUNKS).max(MIN_CHUNK_LENGTH);
    let mut chunks = items.chunks_mut(length);
    let mut jobs: [_; MAX_CHUNKS] = std::array::from_fn(|_| chunks.next().unwrap_or_default());
    let used = jobs.iter().filter(|chunk| !chunk.is_empty()).count();
    each(&mut jobs[..used], &|index, chunk| visit(index * length, chunk));
}
