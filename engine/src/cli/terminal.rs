//! The same lines as prose and tables, for a person.

use std::sync::OnceLock;

use bstr::ByteSlice;
use console::style;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use crate::cli::explanations::explain;
use crate::model::control::{Phase, Progress};
use crate::model::git::{GitOutlook, Head, HeadMove, HeadState, LooseEnd, Remedy};
use crate::model::left::Left;
use crate::model::project::NotHeld;
use crate::ops::targets::short_id;

const LAST_REPOSITORY: &str = " That includes the last copy of a Git repository that is no longer here.";
const BEYOND_A_PURGE: &str =
    "\nA purge does not reach what was committed to Git, nor dsh's own session log. If it was a secret, change it.";

static BAR: OnceLock<ProgressBar> = OnceLock::new();

pub fn show_progress(Progress { phase, done, total }: Progress) {
    let bar = BAR.get_or_init(ProgressBar::no_length);
    let template = match phase {
        Phase::List => "Listing {human_pos} entries",
        Phase::Capture => "Capturing {bar:30} {human_pos} of {human_len} files",
        Phase::Restore => "Restoring {bar:30} {human_pos} of {human_len} paths",
    };
    bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
    bar.set_length(total);
    bar.set_position(done);
}

pub fn clear_progress() {
    BAR.get().inspect(|bar| bar.finish_and_clear());
}

/// Spells out the characters that could move the cursor, recolour or reorder what a terminal shows.
pub fn inert(text: &str) -> String {
    let is_active =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

pub fn inert_lines(text: &[u8]) -> String {
    text.lines().map(|line| inert(&line.to_str_lossy()) + "\n").collect()
}

pub fn colour_patch(patch: &[u8]) -> String {
    // A file's header and its hunks come as separate pieces.
    let mut in_header = !patch.starts_with(b"@@");
    let colour = |line: &[u8]| {
        in_header &= !line.starts_with(b"@@");
        let text = style(inert(&line.strip_suffix(b"\n").unwrap_or(line).to_str_lossy()));
        let styled = match line.first() {
            _ if in_header => text.bold(),
            Some(b'@') => text.cyan(),
            Some(b'+') => text.green(),
            Some(b'-') => text.red(),
            _ => text,
        };
        format!("{styled}\n")
    };
    patch.lines_with_terminator().map(colour).collect()
}

fn describe_status(GitOutlook { to, modified, deleted, untracked, .. }: &GitOutlook<usize>) -> Option<String> {
    (to.state != HeadState::None).then(|| {
        format!("Of the restored files, `git status` lists {modified} as modified, {deleted} as deleted and {untracked} as untracked.")
    })
}

fn describe_head(HeadMove { from, to }: &HeadMove) -> String {
    let place = |head: &Head| {
        let commit = head.commit.as_deref().map_or("no commit", |commit| commit.get(..7).unwrap_or(commit));
        match (head.state, &head.branch) {
            (HeadState::None, _) => "no repository".into(),
            (HeadState::Unknown, _) => "an unknown commit".into(),
            (HeadState::Known, Some(branch)) => format!("{} at {commit}", inert(branch)),
            (HeadState::Known, None) => commit.to_owned(),
        }
    };
    match to.state {
        HeadState::None => format!(
            "The Git repository is gone, and its commits with it. It was on {}. `restore --with-repository` brings back a held copy.",
            place(from)
        ),
        HeadState::Unknown => "Git's HEAD cannot be read, so it is unknown whether it has moved.".into(),
        HeadState::Known => format!("Git has moved from {} to {}, and stays there.", place(from), place(to)),
    }
}

fn describe_not_held(reason: NotHeld, limit: &str) -> String {
    let why = match reason {
        NotHeld::NotYet => return "The Git repository will be held from the next capture on.".into(),
        NotHeld::Off => "--max-repository-bytes is 0",
        NotHeld::TooLarge => &format!("it is over --max-repository-bytes ({limit})"),
        NotHeld::Changing => "it kept changing, or a part could not be read",
        NotHeld::Damaged => "a part of it is missing, which `git fsck` names",
        NotHeld::LowDisk => "the store's disk is too full",
        NotHeld::Excluded => ".filesnapignore or a purge excludes it",
        NotHeld::Purged => "a purged path is in its commits. Take that out of its history, or lift the purge",
        NotHeld::Elsewhere => "it is not this workspace's own .git directory",
    };
    format!("The Git repository is not held: {why}.")
}

fn describe_loose_end(end: &LooseEnd) -> String {
    let offer = |purpose: &str, remedy: &Remedy| format!("{purpose}:\n  {}", inert(&remedy.line));
    let (facts, offer) = match end {
        LooseEnd::Packages { gone, remedy, .. } if !gone.is_empty() => {
            (format!("The packages in {} are gone.", gone.join(", ")), Some(offer("To install them", remedy)))
        }
        LooseEnd::Packages { files, remedy, .. } => (
            format!("The installed packages do not go back with {}.", files.join(", ")),
            Some(offer("To install them", remedy)),
        ),
        LooseEnd::Git { path, head, unfinished, ended, marked, staged, staged_count, stays_staged, remedy } => {
            let mut facts = Vec::from_iter((path != ".").then(|| format!("In {path}:")));
            facts.extend(head.iter().map(describe_head));
            let verbs = unfinished.iter().flat_map(serde_json::to_value);
            facts.extend(verbs.map(|verb| format!("`git {}` is in progress.", verb.as_str().unwrap_or_default())));
            facts.extend(ended.iter().flat_map(serde_json::to_value).map(|verb| {
                format!("The `git {}` that was open then is not open now.", verb.as_str().unwrap_or_default())
            }));
            facts.extend((!marked.is_empty()).then(|| format!("Conflict markers remain in {}.", marked.join(", "))));
            let more = if *staged_count > staged.len() {
                format!(" and {} more", staged_count - staged.len())
            } else {
                String::new()
            };
            facts.extend(
                (*staged_count > 0).then(|| format!("What is staged has changed: {}{more}.", staged.join(", "))),
            );
            facts.extend(
                (!stays_staged.is_empty())
                    .then(|| format!("What you staged stays staged: {}.", stays_staged.join(", "))),
            );
            (
                facts.join(" "),
                remedy.as_ref().map(|it| offer("To bring Git back too, keeping every commit and file", it)),
            )
        }
        LooseEnd::WorkTree { path, remedy, .. } => {
            (format!("The Git work tree {path} was added since, and stays."), Some(offer("To remove it", remedy)))
        }
        LooseEnd::OutOfReach { path } => {
            (format!("What commands changed in {path}, outside the workspace, stays."), None)
        }
        LooseEnd::IgnoreRules { path, hides, .. } => {
            (format!("{path} keeps the rules that hide what stays, such as {hides}."), None)
        }
    };
    Vec::from_iter([inert(&facts)].into_iter().chain(offer)).join("\n")
}

/// Describes a point, starting with what to type for it: its position or its name, or else its id.
fn describe_point(entry: &Value) -> String {
    let [id, kind] = ["point", "kind"].map(|key| entry[key].as_str().unwrap_or_default());
    let id = inert(short_id(id));
    match entry["position"].as_str().or(entry["name"].as_str()) {
        Some(target) => {
            let target = console::pad_str(&inert(target), 12, console::Alignment::Left, None).into_owned();
            format!("{kind:<7} {} {}", style(target).bold(), style(id).dim())
        }
        None => format!("{kind:<7} {id}"),
    }
}

fn describe_blamed(line: &Value) -> String {
    let when = match (line["position"].as_str(), line["since"].as_str()) {
        (Some(position), _) => match line["session"].as_str() {
            Some(session) => format!("{position} in {}", inert(short_id(session))),
            None => position.into(),
        },
        (None, Some(since)) => format!("after {}", inert(since)),
        (None, None) => "older".into(),
    };
    let (who, text) = (line["author"]["kind"].as_str().unwrap_or_default(), line["text"].as_str().unwrap_or_default());
    let number = line["line"].as_u64().unwrap_or_default();
    format!("{:<18} {} {}", style(when).cyan(), style(format!("{who:<7} {number:>4}")).dim(), inert(text))
}

pub fn render(r#type: &str, body: &Value) -> String {
    let text = |key: &str| body[key].as_str().map_or_else(|| body[key].to_string(), inert);
    let short = |key: &str| inert(short_id(body[key].as_str().unwrap_or_default()));
    let count = |key: &str, noun: &str| format!("{} {noun}{}", body[key], if body[key] == 1 { "" } else { "s" });
    let bytes = |key: &str| HumanBytes(body[key].as_u64().unwrap_or(0)).to_string();
    let list = |key: &str| body[key].as_array().into_iter().flatten();
    let time = || {
        let at = body["at"].as_i64().and_then(|at| jiff::Timestamp::from_millisecond(at).ok()).unwrap_or_default();
        at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
    };
    let row =
        |label: console::StyledObject<&str>, note: &str| format!("{label:<12}{}{}", text("path"), style(note).dim());
    let because = Left::deserialize(body).map(|left| format!("  ({})", inert(&explain(&left)))).unwrap_or_default();

    let (verb, event) = r#type.split_once('.').unwrap_or((r#type, ""));
    let line = match (verb, event) {
        ("status", "unprotected") if body["limit"].is_u64() => {
            let advice = format!(
                "  (Too large: {}, over {}; --max-file-bytes {} covers it)",
                bytes("bytes"),
                bytes("limit"),
                body["bytes"]
            );
            row(style("unprotected").yellow(), &advice)
        }
        // The path's `dropped` line has reported this already.
        ("declare", "failed") => return String::new(),
        (_, "target") => {
            let point = short("point");
            let point = if point == text("target") { point } else { format!("{} ({point})", text("target")) };
            style(format!("Point {point} of {}, in session {}.", time(), short("session"))).dim().to_string()
        }
        ("delete", "deleted") => {
            format!(
                "{} the session {}.",
                if body["dryRun"] == true { "Would delete" } else { "Deleted" },
                text("session")
            )
        }
        ("delete", "absent") => {
            format!("The session {} has no points here. `filesnap status` lists the sessions.", text("session"))
        }
        (_, "dropped" | "unprotected") => row(style("unprotected").yellow(), &because),
        (_, "left") => row(style("left").yellow(), &because),
        (_, "git") => match GitOutlook::deserialize(body).ok().as_ref().and_then(describe_status) {
            Some(status) => status,
            None => return String::new(),
        },
        (_, "loose-end") => LooseEnd::deserialize(body).map(|end| describe_loose_end(&end)).unwrap_or_default(),
        (_, "written") => row(style("written").green(), ""),
        (_, "deleted") => row(style("deleted").red(), ""),
        (_, "failed") => row(style("failed").red().bold(), &format!("  ({})", text("error"))),
        (_, "conflict") => row(style("conflict").yellow(), "  (changed since)"),
        (_, "kept") => row(style("kept").yellow(), "  (changed since)"),
        (_, "recorded") => row(style("recorded"), if body["existed"] == true { "" } else { "  (does not exist yet)" }),
        ("capture", "done") => {
            format!("Captured {}: {} read, {} unchanged.", text("point"), count("hashed", "file"), body["reused"])
        }
        ("relink", "excluded") => row(style("excluded"), "  (points still hold it; `filesnap purge` takes it out)"),
        ("relink", "done") => format!("This workspace now has the history of {}.", text("from")),
        ("repository", "done") => {
            format!("Wrote the repository to {0}. To see its branches: git ls-remote {0}", text("path"))
        }
        ("status", "repository") => match NotHeld::deserialize(&body["reason"]) {
            Ok(reason) => describe_not_held(reason, &bytes("limit")),
            Err(_) if body["gone"] == true => {
                "The Git repository is gone. `restore --with-repository` brings back its copy.".into()
            }
            Err(_) => format!("A copy of the Git repository is held ({}).", bytes("bytes")),
        },
        ("log", "entry") => format!("{}  {}", style(time()).dim(), describe_point(body)),
        ("log", "done") if body["entries"] == 0 => {
            format!("No points to list in the session {}. `filesnap status` lists the sessions.", text("session"))
        }
        ("log", "done") => format!("{} in session {}.", count("entries", "point"), short("session")),
        ("blame", "line") => describe_blamed(body),
        ("blame", "done") if body["rewritten"] == true => {
            "One change rewrote this file, so every line that was there then counts as its own.".into()
        }
        ("blame", "done") if body["lines"] == 0 => "The file is empty.".into(),
        ("show", "entry") if body["kind"] == "file" => row(style("file"), &format!("  ({})", bytes("bytes"))),
        ("show", "entry") => row(style(if body["kind"] == "link" { "link" } else { "folder" }).cyan(), ""),
        ("show", "done") if body["entries"] == 0 => "The point holds nothing in this folder.".into(),
        ("show", "binary") => {
            format!(
                "{} ({}) is binary or too large to show. Send it to a file or a pipe.",
                text("path"),
                bytes("bytes")
            )
        }
        ("export", "done") if body["patches"].is_u64() => {
            let listed = |key: &str| list(key).filter_map(Value::as_str).map(inert).join(", ");
            let (lfs, carried) = (listed("lfs"), listed("carried"));
            let lines = [
                (
                    body["patches"] == 0,
                    "No patch was written: nothing that Git would track is left of these turns.".into(),
                ),
                (
                    body["patches"] != 0,
                    format!("The patches are in {}. Pass them to `git am --3way` in this order.", text("path")),
                ),
                (
                    body["patches"] != 0 && body["commit"].is_string(),
                    format!("They apply to commit {:.12}.", text("commit")),
                ),
                (body["nested"] != 0, "Apply those in a folder inside the submodule of that path.".into()),
                (
                    !lfs.is_empty(),
                    format!("Git LFS needs the large files: first copy {lfs} into the repository's .git."),
                ),
                (body["reverted"] != 0, format!("Reverted changes are left out of {}.", count("reverted", "file"))),
                (
                    !carried.is_empty(),
                    format!(
                        "The turns build on work that was uncommitted or not asked for, so the patches include it in: {carried}."
                    ),
                ),
            ];
            lines.into_iter().filter(|(applies, _)| *applies).map(|(_, line)| line).join("\n")
        }
        ("export", "done") => {
            let action = if body["failed"] == 0 { "Wrote" } else { "Only partly done: wrote" };
            let lacks = (body["unprotected"] != 0)
                .then(|| format!(" The point lacks {}.", count("unprotected", "unprotected path")));
            let ignored = (body["ignored"] != 0).then(|| format!(" Git ignores {} of them.", body["ignored"]));
            let notes: String = [ignored, lacks].into_iter().flatten().collect();
            format!("{action} {} to {}.{notes}", count("written", "file"), text("path"))
        }
        ("undo", "change") => {
            let label = if body["action"] == "delete" { style("delete").red() } else { style("write").green() };
            row(label, if body["conflict"] == true { "  (changed since; that change would go)" } else { "" })
        }
        ("undo", "preview") => format!(
            "{} to write and {} to delete. To do exactly this, pass --expect {} to undo.",
            body["writes"],
            body["deletes"],
            text("fingerprint")
        ),
        ("diff", "file") => {
            let label = match body["change"].as_str() {
                Some("create") => style("create").green(),
                Some("delete") => style("delete").red(),
                _ => style("modify").cyan(),
            };
            match body["binary"].as_bool() {
                Some(true) => row(label, "  binary"),
                Some(false) if body["rewritten"] == true => row(label, "  rewritten"),
                Some(false) => row(label, &format!("  +{} -{}", body["added"], body["removed"])),
                None => row(label, ""),
            }
        }
        ("diff", "done") if body["plan"].is_null() => format!("{}.", count("files", "change")),
        ("diff", "done") => {
            format!("{}. To apply exactly these, pass --expect {} to restore.", count("files", "change"), text("plan"))
        }
        ("recover", "done") if body["recovered"] == false => "Nothing to recover.".into(),
        ("restore" | "undo" | "recover", "done") => {
            let next = if body["failed"] == 0 {
                ""
            } else {
                "\nFix the cause and run `filesnap recover --finish`, or `--roll-back`."
            };
            let (written, deleted, failed) = (&body["written"], &body["deleted"], &body["failed"]);
            let rescue = body["safety"].as_str().map(|id| format!(" The files as they were are in the point {id}."));
            format!("{written} written, {deleted} deleted, {failed} failed.{}{next}", rescue.unwrap_or_default())
        }
        ("status", "session") => format!(
            "{}  {:>12}  {:>11}  {}",
            style(time()).dim(),
            count("points", "point"),
            bytes("bytes"),
            text("session")
        ),
        ("status", "damage") => {
            format!("{} {}. Run `filesnap doctor --repair`.", style("Damage was met:").red().bold(), text("cause"))
        }
        ("status", "large") => row(style("large"), &format!("  ({} stored)", bytes("bytes"))),
        ("status", "purged") => row(style("purged"), "  (`filesnap purge --lift` covers it again)"),
        ("status", "rules") => {
            format!("{} is missing, and its last rules still hold. An empty one lifts them.", text("missing"))
        }
        ("stores", "entry") => {
            format!(
                "{:>11}  {}{}",
                bytes("diskBytes"),
                text("path"),
                if body["missing"] == true { "  (the folder is gone)" } else { "" }
            )
        }
        ("purge", "lifted") if body["stillExcluded"] == true => {
            format!("That purge is lifted, but .filesnapignore or another purge still keeps {} out.", text("path"))
        }
        ("purge", "lifted") => format!("Captures hold {} again. What was purged stays gone.", text("path")),
        ("purge", "done") if body["pathCount"] == 0 => {
            "Nothing was purged: no point holds such a path. Check its spelling; .filesnapignore keeps a path out."
                .into()
        }
        ("status", "usage") => {
            format!("The store in {} takes {} for {}.", text("dataDir"), bytes("diskBytes"), count("points", "point"))
        }
        ("status", "done") => {
            let reduced =
                if body["reduced"] == true { " Coverage is reduced: the workspace is too large." } else { "" };
            format!("A capture would hold {} ({}).{reduced}", count("files", "file"), bytes("bytes"))
        }
        ("delete", "done") if body["deleted"] == 0 && body["unfinished"].is_null() => "No session was deleted.".into(),
        ("delete" | "gc" | "purge", "done") => {
            let shared = list("sameContent").map(|other| {
                format!("\nThe same content is still stored as {}.", inert(other["path"].as_str().unwrap_or("")))
            });
            let points = match verb {
                "delete" => format!(
                    ", {} with {}; forks still use {}",
                    count("points", "point"),
                    count("rescues", "rescue"),
                    body["keptPoints"]
                ),
                "purge" => format!(" of {} from {}", count("pathCount", "path"), count("points", "point")),
                _ => String::new(),
            };
            let action = if body["dryRun"] == true { "Would remove" } else { "Removed" };
            let unfinished = body["unfinished"].as_str().map(|cause| format!("\n{}", inert(cause))).unwrap_or_default();
            let copy =
                body["damagedCopyBytes"].as_u64().map_or("", |_| " That includes the damaged file that a repair kept.");
            let dropped = body["repositoryCopies"]
                .as_u64()
                .map(|count| format!(" Points that lose their copy of the repository: {count}."));
            let last = if body["lastRepository"] == true { LAST_REPOSITORY } else { "" };
            let copy = copy.to_owned() + &dropped.unwrap_or_default() + last;
            let beyond = if verb == "purge" { BEYOND_A_PURGE } else { "" };
            format!("{action} {}{points}.{copy}{}{beyond}{unfinished}", bytes("bytes"), shared.collect::<String>())
        }
        ("doctor", "finding") => {
            let label = match body["level"].as_str() {
                Some("ok") => style("ok").green(),
                Some("warning") => style("warning").yellow(),
                _ => style("damage").red().bold(),
            };
            let points = list("points").map(|id| format!("\n{:9}affects {}", "", inert(id.as_str().unwrap_or(""))));
            format!("{label:<9}{}{}", text("message"), points.collect::<String>())
        }
        _ => return String::new(),
    };
    line + "\n"
}
