//! The search path, and the headers that have been found on it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{Name, Options};

/// A header that the translation unit was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub path: PathBuf,
    pub is_system: bool,
}

/// A file's device and inode, which are the same by whatever path it is reached.
pub type Identity = (u64, u64);

pub struct Header {
    pub text: Arc<[u8]>,
    pub is_once: bool,
    pub guard: Option<Name>,
}

pub struct Headers {
    /// The search path, each folder with whether it holds system headers.
    pub folders: Vec<(PathBuf, bool)>,
    /// Where the search for `<name>` starts.
    pub first_angled: usize,
    looked_up: FxHashMap<PathBuf, Option<Identity>>,
    pub read: FxHashMap<Identity, Header>,
    pub dependencies: Vec<Dependency>,
}

pub struct Found {
    pub path: PathBuf,
    pub identity: Identity,
    pub is_system: bool,
    /// Its index in the search path.
    pub folder: Option<usize>,
}

pub fn identity(path: &Path) -> Option<(Identity, bool)> {
    let metadata = std::fs::metadata(path).ok()?;
    Some(((metadata.dev(), metadata.ino()), metadata.is_dir()))
}

impl Headers {
    pub fn new(options: &Options) -> Headers {
        let mut folders = Vec::from_iter(options.quote_folders.iter().map(|f| (f.clone(), false)));
        let first_angled = folders.len();
        // A folder is searched once, or `#include_next` would find the same header again. One that
        // is also a system folder keeps that place.
        let mut seen = Vec::new();
        let mut is_new = |folder: &&PathBuf| {
            identity(folder).is_some_and(|id| !seen.contains(&id) && *seen.push_mut(id) == id)
        };
        let system = Vec::from_iter(options.system_folders.iter().filter(&mut is_new));
        folders.extend(options.include_folders.iter().filter(is_new).map(|f| (f.clone(), false)));
        folders.extend(system.into_iter().map(|folder| (folder.clone(), true)));
        Headers {
            folders,
            first_angled,
            looked_up: FxHashMap::default(),
            read: FxHashMap::default(),
            dependencies: Vec::new(),
        }
    }

    /// Looks for `name` in `beside`, a folder with whether it is the system's, and then in the
    /// search path from the index `first` on.
    pub fn find(
        &mut self,
        name: &Path,
        beside: Option<(&Path, bool)>,
        first: usize,
    ) -> Option<Found> {
        let listed = self.folders.iter().enumerate().skip(first);
        let listed = listed.map(|(index, (path, is_system))| (&**path, *is_system, Some(index)));
        let beside = beside.or(name.is_absolute().then_some((Path::new(""), false)));
        let beside = beside.map(|(path, is_system)| (path, is_system, None));
        beside.into_iter().chain(listed).find_map(|(path, is_system, folder)| {
            let path = path.join(name);
            let identity = self.looked_up.entry(path.clone()).or_insert_with(|| {
                identity(&path).and_then(|(identity, is_folder)| (!is_folder).then_some(identity))
            });
            Some(Found { identity: (*identity)?, path, is_system, folder })
        })
    }
}
