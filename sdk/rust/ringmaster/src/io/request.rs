//! libringmaster's promises, as futures.

use core::ffi::c_int;

use crate::executor::until;
use crate::{Error, Result, sys};

/// Dropping it makes the library forget every private address that its request has.
pub struct Promise(pub c_int);

impl Promise {
    pub async fn result(mut self) -> Result<usize> {
        let poll = || {
            let mut result = 0;
            // SAFETY: the promise is ours.
            unsafe { sys::rm_promise_poll(self.0, &mut result) }.then_some(result)
        };
        let result = until(poll).await;
        self.0 = 0;
        sys::checked(result)
    }
}

impl Drop for Promise {
    fn drop(&mut self) {
        // SAFETY: the promise is ours, or is 0, which the library ignores.
        unsafe { sys::rm_promise_drop(self.0) }
    }
}

/// Makes one request.
///
/// Whatever `prepare` points to must be a local variable of the `async fn` that awaits this, or a
/// buffer that it owns. A borrow would end if the future were forgotten, while the request went on.
/// A pinned future's own memory can't be used again until it is dropped.
pub async fn request(mut prepare: impl FnMut(sys::Entry)) -> Result<usize> {
    let submit = || {
        let entry = free_entry()?;
        prepare(entry);
        // SAFETY: the entry is ours, and is prepared.
        Some(Promise(unsafe { sys::rm_promise_entry(entry) }))
    };
    until(submit).await.result().await
}

/// It first frees those that have closed a descriptor, which nothing awaits.
fn free_entry() -> Option<sys::Entry> {
    // SAFETY: it writes only the outcome.
    while unsafe { sys::rm_peek(&mut sys::Outcome::default()) } == 0 {}
    Some(sys::rm_get_entry()).filter(|entry| !entry.is_null())
}

/// One of a proxy's open files. Under a later proxy, its number would name another.
#[derive(Debug)]
pub struct Descriptor {
    fd: c_int,
    proxy: u64,
}

impl Descriptor {
    /// Makes a request whose result is a new descriptor.
    pub async fn open(prepare: impl FnMut(sys::Entry)) -> Result<Self> {
        if sys::rm_proxy_number() == 0 {
            // SAFETY: it points to nothing. It ends once a proxy has attached, or none ever can.
            request(|entry| unsafe { sys::rm_prep_nop(entry) }).await?;
        }
        let proxy = sys::rm_proxy_number();
        let fd = request(prepare).await? as c_int;
        Ok(Self { fd, proxy })
    }

    /// As [`request`], for a request that names this file.
    pub async fn request(&self, mut prepare: impl FnMut(sys::Entry, c_int)) -> Result<usize> {
        let mut is_lost = false;
        let result = request(|entry| {
            is_lost = self.is_lost();
            if !is_lost {
                prepare(entry, self.fd);
            }
        });
        let result = result.await;
        if is_lost { Err(Error::ECONNRESET) } else { result }
    }

    /// As [`Self::request`], for one whose result is a new descriptor.
    pub async fn derive(&self, prepare: impl FnMut(sys::Entry, c_int)) -> Result<Self> {
        let fd = self.request(prepare).await? as c_int;
        Ok(Self { fd, proxy: self.proxy })
    }

    fn is_lost(&self) -> bool {
        self.proxy != sys::rm_proxy_number()
    }
}

impl Drop for Descriptor {
    /// If Linux is holding on to every entry, the file stays open.
    fn drop(&mut self) {
        if let Some(entry) = free_entry() {
            if !self.is_lost() {
                // SAFETY: the entry is ours, and it points to nothing.
                unsafe { sys::rm_prep_close(entry, self.fd) };
            }
            sys::rm_submit();
        }
    }
}
