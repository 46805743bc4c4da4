//! A loose blob that a work file equals is held as that file's content, which the point has anyway. So a commit adds
//! little to the store, and the blob itself is never read. It gets Git's form when the copy is written out.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use bstr::ByteSlice;
use gix_hash::ObjectId;
use gix_object::Kind;
use rayon::prelude::*;

use crate::disk::platform;
use crate::disk::platform::Flush;
use crate::disk::repository_copy::packs::loose_object;

/// A larger file is not tried, since it is read into memory and may be one that Git filters.
const MAX_BYTES: u64 = 16 << 20;
/// Follows the name of a plain blob, and is followed by the size that the blob has in Git.
const MARK: &str = ".plain-";
pub const MODE: u32 = 0o644;

pub fn name_of(loose_name: &[u8], loose_size: u64) -> Vec<u8> {
    [loose_name, format!("{MARK}{loose_size}").as_bytes()].concat()
}

/// The name and size that the blob has in Git, if this is the name of a plain one.
pub fn in_git(name: &[u8]) -> Option<(&[u8], u64)> {
    let (loose_name, size) = name.split_once_str(MARK)?;
    Some((loose_name, size.to_str().ok()?.parse().ok()?))
}

/// The file's bytes, if they are this blob.
pub fn read_if_blob(file: &Path, size: u64, id: &ObjectId) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(Some(size).filter(|&size| size <= MAX_BYTES)? as usize);
    platform::open_to_read(file).ok()?.take(size).read_to_end(&mut bytes).ok()?;
    (gix_object::compute_hash(id.kind(), Kind::Blob, &bytes).ok()? == *id).then_some(bytes)
}

/// Gives Git's form to each of these files that is a plain blob. Each is rewritten in place, and so keeps its owner.
pub fn make_loose(files: &[impl AsRef<Path> + Sync]) -> io::Result<()> {
    let flush = Flush::of(files.len());
    files.par_iter().map(AsRef::as_ref).try_for_each(|path| {
        let Some((name, _)) = path.file_name().and_then(|name| in_git(name.as_encoded_bytes())) else { return Ok(()) };
        let object = loose_object(Kind::Blob, &fs::read(path)?);
        let loose = path.with_file_name(name.to_path_lossy().as_os_str());
        fs::rename(path, &loose)?;
        let mut file = File::create(&loose)?;
        let mut permissions = file.metadata()?.permissions();
        permissions.set_readonly(true);
        file.write_all(&object).and_then(|()| file.set_permissions(permissions))?;
        flush.add(file)?;
        loose.parent().map_or(Ok(()), |folder| platform::Directory::open(folder)?.flush(&flush))
    })?;
    flush.finish()
}
