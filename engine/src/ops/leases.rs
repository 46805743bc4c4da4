//! Keeps restores and running work apart, across workspaces and processes. A lease is a description beside a file that
//! its holder has locked, so it ends with its process and needs no clean-up.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::fresh::fresh_id;
use crate::model::path::{TreePath, path_to_bytes};
use crate::model::restore::Write;
use crate::model::session::Running;
use crate::store::files::{create_private_directory, open_private};

#[derive(Serialize, Deserialize)]
enum Purpose {
    Running(Running),
    Restoring { restore: String },
    Session { session: String, label: String, process: u32 },
}

#[derive(Serialize, Deserialize)]
struct Claim {
    purpose: Purpose,
    /// The claimed paths, which are absolute.
    paths: Vec<TreePath>,
}

impl Claim {
    fn overlaps(&self, path: &TreePath) -> bool {
        self.paths.iter().any(|own| nested(own, path) || nested(path, own))
    }
}

fn nested(outer: &TreePath, inner: &TreePath) -> bool {
    inner.under(Path::new("")).starts_with(outer.under(Path::new("")))
}

fn absolute(path: &Path) -> TreePath {
    TreePath::new(path_to_bytes(path))
}

/// A lease is held until it is dropped.
pub struct Lease {
    _locked: File,
}

pub(crate) struct Leases {
    pub directory: PathBuf,
    /// The workspace on whose behalf the leases are taken.
    root: PathBuf,
}

impl Leases {
    pub fn new(data_dir: &Path, root: &Path) -> Self {
        Self { directory: data_dir.join("leases"), root: root.to_owned() }
    }

    /// Shows `decide` the live claims, while no other can be added.
    fn with_claims<T>(&self, decide: impl FnOnce(Vec<Claim>) -> Result<T>) -> Result<T> {
        create_private_directory(&self.directory).at(&self.directory)?;
        let turn = self.directory.join("turn");
        let _turn = open_private(&turn).and_then(|file| file.lock().map(|()| file)).at(&turn)?;
        let mut claims = Vec::new();
        for entry in fs::read_dir(&self.directory).at(&self.directory)? {
            let lock = entry.at(&self.directory)?.path();
            if lock.extension().is_none_or(|extension| extension != "lock") {
                continue;
            }
            let description = lock.with_extension("json");
            let tried = File::open(&lock).at(&lock)?.try_lock_shared();
            if let Err(TryLockError::WouldBlock) = tried {
                let json = fs::read(&description).at(&description)?;
                claims.push(serde_json::from_slice(&json).map_err(Into::into).at(&description)?);
            } else {
                // A holder that was killed early left no description.
                let _ = fs::remove_file(&description);
                fs::remove_file(&lock).at(&lock)?;
            }
        }
        decide(claims)
    }

    /// Takes a lease, after waiting for every other claim for which `must_wait` is true.
    fn take(&self, claim: &Claim, control: &Control, must_wait: impl Fn(Claim) -> Result<bool>) -> Result<Lease> {
        control.retry(|| {
            self.with_claims(|others| {
                for other in others {
                    if must_wait(other)? {
                        return Ok(None);
                    }
                }
                let lock = self.directory.join(fresh_id()).with_extension("lock");
                let locked = open_private(&lock).and_then(|file| file.lock().map(|()| file)).at(&lock)?;
                let description = lock.with_extension("json");
                let file = open_private(&description).at(&description)?;
                serde_json::to_writer(file, claim).map_err(Into::into).at(&description)?;
                Ok(Some(Lease { _locked: locked }))
            })
        })
    }

    pub fn is_restoring(&self, id: &str) -> Result<bool> {
        let is_it = |claim: &Claim| matches!(&claim.purpose, Purpose::Restoring { restore } if restore == id);
        self.with_claims(|claims| Ok(claims.iter().any(is_it)))
    }

    /// Waits for any restore that overlaps the workspace, and then makes restores of paths in it refuse.
    pub fn lease_running(&self, running: Running, control: &Control) -> Result<Lease> {
        let running = Running { workspace: self.root.display().to_string(), ..running };
        self.lease_after_restores(Purpose::Running(running), control)
    }

    /// Leases a session. Only one process can hold it at a time.
    pub fn lease_session(&self, session: &str, label: &str, process: u32, control: &Control) -> Result<Lease> {
        let purpose = Purpose::Session { session: session.into(), label: label.into(), process };
        self.take(&Claim { purpose, paths: vec![] }, control, |other| match other.purpose {
            Purpose::Session { session: held, label, process: holder } if held == session && holder != process => {
                Err(Error::SessionHeld { session: held, process: holder, label })
            }
            _ => Ok(false),
        })
    }

    /// Waits for other restores. From then on no new work starts in the workspace.
    pub(crate) fn lease_restoring(&self, restore: &str, control: &Control) -> Result<Lease> {
        self.lease_after_restores(Purpose::Restoring { restore: restore.into() }, control)
    }

    /// Takes a second lease for a restore, on its workspace and on its paths outside. This does not wait, since two
    /// restores could then wait for each other.
    pub(crate) fn lease_writes(&self, restore: &str, writes: &[Write], control: &Control) -> Result<Lease> {
        let outside = writes.iter().map(|write| write.path.clone()).filter(TreePath::is_outside);
        let paths = outside.chain([absolute(&self.root)]).collect();
        let claim = Claim { purpose: Purpose::Restoring { restore: restore.into() }, paths };
        self.take(&claim, control, |_| Ok(false))
    }

    fn lease_after_restores(&self, purpose: Purpose, control: &Control) -> Result<Lease> {
        let root = absolute(&self.root);
        self.take(&Claim { purpose, paths: vec![root.clone()] }, control, |other| {
            Ok(matches!(other.purpose, Purpose::Restoring { .. }) && other.overlaps(&root))
        })
    }

    /// What runs, in any process, in a workspace that overlaps this one.
    pub fn running(&self) -> Result<Vec<Running>> {
        let root = absolute(&self.root);
        self.running_where(|claim| claim.overlaps(&root))
    }

    /// What runs, in any process, in a workspace that holds one of the paths.
    pub fn running_over<'a>(&self, paths: impl Iterator<Item = &'a TreePath> + Clone) -> Result<Vec<Running>> {
        self.running_where(|claim| paths.clone().any(|path| claim.overlaps(&absolute(&path.under(&self.root)))))
    }

    fn running_where(&self, concerns: impl Fn(&Claim) -> bool) -> Result<Vec<Running>> {
        let claims = self.with_claims(Ok)?;
        let running = claims.iter().filter_map(|claim| match &claim.purpose {
            Purpose::Running(running) if concerns(claim) => Some(running.clone()),
            _ => None,
        });
        Ok(running.collect())
    }
}
