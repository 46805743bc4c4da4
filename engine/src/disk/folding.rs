//! Which spellings of a name a volume takes for the same name.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;

use bstr::ByteSlice;
use unicode_normalization::UnicodeNormalization;

use crate::disk::platform;
use crate::model::path::{TreePath, ordinary, path_to_bytes};

/// Which spellings a volume takes for the same name. The default folds nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Folding {
    pub case: bool,
    /// Whether `é` is the same as `e` followed by an accent.
    pub form: bool,
}

impl Folding {
    /// Finds out how a directory folds names, by looking up an existing name in another case, so nothing is written. If
    /// no name tells, the directories above it on its volume decide, and then what is usual on the system.
    pub fn of(directory: &Path) -> Self {
        let device = |path: &Path| platform::lstat(path).ok().map(|metadata| platform::stat(&metadata).device);
        let mut on_volume = directory.ancestors().take_while(|above| device(above) == device(directory));
        let case = on_volume.find_map(folds_case).unwrap_or(cfg!(any(target_os = "macos", windows)));
        // Few directories have a name on which to test Unicode form. Apple's volumes always fold it, Linux's fold it
        // along with case, and NTFS never does.
        Self { case, form: cfg!(target_os = "macos") || (case && !cfg!(windows)) }
    }

    pub fn is_exact(self) -> bool {
        self == Self::default()
    }

    /// A key that is equal for two names or paths that the volume takes for the same. Compare keys, but never open one.
    pub fn key(self, spelling: &[u8]) -> Cow<'_, [u8]> {
        if self.is_exact() {
            return spelling.into();
        }
        let mut key = Vec::with_capacity(spelling.len());
        for chunk in <[u8]>::utf8_chunks(spelling) {
            key.extend(self.beyond_ascii(chunk.valid()).bytes().chain(chunk.invalid().iter().copied()));
        }
        if self.case {
            key.make_ascii_lowercase();
        }
        key.into()
    }

    pub fn path_key(self, path: &TreePath) -> TreePath {
        TreePath::new(self.key(path.bytes()).into_owned())
    }

    /// Folds all but the case of ASCII letters, which a pattern has to keep for the sake of ranges such as `[Z-a]`.
    pub fn beyond_ascii(self, text: &str) -> Cow<'_, str> {
        if self.is_exact() || text.is_ascii() {
            return text.into();
        }
        let composed = |text: &str| if self.form { text.nfc().collect() } else { text.to_owned() };
        let mut folded = String::with_capacity(text.len());
        for character in composed(text).chars() {
            // Fold by way of upper case, so that both small sigmas meet. NTFS never takes one letter for two, as `ß`
            // for `ss`.
            if self.case && !character.is_ascii() && (self.form || character.to_uppercase().len() == 1) {
                folded.extend(character.to_uppercase().flat_map(char::to_lowercase));
            } else {
                folded.push(character);
            }
        }
        composed(&folded).into()
    }

    pub fn is_same_name(self, one: &[u8], other: &[u8]) -> bool {
        one == other || self.key(one) == self.key(other)
    }

    /// Whether `path` is `outer` or lies below it, in any spelling.
    pub fn covers(self, outer: &TreePath, path: &TreePath) -> bool {
        outer.covers(path) || (!self.is_exact() && self.path_key(outer).covers(&self.path_key(path)))
    }

    /// The spelling that a directory with these names has for `name`.
    pub fn find(self, names: Vec<OsString>, name: &[u8]) -> Option<OsString> {
        let spellings = names.into_iter().filter(|listed| self.is_same_name(listed.as_encoded_bytes(), name));
        spellings.max_by_key(|listed| listed.as_encoded_bytes() == name)
    }

    /// Like `TreePath::locate`, with each name inside the workspace as its directory lists it, which is how points hold it.
    pub fn locate(self, root: &Path, path: &Path) -> TreePath {
        let mut path = TreePath::locate(root, path);
        if self.is_exact() {
            return path;
        }
        if path.is_outside() {
            let (absolute, top) = (path.under(root), TreePath::new(path_to_bytes(&ordinary(root))));
            let is_inside = |above: &&Path| self.covers(&top, &TreePath::new(path_to_bytes(above)));
            let Some(respelled_root) = absolute.ancestors().take_while(is_inside).last() else { return path };
            path = TreePath::locate(respelled_root, &absolute);
        }
        path.steps().into_iter().fold(TreePath::default(), |directory, name| {
            let listed = self.find(names_in(&directory.under(root)).collect(), name);
            directory.join(listed.as_ref().map_or(name, |listed| listed.as_encoded_bytes()))
        })
    }
}

fn names_in(directory: &Path) -> impl Iterator<Item = OsString> + use<> {
    platform::list(directory).into_iter().flatten().flatten().map(|entry| entry.file_name())
}

/// Returns `None` if no name in the directory tells.
fn folds_case(directory: &Path) -> Option<bool> {
    let look_up = |name: &[u8]| platform::lstat(&directory.join(name.to_path_lossy()));
    names_in(directory).find_map(|name| {
        let name = name.as_encoded_bytes();
        let other = [name.to_ascii_uppercase(), name.to_ascii_lowercase()].into_iter().find(|other| other != name)?;
        match look_up(&other) {
            Ok(_) if names_in(directory).all(|listed| listed.as_encoded_bytes() != other) => Some(true),
            // A name that has gone or has been renamed since it was listed proves nothing.
            Err(error) if error.kind() == ErrorKind::NotFound && look_up(name).is_ok() => Some(false),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_volume_has_its_own_idea_of_the_same_name() {
        let [ntfs, apfs, sensitive_apfs] =
            [(true, false), (true, true), (false, true)].map(|(case, form)| Folding { case, form });
        let pairs: [(&[u8], &[u8], [bool; 3]); 7] = [
            (b"id.PEM", b"ID.pem", [true, true, false]),
            ("\u{c9}t\u{e9}".as_bytes(), "\u{e9}T\u{c9}".as_bytes(), [true, true, false]),
            ("caf\u{e9}".as_bytes(), "cafe\u{301}".as_bytes(), [false, true, true]),
            ("CAF\u{c9}".as_bytes(), "cafe\u{301}".as_bytes(), [false, true, false]),
            ("stra\u{df}e".as_bytes(), b"strasse", [false, true, false]),
            (b"A\xff", b"a\xff", [true, true, false]),
            (b"a\xfe", b"a\xff", [false, false, false]),
        ];
        for (one, other, expected) in pairs {
            assert_eq!([ntfs, apfs, sensitive_apfs].map(|volume| volume.is_same_name(one, other)), expected);
            assert!(!Folding::default().is_same_name(one, other));
        }
        assert!(apfs.covers(&"Secrets".into(), &"secrets/k".into()));
        assert!(!apfs.covers(&"Secrets".into(), &"secrets2".into()));
    }
}
