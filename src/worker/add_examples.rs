//! The task that adds the contents of an uploaded file to a model's examples.

use std::io::Read;

use termwise_core::model::{Model, Task};
use termwise_core::text::StringArena;
use termwise_corpus::{CorpusError, ReadOptions, Summary, UnlabelledFile};

use super::context::{UnlabelledTexts, WorkerContext};
use super::protocol::{AddExamplesResponse, UploadOnDisk};
use crate::api_error::ApiError;
use crate::examples::{
    Example, ExampleEdit, ExampleInputList, ExampleReader, LabelSchema, Origin, build_examples,
    write_edits,
};
use crate::store::{Id, MAX_TIER, ModelName, SegmentKind};

/// A file in the API's example format: a JSON list of examples, or an export.
struct ExampleListFile {
    inputs: ExampleInputList,
    is_export: bool,
}

struct ParsedExamples {
    examples: Vec<Example>,
    /// The example ids. The list is empty unless the file was an [`ExampleListFile`].
    ids: Vec<String>,
    /// The corpus summary, or `None` unless the file was a labelled corpus.
    corpus: Option<Summary>,
}

impl ParsedExamples {
    fn from_unlabelled_texts(texts: &StringArena, origin: Origin) -> Self {
        Self {
            examples: build_examples(None, &[texts], origin),
            ids: Vec::new(),
            corpus: None,
        }
    }
}

impl WorkerContext {
    pub async fn add_examples(
        &self,
        name: &ModelName,
        file: &UploadOnDisk,
        options: ReadOptions,
        origin: Origin,
        is_labelled: bool,
    ) -> Result<AddExamplesResponse, ApiError> {
        let manifest = self.store.read_manifest(name).await?;
        let active_model = match manifest.active_version_and_id() {
            Some((_, id)) => Some(self.store.read_model(name, id).await?),
            None => None,
        };
        let label_schema = active_model.as_ref().map(LabelSchema::from_model);
        let resolve_task = || {
            let detect_file_task =
                || Some(self.read_corpus(file, &options, None).ok()?.summary.task);
            active_model
                .as_ref()
                .map(Model::task)
                .or_else(detect_file_task)
                .unwrap_or(Task::Classification)
        };
        let ParsedExamples {
            mut examples,
            ids,
            corpus,
        } = match self.read_example_list(file, &options, resolve_task)? {
            Some(ExampleListFile { inputs, is_export }) => {
                let mut examples = inputs.validate(origin, label_schema.as_ref())?;
                let ids = examples
                    .iter()
                    .map(|example| example.id().into_owned())
                    .collect();
                if is_export {
                    ExampleReader::load(&self.store, name, manifest.active_upload_id())
                        .await?
                        .resolve_examples()
                        .drop_unchanged(&mut examples);
                }
                ParsedExamples {
                    examples,
                    ids,
                    corpus: None,
                }
            }
            None => self.read_corpus_examples(
                file,
                options,
                origin,
                is_labelled,
                active_model.as_ref(),
            )?,
        };
        if let Some(active_model) = &active_model {
            examples
                .iter_mut()
                .for_each(|example| example.conform_to_columns(active_model.input_columns()));
        }
        let stored_count = examples.len();
        let edits = examples
            .into_iter()
            .map(|example| ExampleEdit::Put(example.into()));
        write_edits(
            &self.store,
            name,
            (SegmentKind::Edits { tier: MAX_TIER }, &Id::generate()),
            edits,
        )
        .await?;
        Ok(AddExamplesResponse {
            stored_count,
            ids,
            corpus,
        })
    }

    /// Reads `file` as a corpus. If it cannot have a label column, reads it as unlabelled texts.
    fn read_corpus_examples(
        &self,
        file: &UploadOnDisk,
        mut options: ReadOptions,
        origin: Origin,
        is_labelled: bool,
        active_model: Option<&Model>,
    ) -> Result<ParsedExamples, ApiError> {
        let columns = active_model.and_then(|active_model| active_model.header().columns.as_ref());
        if !is_labelled {
            let texts = self.read_unlabelled_texts(file, &options, columns)?.texts;
            return Ok(ParsedExamples::from_unlabelled_texts(&texts, origin));
        }
        options.task = options
            .task
            .or(active_model.map(|active_model| active_model.task().into()));
        let labelled_file = match self.read_corpus(file, &options, columns) {
            Ok(labelled_file) => labelled_file,
            // A file with one column, or with only the model's input columns, has no label column
            // that detection could have missed.
            Err(error) => {
                return match self.read_unlabelled_texts(file, &options, columns) {
                    Ok(UnlabelledTexts {
                        texts,
                        column_count,
                    }) if column_count == 1
                        || columns.is_some_and(|model_columns| {
                            model_columns.names().count() == column_count
                        }) =>
                    {
                        Ok(ParsedExamples::from_unlabelled_texts(&texts, origin))
                    }
                    _ => Err(error),
                };
            }
        };
        let mut examples = build_examples(
            Some(&labelled_file),
            &[&labelled_file.unlabelled_texts],
            origin,
        );
        if let Some(label_schema) = active_model.map(LabelSchema::from_model) {
            for target in examples
                .iter_mut()
                .filter_map(|example| example.target.as_mut())
            {
                *target = label_schema.normalize_target(target)?;
            }
        }
        Ok(ParsedExamples {
            examples,
            ids: Vec::new(),
            corpus: Some(labelled_file.summary),
        })
    }

    /// Returns `None` if `file` is neither a JSON list of examples nor an export.
    fn read_example_list(
        &self,
        file: &UploadOnDisk,
        options: &ReadOptions,
        resolve_task: impl FnOnce() -> Task,
    ) -> Result<Option<ExampleListFile>, ApiError> {
        let mut prefix = Vec::new();
        let input_file = std::fs::File::open(&file.path).map_err(CorpusError::Io)?;
        input_file
            .take(4096)
            .read_to_end(&mut prefix)
            .map_err(CorpusError::Io)?;
        let read_all_bytes = || std::fs::read(&file.path).map_err(CorpusError::Io);
        if ExampleInputList::has_json_prefix(&prefix) {
            return Ok(Some(ExampleListFile {
                inputs: ExampleInputList::parse(&read_all_bytes()?)?,
                is_export: false,
            }));
        }
        let export = if prefix.starts_with(b"{\"id\":") {
            ExampleInputList::from_exported_lines(&read_all_bytes()?)
        } else if options.text_column.is_none() && options.label_column.is_none() {
            let id_column_options = ReadOptions {
                text_column: Some("id".into()),
                ..options.clone()
            };
            let table = UnlabelledFile::read_with_columns(
                &file.path,
                &id_column_options,
                None,
                &self.limits,
            )
            .ok();
            table
                .and_then(|table| ExampleInputList::from_exported_table(&table, resolve_task))
                .transpose()?
        } else {
            None
        };
        Ok(export.map(|inputs| ExampleListFile {
            inputs,
            is_export: true,
        }))
    }
}
