//! The model file format: one safetensors file, specified in `docs/training.md`.

use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::error::ensure_valid;
use super::kernel::StoredWeight;
use super::{Header, Model, ModelError, ModelParts, SparseWeights, Terms, weights};
use crate::text::{ANALYZER_VERSION, StringArena};

const _: () = assert!(
    cfg!(target_endian = "little"),
    "the target must be little-endian, because safetensors data is cast without byte swapping"
);

const FORMAT_VERSION: u32 = 2;
/// The only metadata key. Several keys would be written in random order, which would make the
/// file's bytes non-deterministic.
const METADATA_KEY: &str = "termwise";

#[derive(Serialize, Deserialize)]
struct FileMetadata<M> {
    format_version: u32,
    analyzer_version: u32,
    model: M,
}

/// Detects a safetensors file, which starts with its header length as a little-endian `u64`. The
/// upper four bytes are zero, which never occurs in text.
pub(super) fn is_model_file(bytes: &[u8]) -> bool {
    bytes.get(4..8) == Some(&[0; 4])
}

pub(super) fn serialize_model(model: &Model) -> Vec<u8> {
    let terms = &model.vocabulary.terms;
    let sparse_weights = model.weights.to_sparse(model.header.bias.len());
    let row_lengths: Vec<_> = sparse_weights
        .indptr()
        .iter_outer_sz()
        .map(|entries| entries.len() as u16)
        .collect();
    let partial_rows = sparse_weights
        .outer_iterator()
        .filter(|row| row.nnz() < sparse_weights.cols());
    let mut output_indices = Vec::new();
    partial_rows
        .for_each(|row| output_indices.extend(row.indices().iter().map(|&output| output as u16)));
    let bf16_weights = weights::to_bf16_exact(sparse_weights.data());
    let values = bf16_weights.as_ref().map_or(
        (Dtype::F32, cast_slice(sparse_weights.data())),
        |bf16_weights| (Dtype::BF16, cast_slice(bf16_weights)),
    );
    let [words, subwords, wordpieces, forms] = [
        &terms.words,
        &terms.subwords,
        &*terms.wordpieces,
        &terms.surface_forms,
    ]
    .map(|texts| {
        texts
            .iter()
            .flat_map(|text| [text, "\n"])
            .collect::<String>()
    });
    let tensors: [(&str, (Dtype, &[u8])); _] = [
        ("words", (Dtype::U8, words.as_bytes())),
        ("word_scales", (Dtype::F32, cast_slice(&model.word_scales))),
        ("phrases", (Dtype::U32, cast_slice(&terms.ngrams))),
        ("subwords", (Dtype::U8, subwords.as_bytes())),
        ("pieces", (Dtype::U8, wordpieces.as_bytes())),
        (
            "topicalities",
            (Dtype::BF16, cast_slice(&model.domain_log_odds)),
        ),
        ("forms", (Dtype::U8, forms.as_bytes())),
        ("form_stems", (Dtype::U32, cast_slice(&terms.form_stems))),
        ("row_lengths", (Dtype::U16, cast_slice(&row_lengths))),
        ("outputs", (Dtype::U16, cast_slice(&output_indices))),
        ("weights", values),
        ("checksum", (Dtype::U32, &[0; 4])),
    ];
    let views = tensors.map(|(name, (dtype, data))| {
        let shape = vec![data.len() * 8 / dtype.bitsize()];
        (
            name,
            TensorView::new(dtype, shape, data).expect("`shape` must match the data length"),
        )
    });
    let metadata = FileMetadata {
        format_version: FORMAT_VERSION,
        analyzer_version: model.header.cleaning.map_or(1, |_| ANALYZER_VERSION),
        model: &model.header,
    };
    let metadata = serde_json::to_string(&metadata).expect("the header must serialize as JSON");
    let mut bytes =
        safetensors::serialize(views, Some([(METADATA_KEY.to_owned(), metadata)].into()))
            .expect("validated tensor views must serialize");
    let FileHeader { checksum_range, .. } =
        read_header(&bytes).expect("the serialized header must parse");
    let checksum = compute_checksum(&bytes, &checksum_range);
    bytes[checksum_range].copy_from_slice(&checksum);
    bytes
}

pub(super) fn deserialize_model(bytes: &[u8]) -> Result<Model, ModelError> {
    let FileHeader {
        checksum_range,
        metadata,
    } = read_header(bytes)?;
    verify_checksum(bytes, &checksum_range)?;
    let metadata: FileMetadata<serde_json::Value> =
        serde_json::from_str(&metadata).map_err(make_invalid_model_error)?;
    for (component, actual_version, supported_version) in [
        ("format", metadata.format_version, FORMAT_VERSION),
        ("analyzer", metadata.analyzer_version, ANALYZER_VERSION),
    ] {
        if !(1..=supported_version).contains(&actual_version) {
            return Err(ModelError::Unsupported {
                component,
                found: actual_version,
                supported: supported_version,
            });
        }
    }
    let header: Header =
        serde_json::from_value(metadata.model).map_err(make_invalid_model_error)?;
    let tensors = TensorReader(SafeTensors::deserialize(bytes).map_err(make_corruption_error)?);
    let (wordpieces, domain_log_odds) = match metadata.format_version {
        1 => Default::default(),
        _ => (
            tensors.read_lines("pieces")?.into(),
            tensors.read_numbers("topicalities", Dtype::BF16)?,
        ),
    };
    let terms = Terms {
        wordpieces,
        words: tensors.read_lines("words")?,
        ngrams: tensors.read_numbers("phrases", Dtype::U32)?,
        subwords: tensors.read_lines("subwords")?,
        surface_forms: tensors.read_lines("forms")?,
        form_stems: tensors.read_numbers("form_stems", Dtype::U32)?,
    };
    let weights = tensors.read_weights(header.bias.len(), metadata.format_version > 1)?;
    Model::from_parts(ModelParts {
        header,
        terms,
        word_scales: tensors.read_numbers("word_scales", Dtype::F32)?,
        domain_log_odds,
        weights,
    })
}

/// The termwise-specific contents of the safetensors header.
struct FileHeader {
    /// The byte range of the `checksum` tensor in the file.
    checksum_range: Range<usize>,
    /// The JSON stored under [`METADATA_KEY`].
    metadata: String,
}

fn read_header(bytes: &[u8]) -> Result<FileHeader, ModelError> {
    let (header_length, header) =
        SafeTensors::read_metadata(bytes).map_err(make_corruption_error)?;
    let metadata = header
        .metadata()
        .as_ref()
        .and_then(|entries| entries.get(METADATA_KEY));
    let (Some(metadata), Some(checksum)) = (metadata, header.info("checksum")) else {
        return Err(make_corruption_error(
            "metadata key `termwise` or tensor `checksum` is missing; \
             the file may belong to another program",
        ));
    };
    let data_offset = size_of::<u64>() + header_length;
    let (start, end) = checksum.data_offsets;
    Ok(FileHeader {
        checksum_range: data_offset + start..data_offset + end,
        metadata: metadata.clone(),
    })
}

fn verify_checksum(bytes: &[u8], checksum_range: &Range<usize>) -> Result<(), ModelError> {
    let stored_bytes = &bytes[checksum_range.clone()];
    let stored_checksum = stored_bytes
        .try_into()
        .map(u32::from_le_bytes)
        .map_err(|_| {
            make_corruption_error(format!(
                "tensor `checksum` has {} bytes; expected 4",
                stored_bytes.len()
            ))
        })?;
    let actual_checksum = u32::from_le_bytes(compute_checksum(bytes, checksum_range));
    if actual_checksum != stored_checksum {
        return Err(make_corruption_error(format!(
            "the CRC-32 checksum is {actual_checksum:#010x}; expected {stored_checksum:#010x}"
        )));
    }
    Ok(())
}

/// Computes the CRC-32 of all bytes outside `checksum_range`.
fn compute_checksum(bytes: &[u8], checksum_range: &Range<usize>) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&bytes[..checksum_range.start]);
    hasher.update(&bytes[checksum_range.end..]);
    hasher.finalize().to_le_bytes()
}

struct TensorReader<'b>(SafeTensors<'b>);

impl<'b> TensorReader<'b> {
    fn read_bytes(&self, name: &str, dtype: Dtype) -> Result<&'b [u8], ModelError> {
        let tensor = self.0.tensor(name).map_err(|_| {
            make_invalid_model_error(format!(
                "tensor `{name}` is missing; expected a tensor of type {dtype}"
            ))
        })?;
        ensure_valid!(
            tensor.dtype() == dtype,
            "tensor `{name}` has type {}; expected {dtype}",
            tensor.dtype()
        );
        Ok(tensor.data())
    }

    fn read_numbers<T: Pod>(&self, name: &str, dtype: Dtype) -> Result<Vec<T>, ModelError> {
        let bytes = self.read_bytes(name, dtype)?;
        ensure_valid!(
            bytes.len() % size_of::<T>() == 0,
            "tensor `{name}` has {} bytes; expected a multiple of {}",
            bytes.len(),
            size_of::<T>()
        );
        Ok(bytemuck::pod_collect_to_vec(bytes))
    }

    fn read_lines(&self, name: &str) -> Result<StringArena, ModelError> {
        Ok(std::str::from_utf8(self.read_bytes(name, Dtype::U8)?)
            .map_err(|error| {
                make_invalid_model_error(format!("tensor `{name}` is not UTF-8: {error}"))
            })?
            .split_terminator('\n')
            .collect())
    }

    fn read_bf16_numbers(&self, name: &str) -> Result<Vec<f32>, ModelError> {
        Ok(self
            .read_numbers::<u16>(name, Dtype::BF16)?
            .into_iter()
            .map(StoredWeight::to_f32)
            .collect())
    }

    /// Reads the sparse weight matrix. `skips_full_rows` is true from format 2, in which a row with
    /// a weight for every output has no entries in the `outputs` tensor.
    fn read_weights(
        &self,
        output_count: usize,
        skips_full_rows: bool,
    ) -> Result<SparseWeights, ModelError> {
        let values = self
            .read_bf16_numbers("weights")
            .or_else(|_| self.read_numbers("weights", Dtype::F32))?;
        let row_lengths = self.read_numbers::<u16>("row_lengths", Dtype::U16)?;
        let weight_count: usize = row_lengths.iter().copied().map(usize::from).sum();
        ensure_valid!(
            weight_count == values.len(),
            "tensor `weights` has {} elements; expected {weight_count}, the sum of `row_lengths`",
            values.len()
        );
        let mut stored_outputs = self
            .read_numbers::<u16>("outputs", Dtype::U16)?
            .into_iter()
            .map(u32::from);
        let stored_output_count = stored_outputs.len();
        let mut expected_output_count = 0;
        let mut columns = Vec::with_capacity(weight_count);
        for length in row_lengths.iter().copied().map(usize::from) {
            if skips_full_rows && length == output_count {
                columns.extend(0..output_count as u32);
            } else {
                columns.extend(stored_outputs.by_ref().take(length));
                expected_output_count += length;
            }
        }
        ensure_valid!(
            stored_output_count == expected_output_count,
            "tensor `outputs` has {stored_output_count} elements; expected {expected_output_count}"
        );
        let mut row_ends = vec![0];
        row_ends.extend(row_lengths.iter().scan(0, |end, &length| {
            *end += usize::from(length);
            Some(*end)
        }));
        // Scoring reads row `UNKNOWN_ID` for every unknown term, so that row must be empty.
        ensure_valid!(
            row_lengths.first() == Some(&0),
            "tensor `row_lengths` starts with {:?}; expected [0], an empty first row",
            &row_lengths[..row_lengths.len().min(1)]
        );
        SparseWeights::try_new((row_lengths.len(), output_count), row_ends, columns, values)
            .map_err(|(.., error)| {
                make_invalid_model_error(format!(
                    "tensor `outputs` is invalid ({error}); \
                     expected ascending indices below {output_count} in each row"
                ))
            })
    }
}

fn make_corruption_error(cause: impl ToString) -> ModelError {
    ModelError::Corrupt(cause.to_string())
}

fn make_invalid_model_error(cause: impl ToString) -> ModelError {
    ModelError::Invalid(cause.to_string())
}
