//! Waiting for many requests at once.

use std::cell::RefCell;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, join_all};

/// Their results, in order. Unlike `join_all`, it is not compiled again for each kind of future.
pub async fn all<T>(futures: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    let (results, mut tasks) = (RefCell::new(Vec::new()), Vec::<LocalBoxFuture<()>>::new());
    for (index, future) in futures.into_iter().enumerate() {
        let results = &results;
        results.borrow_mut().push(None);
        tasks.push(future.map(move |result| results.borrow_mut()[index] = Some(result)).boxed_local());
    }
    join_all(tasks).await;
    results.take().into_iter().flatten().collect()
}

/// The same, or the first one's error. None is cut short, so that no write is left half made.
pub async fn try_all<T, E>(futures: impl IntoIterator<Item = impl Future<Output = Result<T, E>>>) -> Result<Vec<T>, E> {
    all(futures).await.into_iter().collect()
}
