//! The description's `tasks`, and the locks that they share.
//!
//! ```no_run
//! use ringmaster::task::{self, Lock};
//!
//! static ANGLE: Lock<f32> = Lock::new("angle", 0.0);
//!
//! task::create("sense", 8192, || ANGLE.with(|angle| *angle += 0.1).unwrap())?;
//! task::start()?;
//! # Ok::<(), ringmaster::Error>(())
//! ```
//!
//! Tasks preempt each other, so they can't share what threads can't:
//!
//! ```compile_fail,E0277
//! let count = std::rc::Rc::new(0);
//! ringmaster::task::create("sense", 8192, move || drop(count.clone()));
//! ```

use alloc::boxed::Box;
use core::cell::UnsafeCell;
use core::ffi::c_void;
use core::sync::atomic::{AtomicBool, AtomicI32, Ordering};

use crate::{Error, Result, sys};

/// Has `job` called once in each of the task's periods, from [`start`] on. It fails with `ENOENT`
/// for a name that is no task's, `EBUSY` if it has been created, and `ENOMEM`.
pub fn create<F: FnMut() + Send + 'static>(name: &str, stack_size: usize, job: F) -> Result<()> {
    unsafe extern "C" fn run<F: FnMut()>(job: *mut c_void) {
        // SAFETY: this task alone has the closure, for good.
        unsafe { (*job.cast::<F>())() }
    }

    let name = sys::Name::new(name)?;
    let job = Box::into_raw(Box::new(job));
    // SAFETY: the name ends with a NUL, and `run` takes this type.
    let status = unsafe { sys::rm_task_create(name.as_ptr(), run::<F>, job.cast(), stack_size) };
    if status < 0 {
        // SAFETY: no task has taken it.
        drop(unsafe { Box::from_raw(job) });
    }
    sys::checked(status).map(drop)
}

/// Releases all tasks. It fails with `ENOENT` until each has been created.
pub fn start() -> Result<()> {
    sys::checked(sys::rm_tasks_start()).map(drop)
}

/// Data under one of the tasks' `locks`. The lock has a priority ceiling, so it never blocks.
pub struct Lock<T> {
    name: &'static str,
    handle: AtomicI32,
    /// The secure OS tells only tasks apart, and this also keeps out a pthread.
    is_held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: `is_held` lets one caller at a time reach the value.
unsafe impl<T: Send> Sync for Lock<T> {}

impl<T> Lock<T> {
    /// The name is looked up at the first use.
    pub const fn new(name: &'static str, value: T) -> Self {
        Self {
            name,
            handle: AtomicI32::new(-1),
            is_held: AtomicBool::new(false),
            value: UnsafeCell::new(value),
        }
    }

    /// Runs `section` while it holds the lock.
    ///
    /// It fails first with `ENOENT` if no task lists the lock, `EPERM` if this one doesn't,
    /// `EDEADLK` inside another section, and `EBUSY` if the holder has exceeded its declared time.
    /// It fails afterwards with `ETIMEDOUT` if `section` has done so.
    pub fn with<R>(&self, section: impl FnOnce(&mut T) -> R) -> Result<R> {
        let mut handle = self.handle.load(Ordering::Relaxed);
        if handle < 0 {
            // SAFETY: the name ends with a NUL.
            handle = sys::handle(self.name, |name| unsafe { sys::rm_lock_open(name) })?;
            self.handle.store(handle, Ordering::Relaxed);
        }
        sys::checked(sys::rm_lock(handle))?;
        let result = if self.is_held.swap(true, Ordering::Acquire) {
            Err(Error::EBUSY)
        } else {
            // SAFETY: this caller has set `is_held`.
            let result = section(unsafe { &mut *self.value.get() });
            self.is_held.store(false, Ordering::Release);
            Ok(result)
        };
        sys::checked(sys::rm_unlock(handle)).and(result)
    }
}
