//! The files that the parent reads for the child.

use super::pipe::receive_text;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub struct Imports {
    /// With no symbolic links in it.
    directory: Option<PathBuf>,
    max_bytes: u64,
}

impl Imports {
    pub fn new(directory: Option<&Path>, max_bytes: u64) -> io::Result<Imports> {
        let directory = directory.map(Path::canonicalize).transpose()?;
        match &directory {
            Some(directory) if !directory.is_dir() => Err(io::ErrorKind::NotADirectory.into()),
            _ => Ok(Imports { directory, max_bytes }),
        }
    }

    /// Returns the text of module `name`, or a message that discloses nothing about paths outside the directory.
    pub fn read(&self, name: &str) -> Result<String, String> {
        let Some(directory) = &self.directory else {
            return Err(format!("Cannot import '{name}': no directory was specified with --imports"));
        };
        // A path that descends and then ascends would disclose whether the intermediate directory exists.
        let is_direct = !name.trim_start_matches("../").split('/').any(|part| part == "..");
        let path = Path::new(name).canonicalize().ok().filter(|path| is_direct && path.starts_with(directory));
        match path.filter(|path| path.is_file()) {
            Some(path) => read(&path, self.max_bytes).map_err(|error| format!("Cannot import '{name}': {error}")),
            None => {
                Err(format!("Cannot import '{name}': there is no such file in the directory specified with --imports"))
            }
        }
    }
}

pub fn read(path: &Path, max_bytes: u64) -> io::Result<String> {
    let text = receive_text(File::open(path)?, max_bytes + 1)?;
    match text.len() as u64 > max_bytes {
        true => Err(io::Error::other("it is larger than the heap limit (--max-heap-mb)")),
        false => Ok(text),
    }
}
