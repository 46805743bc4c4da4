//! Tells how much of a timeline a reader still has right.

use itertools::Itertools;

use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::session::Family;
use crate::store::db::Db;

/// A cursor that stands for the family's history up to the point with this `seq`. The cursor differs once any of that
/// history has been removed or rewritten.
pub fn cursor_at(db: Db, family: &Family, seq: i64) -> Result<String> {
    let everyones = db.count_points_up_to(seq)?;
    let mut sessions =
        db.first_seqs(family)?.into_iter().filter(|&(_, first)| first <= seq).map(|(session, _)| session);
    let own = Hash::of(sessions.join("\0").as_bytes()).short();
    // A store that was deleted and begun again may come to the same counts.
    let last = db.points_before(family, seq + 1)?.0.map_or(0, |point| point.at);
    Ok(format!("{seq}-{}-{everyones}-{own}-{}-{last}", db.edition()?, db.failures(family)?.len()))
}

/// The `seq` from which a reader with this cursor needs the timeline again, or `None` if it needs everything. The `seq`
/// is always the start of a turn, since counts are of whole turns.
pub fn stale_from(db: Db, family: &Family, cursor: &str) -> Result<Option<i64>> {
    let Some(seen) = cursor.split('-').next().and_then(|seq| seq.parse::<u32>().ok()).map(i64::from) else {
        return Ok(None);
    };
    if cursor_at(db, family, seen)? != cursor {
        return Ok(None);
    }
    // The turn that was the latest may have settled a declaration since, with no new point.
    let from = db.points_before(family, seen + 1)?.1.map_or(seen + 1, |point| point.seq);
    start_of_whole_turns(db, family, from).map(Some)
}

/// The latest `seq`, up to this one, that cuts no turn in two. The turns of related sessions can overlap.
pub fn start_of_whole_turns(db: Db, family: &Family, mut from: i64) -> Result<i64> {
    while let Some(start) = db.start_of_turns_from(family, from)?.filter(|&start| start < from) {
        from = start;
    }
    Ok(from)
}
