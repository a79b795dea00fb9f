//! The checkout's files. Nothing here replaces a byte that is there.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use swarm_model::config::{self, ConfigError};
use swarm_model::{Config, Stop, text};

use super::workflow::{FOLDER, Workflow};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Created,
    Appended,
    Unchanged,
    /// The user's version differs, and stays.
    Kept,
}

#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub root: &'a Path,
    pub dry_run: bool,
}

fn unusable(path: &str) -> impl FnOnce(io::Error) -> Stop {
    move |error| Stop::failed("file", format!("cannot use {path}: {error}"), "Mend that, and run this again.")
}

impl Files<'_> {
    fn locate(&self, path: &str) -> PathBuf {
        path.split('/').fold(self.root.to_owned(), |parent, part| parent.join(part))
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Stop> {
        match fs::read(self.locate(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(unusable(path)),
        }
    }

    /// The checkout's configuration, which may not have reached the default branch yet.
    pub fn config(&self) -> Result<Option<Config>, Stop> {
        let Some(bytes) = self.read(config::PATH)? else { return Ok(None) };
        let parsed = String::from_utf8(bytes).map_err(|_| ConfigError::not_text());
        let checked = parsed.and_then(|text| Config::parse(&text)).and_then(|config| {
            swarm_review::Profiles::load(&config)?;
            Ok(config)
        });
        checked
            .map(Some)
            .map_err(|error| Stop::usage("bad_config", error.to_string(), "Fix the file in this checkout."))
    }

    /// By file name.
    pub fn workflows(&self) -> Result<Vec<Workflow>, Stop> {
        let entries = match fs::read_dir(self.locate(FOLDER)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listed => listed.and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(unusable(FOLDER))?,
        };
        let mut workflows = Vec::new();
        for entry in entries.iter().filter(|entry| entry.path().is_file()) {
            let file = entry.file_name().to_string_lossy().into_owned();
            let bytes = fs::read(entry.path()).map_err(unusable(&file))?;
            workflows.extend(Workflow::parse(&file, &String::from_utf8_lossy(&bytes)));
        }
        workflows.sort_by(|a, b| a.file.cmp(&b.file));
        Ok(workflows)
    }

    pub fn create(&self, path: &str, content: &str) -> Result<Outcome, Stop> {
        let (place, content) = (self.locate(path), text::unix_lines(content));
        match self.read(path)? {
            Some(old) if text::unix_lines(&String::from_utf8_lossy(&old)) == content => Ok(Outcome::Unchanged),
            Some(_) => Ok(Outcome::Kept),
            None if place.is_symlink() || !self.holds(&place) => Ok(Outcome::Kept),
            None if self.dry_run => Ok(Outcome::Created),
            None => {
                let folder = place.parent().map_or(Ok(()), fs::create_dir_all);
                let file = folder.and_then(|()| fs::File::create_new(&place));
                file.and_then(|mut file| file.write_all(content.as_bytes())).map_err(unusable(path))?;
                Ok(Outcome::Created)
            }
        }
    }

    /// Adds `section` at the end, with the file's own line endings, unless the section's first line is there.
    pub fn append(&self, path: &str, section: &str) -> Result<Outcome, Stop> {
        let Some(old) = self.read(path)? else { return self.create(path, section) };
        let (place, section) = (self.locate(path), text::unix_lines(section));
        let Some(old) = String::from_utf8(old).ok().filter(|_| self.holds(&place)) else { return Ok(Outcome::Kept) };
        if section.lines().next().is_some_and(|marker| old.contains(marker)) {
            return Ok(Outcome::Unchanged);
        }
        let gap = if old.ends_with('\n') { "\n" } else { "\n\n" };
        let addition = format!("{gap}{section}").replace('\n', if old.contains("\r\n") { "\r\n" } else { "\n" });
        if !self.dry_run {
            let file = OpenOptions::new().append(true).open(place);
            file.and_then(|mut file| file.write_all(addition.as_bytes())).map_err(unusable(path))?;
        }
        Ok(Outcome::Appended)
    }

    /// False if a link leads out of the checkout, as when `.claude` is shared between projects.
    fn holds(&self, place: &Path) -> bool {
        let existing = place.ancestors().find_map(|path| path.canonicalize().ok());
        existing.zip(self.root.canonicalize().ok()).is_some_and(|(place, root)| place.starts_with(root))
    }
}
