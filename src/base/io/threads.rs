//! The threads of a command that takes `-j`.

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::base::error::{Error, ErrorKind, Result};

/// More threads than this only cost memory.
const MOST_THREADS: usize = 256;

/// 0 gives one thread for each core.
pub fn thread_pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads.min(MOST_THREADS)).build();
    pool.map_err(|error| Error::new(ErrorKind::Io, format!("cannot start threads: {error}")))
}
