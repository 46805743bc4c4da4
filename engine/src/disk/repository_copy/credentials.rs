//! Takes credentials out of the files in a repository's directory, and leaves a repository that works.

use bstr::{BStr, ByteSlice};
use gix_config::file::Metadata;
use itertools::Itertools;

const TELLING_WORDS: [&str; 12] = [
    "pass",
    "pwd",
    "token",
    "secret",
    "credential",
    "netrc",
    "cookie",
    "auth",
    "bearer",
    "header",
    "apikey",
    "api_key",
];
const TOKEN_STARTS: [&str; 8] = ["ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "akia"];
/// The values in these sections name branches, paths and people, which may look like secrets and are none.
const PLAIN_SECTIONS: [&str; 10] =
    ["core", "extensions", "remote", "branch", "submodule", "url", "user", "author", "include", "includeif"];

/// Whether a file that is not Git's own holds credentials, going by its name or by what the config says.
pub fn is_credential_file(name: &[u8], config: Option<&Config>) -> bool {
    sounds_secret(name) || config.is_some_and(|config| config.credential_files.iter().any(|file| file == name))
}

fn sounds_secret(text: &[u8]) -> bool {
    let text = text.to_ascii_lowercase().replace("authorization", "auth").replace("author", "");
    TELLING_WORDS.iter().chain(&TOKEN_STARTS).any(|word| text.contains_str(word))
}

/// Removes the logins from the URLs in any text. A token often stands as the user's name, so only SSH addresses keep
/// one.
pub fn without_logins(text: &[u8]) -> Vec<u8> {
    let (mut clean, mut rest) = (Vec::with_capacity(text.len()), text);
    while let Some(start) = rest.find("://").map(|scheme_end| scheme_end + 3) {
        let end = start + rest[start..].find_byteset(" \t\r\n\"").unwrap_or(rest.len() - start);
        let (before, mut address) = (&rest[..start], &rest[start..end]);
        clean.extend(before);
        let host_end = address.find_byte(b'/').unwrap_or(address.len());
        if let Some(at) = address[..host_end].rfind_byte(b'@') {
            if before.ends_with(b"ssh://") {
                clean.extend(address[..at].iter().take_while(|&&byte| byte != b':').chain(b"@"));
            }
            address = &address[at + 1..];
        }
        // The rest is searched again, since another address may follow without a space.
        rest = &rest[end - address.len()..];
        let address = address.split_str("'").next().unwrap_or_default();
        if let Some((path, query)) = address.split_once_str("?")
            && (sounds_secret(query) || query.contains_str("key=") || query.contains_str("sig"))
            && !path.contains_str("://")
        {
            clean.extend(path);
            rest = &rest[address.len()..];
        }
    }
    clean.extend(rest);
    clean
}

pub struct Config {
    /// The config without credentials, and without comments, where old credentials are often kept.
    pub text: Vec<u8>,
    pub had_credentials: bool,
    /// The names of the files that the config takes credentials from.
    pub credential_files: Vec<Vec<u8>>,
    /// A submodule's `core.worktree`.
    pub work_tree: Option<Vec<u8>>,
}

impl Config {
    /// Returns `None` if the text is not in the syntax of Git's config.
    pub fn clean(text: &[u8]) -> Option<Self> {
        let file = gix_config::File::from_bytes_no_includes(text, Metadata::api(), Default::default()).ok()?;
        let work_tree = file.string("core.worktree").map(|path| path.to_vec());
        let mut config = Self { text: vec![], had_credentials: false, credential_files: vec![], work_tree };
        for section in file.sections() {
            let name = section.header().name().to_string();
            let label = section.header().subsection_name().map(|label| escaped(&without_logins(label)));
            let label = label.map(|label| [b" \"", &label[..], b"\""].concat()).unwrap_or_default();
            config.text.extend([b"[", name.as_bytes(), &label, b"]\n"].concat());
            for key in section.value_names().unique_by(|key| key.to_lowercase()) {
                if section.value_implicit(&key) == Some(None) {
                    config.text.extend(format!("\t{key}\n").bytes());
                    continue;
                }
                section.values(&key).iter().for_each(|value| config.add(&name.to_lowercase(), &key, value.as_bstr()));
            }
        }
        Some(config)
    }

    fn add(&mut self, section: &str, key: &str, value: &BStr) {
        let lower_key = key.to_lowercase();
        let is_store = section == "credential" && lower_key == "helper" && value.starts_with(b"store ");
        if is_store || ["cookiefile", "sslkey", "sslcert", "proxysslkey"].contains(&lower_key.as_str()) {
            let file = value.rsplit(|byte| b"/\\= ".contains(byte)).next().unwrap_or_default();
            self.credential_files.push(file.replace("\"", "").replace("'", ""));
        }
        let clean = match value.rsplit_once_str("@") {
            Some((_login, host)) if lower_key.ends_with("proxy") && !value.contains_str("://") => host.to_vec(),
            _ => without_logins(value),
        };
        if !is_store && is_credential(section, &lower_key, &clean) {
            self.had_credentials = true;
            return;
        }
        self.had_credentials |= clean != **value;
        let needs_quotes = clean.find_byteset("#;").is_some() || clean.trim().len() < clean.len();
        let quote = if needs_quotes { &b"\""[..] } else { b"" };
        self.text.extend([b"\t", key.as_bytes(), b" = ", quote, &escaped(&clean), quote, b"\n"].concat());
    }
}

fn is_credential(section: &str, key: &str, value: &[u8]) -> bool {
    let is_command = key.ends_with("command") || key == "gitproxy";
    match (section, key) {
        // A helper with arguments or a script of its own may answer with anything.
        ("credential", "helper") => value.starts_with(b"!") || (value.contains(&b' ') && !value.starts_with(b"cache ")),
        ("credential", "username") | (_, "key" | "pat") => true,
        _ if sounds_secret(key.as_bytes()) || (key.ends_with("key") && key != "signingkey") => true,
        _ => (is_command || !PLAIN_SECTIONS.contains(&section)) && sounds_secret(value),
    }
}

fn escaped(text: &[u8]) -> Vec<u8> {
    text.replace("\\", r"\\").replace("\"", "\\\"").replace("\n", r"\n")
}

/// What may be stored of a small file, if anything. Any file may be a config that another includes.
pub fn cleaned(name: &[u8], text: &[u8]) -> Option<Vec<u8>> {
    if text.contains(&0) {
        return Some(text.into());
    }
    match (name, Config::clean(text)) {
        (b"config" | b"config.worktree", config) => config.map(|config| config.text),
        (_, Some(config)) if config.had_credentials => Some(config.text),
        _ => Some(without_logins(text)),
    }
}
