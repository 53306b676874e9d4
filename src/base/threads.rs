//! Work that may run side by side. It is always divided the same way, so its bits never depend on the number of threads.

/// Runs both. Only a caller that is already in a pool of rayon's uses more threads, so a library starts none by itself.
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

/// Visits each item with its place in the list.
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

/// Visits runs of some items, each with the place of its first, and adds up what those give.
pub fn sum<T: Send>(items: &mut [T], visit: &(dyn Fn(usize, &mut [T]) -> f64 + Sync)) -> f64 {
    const RUNS: usize = 16;
    let length = items.len().div_ceil(RUNS).max(512);
    let mut chunks = items.chunks_mut(length);
    let mut runs: [_; RUNS] = std::array::from_fn(|_| (chunks.next().unwrap_or_default(), 0.0));
    let used = runs.iter().filter(|(run, _)| !run.is_empty()).count();
    each(&mut runs[..used], &|index, (run, sum)| *sum = visit(index * length, run));
    runs.iter().map(|(_, sum)| sum).sum()
}
