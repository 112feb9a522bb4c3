use core::ffi::c_int;
use core::ops::Deref;

use super::request::{Descriptor, request};
use super::{Buffer, Stream};
use crate::sys::{self, RM_AT_FDCWD};
use crate::{Error, Result};

/// A future holds a copy of each path, so this is less than Linux's limit.
type Path = sys::CText<256>;

/// An open file of Linux's. A path has at most 255 bytes.
#[derive(Debug)]
pub struct File(Stream);

impl File {
    /// Opens it for reading.
    pub async fn open(path: &str) -> Result<Self> {
        Self::with_flags(path, sys::RM_O_RDONLY).await
    }

    /// Opens it for writing, as an empty file.
    pub async fn create(path: &str) -> Result<Self> {
        Self::with_flags(path, sys::RM_O_WRONLY | sys::RM_O_CREAT | sys::RM_O_TRUNC).await
    }

    /// Opens it for writing at its end, and creates it if need be.
    pub async fn append(path: &str) -> Result<Self> {
        Self::with_flags(path, sys::RM_O_WRONLY | sys::RM_O_CREAT | sys::RM_O_APPEND).await
    }

    /// Opens it for reading and writing, and creates it if need be.
    pub async fn update(path: &str) -> Result<Self> {
        Self::with_flags(path, sys::RM_O_RDWR | sys::RM_O_CREAT).await
    }

    /// As [`Stream::read_buffer`], from this place in the file.
    pub async fn read_at(&self, offset: u64, buffer: Buffer) -> (Result<usize>, Buffer) {
        if i64::try_from(offset).is_err() {
            return (Err(Error::EINVAL), buffer);
        }
        self.read_from(offset, buffer).await
    }

    /// As [`Stream::write_buffer`], to this place in the file.
    pub async fn write_at(&self, offset: u64, buffer: Buffer) -> (Result<()>, Buffer) {
        if i64::try_from(offset).is_err() {
            return (Err(Error::EINVAL), buffer);
        }
        self.write_to(Some(offset), buffer).await
    }

    /// Waits until Linux says that the file is on its disk.
    pub async fn sync(&self) -> Result<()> {
        // SAFETY: it points to nothing.
        let prepare = |entry, fd| unsafe { sys::rm_prep_fsync(entry, fd, 0) };
        self.descriptor.request(prepare).await.map(drop)
    }

    async fn with_flags(path: &str, flags: c_int) -> Result<Self> {
        let path = Path::new(path)?;
        // SAFETY: the path is this future's own.
        let opening = Descriptor::open(|entry| unsafe {
            sys::rm_prep_openat(entry, RM_AT_FDCWD, path.as_ptr(), flags, 0o666);
        });
        let descriptor = opening.await?;
        Ok(Self(Stream { descriptor, is_socket: false }))
    }
}

impl Deref for File {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.0
    }
}

/// Makes one folder.
pub async fn create_dir(path: &str) -> Result<()> {
    let path = Path::new(path)?;
    // SAFETY: the path is this future's own.
    let prepare = |entry| unsafe { sys::rm_prep_mkdirat(entry, RM_AT_FDCWD, path.as_ptr(), 0o777) };
    request(prepare).await.map(drop)
}

/// Removes a name of a file.
pub async fn remove_file(path: &str) -> Result<()> {
    let path = Path::new(path)?;
    // SAFETY: the path is this future's own.
    let prepare = |entry| unsafe { sys::rm_prep_unlinkat(entry, RM_AT_FDCWD, path.as_ptr(), 0) };
    request(prepare).await.map(drop)
}

/// Renames a file, in place of any that has the new name.
pub async fn rename(old: &str, new: &str) -> Result<()> {
    let (old, new) = (Path::new(old)?, Path::new(new)?);
    // SAFETY: the paths are this future's own.
    let prepare = |entry| unsafe {
        sys::rm_prep_renameat(entry, RM_AT_FDCWD, old.as_ptr(), RM_AT_FDCWD, new.as_ptr(), 0);
    };
    request(prepare).await.map(drop)
}
