//! Why a path stays as it is, in English. The terminal, the commands and the browser all use these sentences.

use crate::model::left::{Cause, Left};
use crate::model::state::Reason;

/// The reason or cause, a few words on it, and what the user can do.
type Explanation<Code> = (Code, &'static str, &'static str);

pub const REASONS: [Explanation<Reason>; 13] = [
    (Reason::TooLarge, "Too large", "Raise maxFileBytes to cover it. /rewind status gives the lines to paste."),
    (Reason::Unreadable, "Could not be read", "Check its permissions, or download it if it is only in the cloud."),
    (Reason::Changing, "Was still being written", "It is captured once the program writing it stops."),
    (
        Reason::Budget,
        "Git-ignored, and rebuilt too often or over the budget",
        "To hold a rebuilt file, add its path after a ! to .filesnapignore. To make room, list build output there.",
    ),
    (Reason::Reduced, "The workspace is too large", "Raise maxEntries, or list large folders in .filesnapignore."),
    (Reason::Dependency, "Dependencies or cache", "Reinstall or rebuild it after a rewind."),
    (Reason::Excluded, "Excluded by .filesnapignore", "Remove its rule to cover it."),
    (Reason::Purged, "Purged from the store", "Its earlier contents cannot be brought back."),
    (Reason::Special, "Socket, pipe or device", "It has no contents to keep."),
    (Reason::OwnData, "The store or the dsh home", "A rewind never changes it."),
    (Reason::VersionControl, "Version control", "A rewind never changes it."),
    (Reason::Unvisited, "Not looked at", "The capture did not reach this path."),
    (Reason::Blocked, "Something that stays is in its way", "Move that out of the way and rewind again."),
];

/// `{by|other words}` stands for the left path's `by`, or for those words where it has none.
pub const CAUSES: [Explanation<Cause>; 6] = [
    (Cause::Open, "Open in {by|another program}", "Stop that program, then restore the files again."),
    (
        Cause::Database,
        "Part of a database of which {by|another part} stays",
        "A database goes back whole or not at all.",
    ),
    (
        Cause::Repository,
        "A repository that was cloned or moved to {by|this path} since",
        "It stays whole, with its commits. Move or delete it yourself if you want to.",
    ),
    (Cause::Move, "Half of a move, and {by|its other half} stays", "A move goes back whole or not at all."),
    (
        Cause::OnlyCopy,
        "Moved here, and the point has no copy of it",
        "Move it back yourself, or choose it by name to have it removed.",
    ),
    (
        Cause::Vanished,
        "Gone, and cannot be brought back",
        "If it was moved, check that it is not among the files to delete.",
    ),
];

/// A cause says more than its reason, so it wins. The advice for a reason names the plugin's settings, and is left out.
pub fn explain(Left { reason, cause, by, .. }: &Left) -> String {
    let of_cause =
        CAUSES.iter().find(|(known, ..)| Some(known) == cause.as_ref()).map(|(_, why, next)| format!("{why}. {next}"));
    let of_reason = REASONS.iter().find(|(known, ..)| known == reason).map(|&(_, why, _)| why.to_owned());
    let why = of_cause.or(of_reason).unwrap_or_default();
    match why.split_once("{by|").and_then(|(start, rest)| Some((start, rest.split_once('}')?))) {
        Some((start, (other_words, end))) => [start, by.as_deref().unwrap_or(other_words), end].concat(),
        None => why,
    }
}
