//! Runs futures, by polling them once in each period.
//!
//! I/O doesn't wake an enclave, so there is nothing to wait for but the next release. A future of
//! this crate asks to be polled again whenever it is pending, and so suits other executors too.
//!
//! ```no_run
//! use ringmaster::executor::{block_on, join, next_period};
//! use ringmaster::io::File;
//!
//! # fn steer() {}
//! let control = async {
//!     loop {
//!         steer(); // in every period, whatever Linux does
//!         next_period().await;
//!     }
//! };
//! let log = async { File::create("/tmp/log").await?.write_all(b"started\n").await };
//! block_on(join(control, log));
//! ```

use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::task::{Context, Poll, Waker};
use core::time::Duration;

use crate::{Error, Result, time};

/// Polls the future, and ends the job each time that it is pending.
pub fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        match poll_once(future.as_mut()) {
            Poll::Ready(output) => return output,
            Poll::Pending => time::wait_period(),
        }
    }
}

/// For a loop of your own. Don't poll a future again once it is ready.
pub fn poll_once<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Runs two futures until both have ended. The first goes first in each period.
pub async fn join<A: Future, B: Future>(first: A, second: B) -> (A::Output, B::Output) {
    fn advance<F: Future>(future: Pin<&mut F>, end: &mut Option<F::Output>, cx: &mut Context<'_>) {
        if end.is_none() {
            if let Poll::Ready(output) = future.poll(cx) {
                *end = Some(output);
            }
        }
    }

    let (mut first, mut second) = (pin!(first), pin!(second));
    let mut ends = (None, None);
    poll_fn(|cx| {
        advance(first.as_mut(), &mut ends.0, cx);
        advance(second.as_mut(), &mut ends.1, cx);
        match core::mem::take(&mut ends) {
            (Some(first), Some(second)) => return Poll::Ready((first, second)),
            unfinished => ends = unfinished,
        }
        Poll::Pending
    })
    .await
}

/// Drops the future, and fails with `ETIMEDOUT`, if a poll finds it pending after this long. Linux
/// may still carry out a request that it has.
pub async fn timeout<F: Future>(limit: Duration, future: F) -> Result<F::Output> {
    let (mut future, mut expiry) = (pin!(future), pin!(sleep(limit)));
    poll_fn(|cx| {
        let expired = expiry.as_mut().poll(cx);
        match future.as_mut().poll(cx) {
            Poll::Ready(output) => Poll::Ready(Ok(output)),
            Poll::Pending => expired.map(|()| Err(Error::ETIMEDOUT)),
        }
    })
    .await
}

/// Is ready at the first poll that comes at least this long after its own first.
pub async fn sleep(duration: Duration) {
    let end = time::now().saturating_add(duration);
    until(|| (time::now() >= end).then_some(())).await;
}

/// Is pending once, which under [`block_on`] lasts until the next period.
pub async fn next_period() {
    let mut has_waited = false;
    until(|| core::mem::replace(&mut has_waited, true).then_some(())).await;
}

/// Calls `attempt` at each poll, until it gives a value. Use it to await a device or a channel.
pub async fn until<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    poll_fn(|cx| {
        attempt().map(Poll::Ready).unwrap_or_else(|| {
            cx.waker().wake_by_ref();
            Poll::Pending
        })
    })
    .await
}
