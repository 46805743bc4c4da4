//! Notices a command that takes somebody else's work out of Git's stash. Once that entry has been dropped, the files are
//! the only place that has the work, so a rewind must not take it for the command's own.

use std::collections::HashSet;

use crate::model::author::Author;
use crate::model::git::HeadState;
use crate::model::point::Point;

pub struct Stashes<'a> {
    /// The stash entries that no command has made since the history began.
    others: HashSet<&'a String>,
    /// The stash at the end of the history.
    remaining: &'a [String],
}

impl<'a> Stashes<'a> {
    pub fn between(first: &'a Point, last: &'a Point) -> Self {
        Self { others: first.stashes.iter().collect(), remaining: &last.stashes }
    }

    /// Call this for each interval in turn. Returns whether its command moved one of the `others` from the stash to the
    /// disk.
    pub fn follow(&mut self, start: &'a Point, end: Option<&'a Point>, author: &Author) -> bool {
        let Some(end) = end.filter(|end| end.head.state == HeadState::Known) else { return false };
        let Author::Command { label, .. } = author else {
            self.others.extend(end.stashes.iter().filter(|stash| !start.stashes.contains(stash)));
            return false;
        };
        let mut lost =
            start.stashes.iter().filter(|stash| self.others.contains(stash) && !self.remaining.contains(stash));
        // Git does not record whether an entry was applied, so the command's own words have to tell.
        let says = |verbs: &[&str]| verbs.iter().any(|verb| label.contains(&format!("stash {verb}")));
        if says(&["apply"]) {
            lost.next().is_some()
        } else {
            (says(&["pop"]) || !says(&["drop", "clear"])) && lost.any(|stash| !end.stashes.contains(stash))
        }
    }
}
