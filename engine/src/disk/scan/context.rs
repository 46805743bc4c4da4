//! What every step of a scan goes by.

use std::collections::HashMap;
use std::path::Path;

use crate::disk::exclusions::Exclusions;
use crate::disk::git::Repositories;
use crate::disk::scan::watch::Watch;
use crate::model::control::Control;
use crate::model::path::{PathSet, TreePath};
use crate::model::settings::Settings;
use crate::store::Store;
use crate::store::sink::Sink;

/// The directory to scan, and where its content goes.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub root: &'a Path,
    pub settings: &'a Settings,
    pub store: &'a Store,
    pub control: &'a Control,
}

#[derive(Clone, Copy)]
pub struct Mode {
    pub reduced: bool,
    /// Take the subtrees and files that the watcher vouches for as they are.
    pub reuse: bool,
}

#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub site: Site<'a>,
    pub exclusions: &'a Exclusions,
    pub named: &'a PathSet,
    /// Directories in and below these paths are opened for the walk if they shut their owner out.
    pub shut: &'a PathSet,
    pub listings: &'a HashMap<TreePath, Vec<u8>>,
    pub repositories: &'a Repositories,
    pub watch: &'a Watch,
    /// With a sink, each folder is sealed as soon as it can be.
    pub sink: Option<&'a Sink<'a>>,
    pub mode: Mode,
}
