//! Training and evaluation from files. The CLI and the Python package both use this module, so they
//! train identical models from the same file.

use termwise_core::model::{Columns, Model, Task};
use termwise_core::text::StringArena;
use termwise_corpus::{
    Corpus, CorpusError, FileSource, LabelledFile, Limits, ReadOptions, Summary, TaskChoice,
    UnlabelledFile, read_file,
};
use termwise_train::report::Evaluation;
use termwise_train::{
    Control, TrainError, TrainOptions, TrainingInput, TrainingOutput, evaluate,
    run_training_pipeline,
};

/// The fraction of a training run's progress that is assigned to reading the file.
const READ_PROGRESS_FRACTION: f32 = 0.1;

/// Reads labelled files with the given options and limits.
#[derive(Clone, Copy)]
pub struct FileReader<'a> {
    /// The parsing options.
    pub options: &'a ReadOptions,
    /// The size limits. A file that exceeds one is rejected.
    pub limits: &'a Limits,
    /// Receives progress updates and signals cancellation.
    pub control: &'a Control,
}

impl FileReader<'_> {
    /// Reads a training corpus, including its test split if the file defines one.
    pub fn training_set(&self, source: FileSource) -> Result<TrainingSet, CorpusError> {
        self.read_labelled_file(source, None).map(TrainingSet)
    }

    /// Reads a test corpus for `model`, using the columns that `model` was trained on.
    pub fn test_set(&self, source: FileSource, model: &Model) -> Result<TestSet, CorpusError> {
        self.read_for_task(source, model.task(), model.header().columns.as_ref())
            .map(TestSet)
    }

    /// Reads evaluation rows for a model of type `task`. This method is public only for the
    /// `termwise` binary.
    #[doc(hidden)]
    pub fn read_for_task(
        &self,
        source: FileSource,
        task: Task,
        columns: Option<&Columns>,
    ) -> Result<LabelledFile, CorpusError> {
        if let Some(requested_task) = self.options.explicit_task()
            && requested_task != task
        {
            return Err(CorpusError::InvalidOption {
                option: "task",
                problem: format!("{requested_task} was requested, but the model's task is {task}")
                    .into(),
                candidates: Vec::new(),
            });
        }
        let options = ReadOptions {
            task: Some(TaskChoice::from(task)),
            ..self.options.clone()
        };
        FileReader {
            options: &options,
            ..*self
        }
        .read_labelled_file(source, columns)
        .map(LabelledFile::into_evaluation_split)
    }

    /// Reads `source` and reports progress to `control`. This method is public only for the
    /// `termwise` binary.
    #[doc(hidden)]
    pub fn read_labelled_file(
        &self,
        source: FileSource,
        columns: Option<&Columns>,
    ) -> Result<LabelledFile, CorpusError> {
        read_file(source, self.options, columns, self.limits, &|progress| {
            self.control
                .set_progress("reading", progress * READ_PROGRESS_FRACTION);
            !self.control.is_cancelled()
        })
    }
}

/// Labelled rows for evaluating a model.
pub struct TestSet(LabelledFile);

impl TestSet {
    /// Returns a summary of how the file was parsed.
    pub fn summary(&self) -> &Summary {
        &self.0.summary
    }

    /// Calls [`evaluate`]. If the file is a spreadsheet, suspected label errors also get their row
    /// numbers.
    pub fn evaluate(&self, model: &Model) -> Result<Evaluation, TrainError> {
        let mut evaluation = evaluate(model, &self.0.corpus)?;
        evaluation.assign_spreadsheet_rows(|line, _| self.0.line_to_row_map.find_row_number(line));
        Ok(evaluation)
    }
}

/// The input of one training run: labelled rows, and optionally test rows and unlabelled texts.
///
/// ```
/// use termwise::corpus::FileSource;
/// use termwise::files::FileReader;
///
/// let file = "message,team\nI was charged twice,billing\nRefund my invoice,billing\n\
///             The app crashes,technical\nAn error when the app saves,technical\n";
/// let (options, limits, control) = Default::default();
/// let reader = FileReader { options: &options, limits: &limits, control: &control };
/// let training_set = reader.training_set(FileSource::Bytes(file.as_bytes()))?;
/// let model = training_set.train(&Default::default(), &control)?.model;
/// assert_eq!(model.columns(), ["message"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct TrainingSet(LabelledFile);

impl TrainingSet {
    /// Returns the labelled rows.
    pub fn corpus(&self) -> &Corpus {
        &self.0.corpus
    }

    /// Returns a summary of how the training file was parsed.
    pub fn summary(&self) -> &Summary {
        &self.0.summary
    }

    /// Returns a summary of how the test rows were parsed, or `None` if there are no test rows.
    pub fn test_summary(&self) -> Option<&Summary> {
        self.0.test.as_ref().map(|test| &test.summary)
    }

    /// Reads `source` as the test set, on which the model is evaluated instead of validation rows.
    pub fn load_test_file(
        &mut self,
        source: FileSource,
        reader: FileReader,
    ) -> Result<(), CorpusError> {
        let test_file = reader.read_for_task(source, self.0.summary.task, Some(&self.0.columns))?;
        self.0.test = Some(Box::new(test_file));
        Ok(())
    }

    /// Reads `source` and adds its texts to the unlabelled texts.
    pub fn add_unlabelled(
        &mut self,
        source: FileSource,
        limits: &Limits,
    ) -> Result<(), CorpusError> {
        let unlabelled_texts = UnlabelledFile::read_texts(source, Some(&self.0.columns), limits)?;
        unlabelled_texts
            .iter()
            .for_each(|text| self.0.unlabelled_texts.push(text));
        Ok(())
    }

    /// Trains a model as [`train`](termwise_train::train) does, and records the file's columns in
    /// the model.
    pub fn train(
        &self,
        options: &TrainOptions,
        control: &Control,
    ) -> Result<TrainingOutput, TrainError> {
        let training_input = TrainingInput {
            corpus: &self.0.corpus,
            unlabelled_texts: &self.0.unlabelled_texts,
            test_corpus: self.0.test.as_ref().map(|test| &test.corpus),
            is_biased: &[],
            ids: &StringArena::default(),
            columns: Some(self.0.columns.clone()),
        };
        let (mut training_output, _) = run_training_pipeline(training_input, options, control)?;
        let evaluation_file = self.0.test.as_deref().unwrap_or(&self.0);
        training_output
            .report
            .evaluation
            .assign_spreadsheet_rows(|line, _| {
                evaluation_file.line_to_row_map.find_row_number(line)
            });
        Ok(training_output)
    }
}
