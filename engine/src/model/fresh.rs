//! The time now, and ids that have never been used.

use crate::model::hash::Hash;

/// Milliseconds since the epoch.
pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub fn fresh_id() -> String {
    Hash::of(uuid::Uuid::new_v4().as_bytes()).short()
}
