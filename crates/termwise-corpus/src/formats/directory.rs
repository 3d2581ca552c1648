//! Reads the files of a directory or an archive. The supported layouts are a subdirectory or a
//! mailbox for each class, training and test splits of those, and a single table.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::detection::is_binary;
use super::splits::Splits;
use super::{ContentKind, TableReader, encoding, mail};
use crate::error::{quote_name, quote_names};
use crate::table::{RowBlock, Table};
use crate::{CorpusError, Format, ResourceTracker};

/// Allows `export/data/train/spam/cur/1.eml`, and terminates symbolic link cycles.
const MAX_DIRECTORY_DEPTH: usize = 8;
const UNLABELLED_DIRECTORY_NAMES: [&str; 4] = ["unsup", "unsupervised", "unlabelled", "unlabeled"];
const MAILDIR_SUBDIRECTORIES: [&str; 3] = ["cur", "new", "tmp"];
const TABLE_EXTENSIONS: [&str; 9] = [
    "csv", "tsv", "json", "jsonl", "parquet", "xlsx", "xls", "ods", "gz",
];

pub struct FileEntry {
    /// The components of the relative path, ending with the file name.
    path: Vec<String>,
    source: EntrySource,
}

enum EntrySource {
    Disk(PathBuf),
    Memory(Vec<u8>),
}

/// Returns whether `name` is metadata that a file manager or a mail client creates.
fn is_system_file(name: &str) -> bool {
    name.starts_with('.')
        || ["__MACOSX", "Thumbs.db", "desktop.ini", "table_of_contents"].contains(&name)
        || name.ends_with(".msf")
}

pub fn is_documentation_file(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().to_lowercase();
    ["readme", "license", "licence", "citation"].contains(&stem.as_str())
}

impl FileEntry {
    /// Returns `None` for a system file. `path` is used only as a name, and nothing is extracted
    /// to disk.
    pub fn from_archive_entry(path: &str, bytes: Vec<u8>) -> Option<Self> {
        let components = path
            .split(['/', '\\'])
            .filter(|component| !["", ".", ".."].contains(component));
        let path: Vec<_> = components.map(str::to_owned).collect();
        (!path.is_empty() && !path.iter().any(|component| is_system_file(component))).then_some(
            Self {
                path,
                source: EntrySource::Memory(bytes),
            },
        )
    }

    fn name(&self) -> &str {
        &self.path[self.path.len() - 1]
    }

    fn is_table(&self) -> bool {
        self.name().rsplit_once('.').is_some_and(|(_, extension)| {
            TABLE_EXTENSIONS.contains(&extension.to_lowercase().as_str())
        })
    }

    fn read_bytes(&self) -> std::io::Result<Cow<'_, [u8]>> {
        Ok(match &self.source {
            EntrySource::Disk(path) => std::fs::read(path)?.into(),
            EntrySource::Memory(bytes) => bytes.into(),
        })
    }
}

pub fn list_files(root: &Path, tracker: &ResourceTracker) -> Result<Vec<FileEntry>, CorpusError> {
    let (mut files, mut total_bytes) = (Vec::new(), 0);
    let mut directories = vec![(root.to_owned(), Vec::new())];
    while let Some((directory, parents)) = directories.pop() {
        for entry in directory.read_dir()? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if is_system_file(&name) {
                continue;
            }
            let (path, metadata) = ([&parents[..], &[name]].concat(), entry.path().metadata()?);
            if metadata.is_dir() && path.len() < MAX_DIRECTORY_DEPTH {
                directories.push((entry.path(), path));
            } else if metadata.is_file() {
                total_bytes += metadata.len();
                files.push(FileEntry {
                    path,
                    source: EntrySource::Disk(entry.path()),
                });
            }
            tracker.record_input_bytes(total_bytes)?;
            tracker.add_table_bytes(size_of::<FileEntry>())?;
        }
    }
    Ok(files)
}

impl TableReader<'_> {
    pub(super) fn read_files(self, mut files: Vec<FileEntry>) -> Result<Table, CorpusError> {
        strip_common_directories(&mut files);
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let list_top_level_names = |files: &[FileEntry]| {
            Vec::from_iter(
                files
                    .iter()
                    .map(|file| file.path[0].clone())
                    .collect::<BTreeSet<_>>(),
            )
        };
        let is_mostly_tables =
            2 * files.iter().filter(|file| file.is_table()).count() > files.len();
        if !is_mostly_tables && files.iter().any(|file| file.path.len() > 1) {
            // Top-level files next to class directories are documentation. Apple Mail stores
            // mailboxes as directories.
            files.retain(|file| file.path.len() > 1 || file.name().ends_with(".mbox"));
        }
        let names = list_top_level_names(&files);
        if let Some(splits) = Splits::from_names(&names).filter(|splits| {
            splits.are_all_split_names() || files.iter().all(|file| file.path.len() == 1)
        }) {
            return splits.read_tables(|split_index| {
                self.read_files(
                    files
                        .extract_if(.., |file| file.path[0] == names[split_index])
                        .collect(),
                )
            });
        }
        let is_flat = files.iter().all(|file| file.path.len() == 1);
        let is_mailbox = |file: &FileEntry| {
            file.read_bytes()
                .is_ok_and(|bytes| bytes.starts_with(b"From ") && mail::is_mail(&bytes))
        };
        match files.len() {
            0 => Err(CorpusError::Empty(
                "no files were found; expected a subdirectory for each class, with a file for \
                 each text"
                    .into(),
            )),
            1 => match files.remove(0).source {
                EntrySource::Memory(bytes) => self.read_bytes(bytes),
                EntrySource::Disk(path) => self.read_path(&path),
            },
            _ if !is_mostly_tables
                && (!is_flat
                    || self.content_kind == ContentKind::Unlabelled
                    || files.iter().all(is_mailbox)) =>
            {
                read_class_directories(files, self.tracker)
            }
            file_count => Err(CorpusError::Unsupported(format!(
                "there are {file_count} files ({}); use the one with the labelled rows, or put a \
                 file for each text in a subdirectory for each class",
                quote_names(files.iter().map(|file| file.path.join("/")))
            ))),
        }
    }
}

/// Removes the leading directories that all paths share, and documentation files at those levels.
fn strip_common_directories(files: &mut Vec<FileEntry>) {
    loop {
        files.retain(|file| file.path.len() > 1 || !is_documentation_file(file.name()));
        if files.is_empty()
            || !files
                .iter()
                .all(|file| file.path.len() > 1 && file.path[0] == files[0].path[0])
        {
            return;
        }
        files.iter_mut().for_each(|file| drop(file.path.remove(0)));
    }
}

/// Numbers the rows sequentially in path order, in place of line numbers.
fn read_class_directories(
    files: Vec<FileEntry>,
    tracker: &ResourceTracker,
) -> Result<Table, CorpusError> {
    let (mut block, mut row_number, mut has_mail) = (RowBlock::default(), 0, false);
    for file in files {
        let (name, bytes) = (quote_name(&file.path.join("/")), file.read_bytes()?);
        if file.path.len() > 2
            && !MAILDIR_SUBDIRECTORIES.contains(&file.path[1].as_str())
            && !file.path[1].ends_with(".mbox")
        {
            // Either the outer or the inner directories could be the classes.
            return Err(CorpusError::Unsupported(format!(
                "{} is a directory inside a class directory; use the directory whose \
                 subdirectories contain the texts",
                quote_name(&file.path[..2].join("/"))
            )));
        }
        let is_mail = mail::is_mail(&bytes);
        let class = file.path[0].trim_end_matches(".mbox");
        let has_class = file.path.len() > 1 || is_mail && bytes.starts_with(b"From ");
        let label =
            if has_class && !UNLABELLED_DIRECTORY_NAMES.contains(&class.to_lowercase().as_str()) {
                class
            } else {
                ""
            };
        if is_mail {
            has_mail = true;
            mail::add_rows(&bytes, Some(label), &mut block, &mut row_number, tracker)?;
            continue;
        }
        row_number += 1;
        tracker.check_row_size(bytes.len(), row_number)?;
        let text = encoding::decode_text(&bytes);
        if is_binary(&text) {
            block.reject_row(row_number, format!("{name} is not text"), tracker)?;
            continue;
        }
        block.push_cell(mail::BODY_COLUMN, &text);
        block.push_cell(mail::LABEL_COLUMN, label);
        block.end_row(row_number, 0, tracker)?;
    }
    if has_mail {
        return Ok(mail::build_table(Format::Folder, block));
    }
    block.remap_columns(&[0, 0, 1]);
    Ok(Table::new(
        Format::Folder,
        vec!["text".into(), "label".into()],
        vec![block],
    ))
}
