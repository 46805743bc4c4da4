//! Replaces a damaged database file by a sound one. The caller holds the workspace's lock.

use std::fs;
use std::path::PathBuf;

use crate::model::control::Control;
use crate::model::error::{At, Result};
use crate::model::problem::Problem;
use crate::store::damage::Extent;
use crate::store::pages::Pages;
use crate::store::salvage::{Losses, salvage};
use crate::store::{Store, damage, drafts};

impl Store {
    /// Saves every row that is whole. Returns what was lost, and where the old file is kept.
    pub fn rebuild(&self, control: &Control) -> Result<(Losses, PathBuf)> {
        let (losses, kept) = self.rebuild_if(|_| true, control)?;
        Ok((losses, kept.expect("it was accepted")))
    }

    /// Rebuilds the file only if that loses nothing but caches and indexes, and says whether it did.
    pub fn rebuild_caches(&self, control: &Control) -> Result<bool> {
        let (losses, kept) = self.rebuild_if(|losses| losses.tables.is_empty() && losses.points.is_empty(), control)?;
        let Some(kept) = kept else {
            let tables = losses.tables.iter().map(ToString::to_string).collect();
            damage::remember(&self.directory, Extent::Records, &Problem::TablesUnreadable { tables });
            return Ok(false);
        };
        damage::forget(&self.directory);
        fs::remove_dir_all(&kept).at(&kept).map(|()| true)
    }

    fn rebuild_if(&self, accept: fn(&Losses) -> bool, control: &Control) -> Result<(Losses, Option<PathBuf>)> {
        let directory = &self.directory;
        let gate = drafts::close_gate(directory)?;
        // Windows renames no file that SQLite has open.
        self.pool.lock().idle.clear();
        let pages = Pages::open(directory).at(directory)?;
        let rebuilt = drafts::write_draft(directory, |db| salvage(&pages, db, control)).and_then(|losses| {
            let kept = accept(&losses).then(|| drafts::replace(directory)).transpose()?;
            drafts::discard_drafts(directory);
            Ok((losses, kept))
        });
        if !matches!(rebuilt, Ok((_, Some(_)))) {
            pages.leave_open();
        }
        drop(gate);
        self.follow_replacement().and(rebuilt)
    }
}
